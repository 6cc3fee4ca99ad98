//! The items of one kind: their batches, and when they are polled.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use tokio::time::Instant;

/// However long a wait has been, its end is noticed within this share of it.
const LATENESS: f64 = 0.03;
/// The share for a wait whose end would let nothing start yet.
const LAZY_SHARE: f64 = 0.5;
const LONGEST_PAUSE: Duration = Duration::from_secs(15);

/// How a kind is polled. The pause is a share of the time waited so far, between two limits; the upper limit gives
/// way once the wait is long.
#[derive(Clone, Copy)]
pub struct Cadence {
    pub share: f64,
    pub shortest: Duration,
    pub longest: Duration,
    /// Whether every deletion takes time, so that none ends within its call.
    pub always_pending: bool,
}

impl Cadence {
    pub(super) fn pause(&self, waited: Duration, urgent: bool) -> Duration {
        let prompt = waited.mul_f64(self.share).clamp(self.shortest, self.longest);
        prompt.max(waited.mul_f64(if urgent { LATENESS } else { LAZY_SHARE })).min(LONGEST_PAUSE)
    }
}

/// What the items of one `delete` call must have in common.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Group {
    pub half: usize,
    pub batch: Option<String>,
    /// The permits that lift protection are open for a whole call, or not at all.
    pub lifts: bool,
}

#[derive(Default)]
pub struct Lane {
    pub queued: BTreeMap<Group, Vec<usize>>,
    /// To be looked up by id before a write.
    pub to_look: Vec<usize>,
    /// Being deleted, directly or with a taker.
    pub watched: BTreeSet<usize>,
    /// Calls under way.
    pub deletes: usize,
    pub polls: usize,
    pub last_poll: Option<Instant>,
    pub next_poll: Option<Instant>,
    /// Whether a deletion of this kind has been seen to take time.
    pub slow: bool,
}

impl Lane {
    pub fn next_batch(&mut self, most: usize) -> Option<Vec<usize>> {
        let mut group = self.queued.first_entry()?;
        match group.get().len().saturating_sub(most.max(1)) {
            0 => Some(group.remove()),
            rest => Some(group.get_mut().split_off(rest)),
        }
    }

    pub fn poll_within(&mut self, pause: Duration) {
        let due = Instant::now() + pause;
        self.next_poll = Some(self.next_poll.map_or(due, |sooner| sooner.min(due)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn polls_grow_rarer_and_end_within_a_few_per_cent_of_a_long_wait() {
        let [shortest, longest] = [200, 1250].map(Duration::from_millis);
        let cadence = Cadence { share: 0.5, shortest, longest, always_pending: false };
        let polls = |wait: Duration, urgent| {
            let moments = std::iter::successors(Some(Duration::ZERO), |at| Some(*at + cadence.pause(*at, urgent)));
            moments.enumerate().find(|(_, at)| *at >= wait).unwrap()
        };
        for seconds in [45, 240, 900] {
            let wait = Duration::from_secs(seconds);
            assert!(polls(wait, true).1 <= wait.mul_f64(1.03));
        }
        assert!(polls(Duration::from_secs(240), true).0 < 100);
        assert!(polls(Duration::from_secs(240), false).0 < 30);
    }
}
