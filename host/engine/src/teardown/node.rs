//! Where one item stands in the executor.

use std::time::Duration;

use tokio::time::Instant;

use crate::item::Field;

pub const FIRST_RETRY: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// For its blockers.
    Waiting,
    /// Free to go, once it and all that it takes along have been seen afresh.
    Looking,
    Queued,
    /// In a `delete` call.
    Calling,
    Pending,
    /// Blocked, until then.
    Resting(Instant),
    /// Gone, failed, held or kept.
    Over,
}

/// How an item is being seen afresh.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Look {
    None,
    ById,
    /// A look by id could not settle it.
    ByListing,
}

#[derive(Clone)]
pub struct Node {
    pub phase: Phase,
    /// Earlier items that it still waits for, and how many of those have not begun to go.
    pub blockers: usize,
    pub unstarted: usize,
    /// Whether its deletion, or one that takes it along, has been asked for.
    pub begun: bool,
    /// Whether what it re-creates has been let go.
    pub accepted: bool,
    /// A listing kept it while its deletion was under way, so there is no second try.
    pub barred: bool,
    /// Whether the cloud has ever refused it.
    pub refused: bool,
    /// When the last read that showed it began, and how late that must be for a write.
    pub seen: Instant,
    pub needs: Instant,
    pub look: Look,
    /// The tags that a look found in place of the listed ones, and how often that has happened.
    pub other_tags: Option<Vec<Field>>,
    pub surprises: u32,
    pub ticket: Option<String>,
    pub pending_since: Instant,
    /// The next pause if it is blocked.
    pub retry: Duration,
    pub silences: u32,
    /// Set for the halves of a failed batch, which must not be put together again.
    pub half: usize,
}

impl Node {
    pub fn new(seen: Instant) -> Self {
        Self {
            phase: Phase::Over,
            blockers: 0,
            unstarted: 0,
            begun: false,
            accepted: false,
            barred: false,
            refused: false,
            seen,
            needs: seen,
            look: Look::None,
            other_tags: None,
            surprises: 0,
            ticket: None,
            pending_since: seen,
            retry: FIRST_RETRY,
            silences: 0,
            half: 0,
        }
    }

    pub fn is_under_way(&self) -> bool {
        matches!(self.phase, Phase::Calling | Phase::Pending)
    }
}

/// How many items are in each sort of phase.
#[derive(Default)]
pub struct Tally {
    /// Not begun.
    pub waiting: usize,
    /// Pending, or on their first try.
    pub hopeful: usize,
    /// Refused, and to be tried again.
    pub troubled: usize,
}

impl Tally {
    pub fn add(&mut self, node: &Node) {
        if let Some(count) = self.count_of(node) {
            *count += 1;
        }
    }

    pub fn remove(&mut self, node: &Node) {
        if let Some(count) = self.count_of(node) {
            *count -= 1;
        }
    }

    fn count_of(&mut self, node: &Node) -> Option<&mut usize> {
        match node.phase {
            Phase::Over => None,
            Phase::Waiting if node.begun => None,
            Phase::Waiting => Some(&mut self.waiting),
            Phase::Pending => Some(&mut self.hopeful),
            _ if node.refused => Some(&mut self.troubled),
            _ => Some(&mut self.hopeful),
        }
    }
}
