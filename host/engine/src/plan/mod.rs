//! From what was found to what will be done. No I/O.

pub mod age;
mod approval;
pub mod file;
pub mod graph;
mod holds;
mod keeping;
mod policy;
pub mod protect;
mod reach;
pub mod selection;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use tokio::time::Instant;

use self::age::Spared;
use self::graph::{Graph, Link};
pub use self::holds::{Hold, Trouble};
pub use self::policy::{DataRule, KEEP_TAG, Policy};
use crate::item::{Claim, Item, Key};
use crate::listing::{self, Gap, Outline};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Delete,
    /// Not the cluster's, or protected.
    Keep,
    /// Left alone although the job is not done without it, such as a newcomer under a saved plan.
    Skip,
}

/// Why an item stays for the rest of the run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// Its own evidence. What it holds is held, and fails the run.
    Claim,
    /// A rule of the user's, for it or for something that needs it. What it holds is kept too.
    Rule,
    /// The run is for leftovers, and it is none.
    Scope,
    /// It has users' data, or something that has needs it.
    Data,
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub item: Arc<Item>,
    pub action: Action,
    /// What decided the action, where the item's own evidence did not.
    pub reason: Option<String>,
    pub cause: Option<Cause>,
}

impl Entry {
    pub fn delete(item: Arc<Item>) -> Self {
        Self { item, action: Action::Delete, reason: None, cause: None }
    }

    /// Never empty.
    pub fn why(&self) -> Vec<String> {
        let others = Vec::from_iter(self.item.also_names());
        let reach = (self.action == Action::Delete && !others.is_empty())
            .then(|| format!("its writes also name {}", others.join(", ")));
        self.reason.iter().cloned().chain(self.item.evidence.iter().map(ToString::to_string)).chain(reach).collect()
    }

    /// Whether only --delete-data stands between its data and deletion.
    pub fn is_kept_data(&self) -> bool {
        self.cause == Some(Cause::Data) && self.item.data.is_some()
    }

    /// Whether, while it stays, the later end of such an edge must.
    fn binds(&self, link: Link) -> bool {
        match link {
            Link::Blocks => true,
            // A run for leftovers is meant to remove what the rest of the cluster would make again.
            Link::Recreates | Link::TakesAlong => self.cause != Some(Cause::Scope),
            // Nothing needs to find a borrowed thing again. Data is remembered, so that the rest can go.
            Link::Evidence => {
                self.item.claim == Claim::Owned && self.cause != Some(Cause::Scope) && !self.is_kept_data()
            }
        }
    }

    fn keep(&mut self, cause: Cause, reason: String) {
        (self.action, self.cause, self.reason) = (Action::Keep, Some(cause), Some(reason));
    }

    fn skip(&mut self, reason: String) {
        (self.action, self.reason) = (Action::Skip, Some(reason));
    }
}

pub struct Plan {
    pub entries: Vec<Entry>,
    pub graph: Graph,
    /// What could not be listed, and has not been waived. With any, nothing is deleted.
    pub gaps: Vec<Gap>,
    /// What could not be listed, and stops nothing.
    pub tolerated: Vec<Gap>,
    /// The kinds that were not listed whole, though that stops nothing.
    pub unchecked: BTreeSet<String>,
    pub outline: Outline,
    pub owner: Option<String>,
    pub installers: BTreeSet<String>,
    pub notes: Vec<String>,
    /// Why a sweep leaves this cluster alone.
    pub spared: Option<Spared>,
    /// The kinds whose protection is to be lifted.
    pub unprotect: BTreeSet<String>,
    pub data: DataRule,
    /// Others' resources that hold nothing, since the same sweep deletes them.
    going_elsewhere: HashSet<Key>,
    /// When it was last known to be true.
    pub made: Instant,
}

impl Plan {
    pub fn items(&self) -> impl Iterator<Item = &Item> + Clone {
        self.entries.iter().map(|entry| entry.item.as_ref())
    }

    pub fn deletions(&self) -> impl Iterator<Item = &Arc<Item>> {
        self.entries.iter().filter(|entry| entry.action == Action::Delete).map(|entry| &entry.item)
    }

    /// One line for each distinct cause of an incomplete listing.
    pub fn problems(&self) -> Vec<String> {
        listing::describe(&self.gaps)
    }
}

/// What the earlier listings of a run decided, which binds the later ones.
#[derive(Default)]
pub struct History {
    listings: usize,
    kept: BTreeMap<Key, Entry>,
    /// All that was ever to be deleted, as it was last seen.
    pub(crate) planned: HashMap<Key, Arc<Item>>,
    spared: Option<Spared>,
    /// What was proved gone. Whatever has one of these keys now is new.
    pub(crate) finished: HashSet<Key>,
    /// What the journal shows an earlier run to have set out to delete.
    pub(crate) resumed: HashSet<Key>,
}

impl History {
    /// Before the first listing, of a cluster whose journal has these.
    pub fn resuming<'a>(keys: impl Iterator<Item = &'a Key>) -> Self {
        Self { resumed: keys.cloned().collect(), ..Self::default() }
    }

    pub fn learn(&mut self, plan: &Plan) {
        self.listings += 1;
        // A sweep may know an age that the listing does not.
        self.spared = self.spared.take().or_else(|| plan.spared.clone().filter(|it| *it != Spared::UnknownAge));
        for entry in &plan.entries {
            if entry.cause.is_some() {
                self.kept.entry(entry.item.key.clone()).or_insert_with(|| entry.clone());
            } else if entry.action == Action::Delete {
                self.planned.insert(entry.item.key.clone(), entry.item.clone());
            }
        }
    }

    fn is_first_listing(&self) -> bool {
        self.listings == 0
    }

    /// Whether an earlier listing planned to delete this very resource.
    fn knows(&self, item: &Item) -> bool {
        let same = self.planned.get(&item.key).is_some_and(|known| !known.was_replaced_by(item));
        same && (item.has_identity() || !self.finished.contains(&item.key))
    }
}
