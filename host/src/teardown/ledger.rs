//! Where each resource stands, across all rounds. Every report is drawn from this.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use super::recovery::{Memory, Missing};
use crate::item::{Fault, Item, Key};
use crate::plan::{Action, Entry, Plan};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Status {
    Waiting,
    /// Cannot start, because of something that stays.
    Held(String),
    Deleting,
    Blocked(String),
    /// The cloud gave no answer. Like a blocked item, it is tried again.
    Unanswered(String),
    Failed(Fault),
    Gone,
}

#[derive(Clone, Debug)]
pub struct Record {
    pub entry: Entry,
    pub status: Status,
    /// Whether a look-up by id found it gone.
    pub checked: bool,
    /// Both since the teardown began.
    pub started: Option<Duration>,
    pub ended: Option<Duration>,
    /// The last thing that it had to wait for.
    pub after: Option<Key>,
    /// Whether the last listing showed it.
    listed: bool,
    /// Whether it was once reported gone, and then found.
    came_back: bool,
}

impl Record {
    fn new(entry: Entry) -> Self {
        Self {
            entry,
            status: Status::Waiting,
            checked: false,
            started: None,
            ended: None,
            after: None,
            listed: true,
            came_back: false,
        }
    }

    /// Whether it keeps the job from being done.
    pub fn remains(&self) -> bool {
        self.entry.action != Action::Keep && self.status != Status::Gone
    }

    /// Why it remains.
    pub fn obstacle(&self) -> Option<String> {
        match &self.status {
            _ if !self.remains() => None,
            _ if self.entry.action == Action::Skip => self.entry.reason.clone(),
            Status::Held(reason) | Status::Unanswered(reason) => Some(reason.clone()),
            Status::Blocked(reason) => Some(format!("still in use: {reason}")),
            Status::Failed(fault) => Some(fault.to_string()),
            Status::Deleting => Some("still being deleted".into()),
            Status::Waiting | Status::Gone => Some("not started".into()),
        }
    }
}

#[derive(Default)]
pub struct Ledger {
    pub records: BTreeMap<Key, Record>,
    /// Why the picture is incomplete, or the run was refused.
    pub problems: Vec<String>,
    pub interruption: Option<String>,
    /// How long the teardown took. A preview has none.
    pub elapsed: Option<Duration>,
}

impl Ledger {
    /// Brings the records up to date with a new plan.
    pub fn take_in(&mut self, plan: &Plan, missing: impl IntoIterator<Item = (Arc<Item>, Missing)>) {
        self.problems = plan.problems();
        // A newcomer that has left again is nobody's business.
        self.records.retain(|_, record| !(record.listed && record.entry.action == Action::Skip));
        for (item, fate) in missing {
            let entry = Entry { item: item.clone(), action: Action::Delete, reason: None };
            let record = self.records.entry(item.key.clone()).or_insert_with(|| Record::new(entry));
            record.listed = false;
            match fate {
                Missing::Gone => (record.status, record.checked) = (Status::Gone, true),
                Missing::Disowned => {
                    record.entry.action = Action::Skip;
                    record.entry.reason = Some("no longer shown to be the cluster's".into());
                }
            }
        }
        for entry in &plan.entries {
            let record = self.records.entry(entry.item.key.clone()).or_insert_with(|| Record::new(entry.clone()));
            match record.status {
                Status::Gone if entry.action == Action::Keep => continue,
                Status::Gone => (record.status, record.checked, record.came_back) = (Status::Waiting, false, true),
                Status::Held(_) => record.status = Status::Waiting,
                _ => {}
            }
            (record.entry, record.listed) = (entry.clone(), true);
        }
        let record = |at: usize| self.records.get(&plan.entries[at].item.key);
        let holders = plan.holders(|at| record(at).is_some_and(|record| matches!(record.status, Status::Failed(_))));
        for (entry, holder) in plan.entries.iter().zip(holders) {
            if let (Some(holder), Some(record)) = (holder, self.records.get_mut(&entry.item.key)) {
                record.status = Status::Held(plan.held_by(holder));
            }
        }
    }

    pub fn deletions(&self) -> impl Iterator<Item = &Record> {
        self.records.values().filter(|record| record.entry.action == Action::Delete)
    }

    pub fn gone(&self) -> usize {
        self.deletions().filter(|record| record.status == Status::Gone).count()
    }

    /// Whether everything was listed, and nothing of the cluster's is left but what the user kept.
    pub fn is_done(&self) -> bool {
        self.problems.is_empty() && self.interruption.is_none() && !self.records.values().any(Record::remains)
    }

    /// "KIND/ID: reason" for each resource that remains.
    pub fn remaining(&self) -> Vec<String> {
        self.records.iter().filter_map(|(key, record)| Some(format!("{key}: {}", record.obstacle()?))).collect()
    }

    /// The chain of waits that ended last, first link first.
    pub fn critical_path(&self) -> Vec<&Record> {
        let last = self.records.values().filter(|record| record.ended.is_some()).max_by_key(|record| record.ended);
        let chain = std::iter::successors(last, |record| self.records.get(record.after.as_ref()?));
        let mut path: Vec<_> = chain.take(self.records.len()).collect();
        path.reverse();
        path
    }

    /// What the next round can try.
    pub(super) fn work(&self) -> Vec<Arc<Item>> {
        let open = |record: &&Record| !matches!(record.status, Status::Held(_) | Status::Failed(_) | Status::Gone);
        self.deletions().filter(open).map(|record| record.entry.item.clone()).collect()
    }

    /// After a run, takes nobody's word a second time.
    pub(super) fn close(&mut self, elapsed: Duration) {
        self.elapsed = Some(elapsed);
        for record in self.records.values_mut().filter(|record| record.came_back && !record.checked) {
            if matches!(record.status, Status::Gone | Status::Waiting) {
                record.status = Status::Unanswered("was reported gone, and then found again".into());
            }
        }
    }

    pub(super) fn confirm(&mut self, key: &Key) {
        if let Some(record) = self.records.get_mut(key) {
            record.checked = true;
        }
    }

    pub(super) fn memory(&self) -> Memory {
        let key = |record: &Record| record.entry.item.key.clone();
        let left = self.deletions().filter(|record| record.status != Status::Gone);
        Memory {
            items: left.map(|record| (key(record), record.entry.item.clone())).collect(),
            started: self.deletions().filter(|record| record.started.is_some()).map(key).collect(),
        }
    }
}
