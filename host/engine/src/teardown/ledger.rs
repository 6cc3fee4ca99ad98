//! Where each resource stands, across all listings. Every report is drawn from this.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;
use std::time::Duration;

use super::check::{Before, Departed};
use super::recovery::{Memory, Missing};
use crate::item::{Claim, Fault, Item, Key};
use crate::listing::{Listing, Outline};
use crate::plan::{Action, Cause, DataRule, Entry, History, Plan, Policy, Trouble};

/// How long a listing may go on showing what was deleted, before khost deletes it again.
const LONGEST_LAG: Duration = Duration::from_secs(30);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Status {
    Waiting,
    /// Cannot start, because it is protected or something that stays needs it.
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
    /// The item as it was first listed, with the edges that later listings no longer show.
    pub first_seen: Arc<Item>,
    pub status: Status,
    /// Whether both a look-up by id and a listing found it gone.
    pub checked: bool,
    /// Both since the teardown began. What is taken along starts with its taker.
    pub started: Option<Duration>,
    pub ended: Option<Duration>,
    /// The last thing that it had to wait for.
    pub after: Option<Key>,
    /// If it is held: the resources at the root of that, of which it may be one.
    pub holders: Vec<Key>,
    /// What the cloud said when it last refused.
    pub(super) refusal: Option<String>,
    /// Whether the last listing showed it.
    listed: bool,
    /// Whether it was once reported gone, and then found.
    came_back: bool,
    /// How much of it has been counted toward the limit.
    admitted: usize,
}

impl Record {
    fn new(entry: Entry) -> Self {
        Self {
            first_seen: entry.item.clone(),
            entry,
            status: Status::Waiting,
            checked: false,
            started: None,
            ended: None,
            after: None,
            holders: Vec::new(),
            refusal: None,
            listed: true,
            came_back: false,
            admitted: 0,
        }
    }

    /// Whether it keeps the job from being done.
    pub fn remains(&self) -> bool {
        self.entry.action != Action::Keep && self.status != Status::Gone
    }

    /// Whether it went without this run having asked for that.
    pub fn was_already_gone(&self) -> bool {
        self.status == Status::Gone && self.started.is_none()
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

    /// Whether its end would be news, and not one more report of the same.
    pub(super) fn is_first_end(&self) -> bool {
        !self.came_back
    }

    /// Whether a write that would end it was sent, and not plainly refused.
    fn may_be_going(&self) -> bool {
        self.started.is_some() && !matches!(self.status, Status::Blocked(_) | Status::Failed(_))
    }

    fn trouble(&self) -> Option<Trouble> {
        let has_failed = matches!(self.status, Status::Failed(_));
        has_failed.then_some(Trouble::Failed).or(self.refusal.as_ref().map(|_| Trouble::Refused))
    }

    /// Whether it is skipped for something that a read which lags could explain.
    pub(super) fn is_in_doubt(&self) -> bool {
        self.entry.action == Action::Skip && (!self.listed || self.came_back)
    }

    /// Whether it is to be deleted, and can be tried.
    pub fn is_open(&self) -> bool {
        self.entry.action == Action::Delete
            && !matches!(self.status, Status::Held(_) | Status::Failed(_) | Status::Gone)
    }
}

#[derive(Default)]
pub struct Ledger {
    pub records: BTreeMap<Key, Record>,
    /// Why the picture is incomplete, or the run was refused.
    pub problems: Vec<String>,
    /// What a reader should know, though it stops nothing.
    pub warnings: Vec<String>,
    /// The kinds that could not be listed, and that "verified" therefore does not speak of.
    pub unchecked: BTreeSet<String>,
    /// With the state of the last listing, and the networks of all.
    pub outline: Outline,
    pub owner: Option<String>,
    pub installers: BTreeSet<String>,
    /// The kinds whose protection is to be lifted.
    pub unprotect: BTreeSet<String>,
    pub data: DataRule,
    pub interruption: Option<String>,
    /// How long the teardown took. A preview has none.
    pub elapsed: Option<Duration>,
    pub(super) history: History,
    /// What the journal or a saved plan knew, with this run's deeds added.
    pub(super) memory: Memory,
    /// What only they showed to be the cluster's.
    pub(super) recalled: HashSet<Key>,
    /// What was released since the journal was last told.
    pub(super) released: Vec<Key>,
    /// Deleted resources whose records a newcomer with the same key has taken over.
    replaced: usize,
}

impl Ledger {
    pub(super) fn remembering(memory: &Memory, listing: &Listing, recalled: HashSet<Key>) -> Self {
        let mut ledger = Self { memory: memory.clone(), recalled, ..Self::default() };
        let is_known = |item: &&Arc<Item>| memory.items.get(&item.key).is_some_and(|it| !it.was_replaced_by(item));
        ledger.history.resumed = listing.items.iter().filter(is_known).map(|item| item.key.clone()).collect();
        ledger
    }

    /// Brings the records up to date with a new plan.
    pub fn take_in(&mut self, plan: &Plan, missing: impl IntoIterator<Item = (Arc<Item>, Missing)>) {
        self.history.learn(plan);
        self.problems = plan.problems();
        self.warnings = plan.warnings();
        self.unchecked.clone_from(&plan.unchecked);
        (self.data, self.outline.state) = (plan.data, plan.outline.state.clone());
        self.outline.networks.extend(plan.outline.networks.iter().cloned());
        self.owner = self.owner.take().or_else(|| plan.owner.clone());
        self.installers.extend(plan.installers.iter().cloned());
        self.unprotect.clone_from(&plan.unprotect);
        // A newcomer that has left again is nobody's business.
        self.records.retain(|key, record| {
            !(record.listed
                && record.entry.action == Action::Skip
                && record.admitted == 0
                && plan.graph.position(key).is_none())
        });
        for (item, fate) in missing {
            let record = self.records.entry(item.key.clone()).or_insert_with(|| Record::new(Entry::delete(item)));
            record.listed = false;
            match fate {
                Missing::Gone => {
                    (record.entry.action, record.status, record.checked) = (Action::Delete, Status::Gone, true)
                }
                Missing::Disowned => {
                    record.entry.action = Action::Skip;
                    record.entry.reason = Some("no longer shown to be the cluster's".into());
                }
            }
        }
        for entry in &plan.entries {
            let record = self.records.entry(entry.item.key.clone()).or_insert_with(|| Record::new(entry.clone()));
            match record.status {
                Status::Gone if entry.cause.is_some() && !record.entry.item.was_replaced_by(&entry.item) => continue,
                // With nothing to tell two lives apart, it may be one resource and a read that lags.
                Status::Gone if !record.entry.item.was_replaced_by(&entry.item) => {
                    (record.status, record.checked, record.came_back) = (Status::Waiting, false, true);
                }
                Status::Gone => {
                    self.replaced += usize::from(!record.was_already_gone());
                    *record = Record::new(entry.clone());
                }
                Status::Held(_) => (record.status, record.holders) = (Status::Waiting, Vec::new()),
                _ => {}
            }
            (record.entry, record.listed) = (entry.clone(), true);
            if entry.cause.is_some() && record.may_be_going() {
                record.entry.action = Action::Skip;
                record.entry.reason = Some("kept only after its deletion was asked for, so it may still go".into());
            }
        }
        let record = |at: usize| self.records.get(&plan.entries[at].item.key);
        let holds = plan.holds(|at| record(at).and_then(Record::trouble));
        for (entry, hold) in plan.entries.iter().zip(holds) {
            if let (Some(hold), Some(record)) = (hold, self.records.get_mut(&entry.item.key)) {
                tracing::debug!(item = %entry.item.key, reason = ?hold.reason, "held");
                record.status = Status::Held(hold.reason);
                record.holders = hold.holders.iter().map(|&at| plan.entries[at].item.key.clone()).collect();
            }
        }
        if plan.gaps.is_empty() {
            self.note_releases();
        }
    }

    /// What has stopped being the cluster's must not come back when khost later deletes what once proved it.
    fn note_releases(&mut self) {
        for (key, record) in self.records.iter().filter(|(_, record)| record.status != Status::Gone) {
            let was_ours = record.admitted > 0 || self.memory.items.contains_key(key);
            let is_disowned = !record.listed || record.entry.cause == Some(Cause::Claim) && !record.may_be_going();
            if !is_disowned {
                self.memory.deeds.released.remove(key);
            } else if was_ours && self.memory.deeds.released.insert(key.clone()) {
                self.released.push(key.clone());
            }
        }
    }

    /// Takes in a later teardown of the same cluster, which has the last word on all that it listed.
    pub fn continue_with(&mut self, mut later: Self) {
        later.records.retain(|key, _| self.records.get(key).is_none_or(|record| record.status != Status::Gone));
        self.records.append(&mut later.records);
        (self.problems, self.interruption, self.unchecked) = (later.problems, later.interruption, later.unchecked);
        self.elapsed = self.elapsed.zip(later.elapsed).map(|(first, second)| first + second);
    }

    /// Counts the deletions that `policy` has not seen yet toward its limit, and gives its objection.
    pub fn admit(&mut self, policy: &Policy) -> Option<String> {
        let mut more = 0;
        for record in self.records.values_mut().filter(|it| it.entry.action == Action::Delete && it.remains()) {
            let weight = record.entry.item.weight().max(record.admitted);
            more += weight - std::mem::replace(&mut record.admitted, weight);
        }
        policy.admit(more)
    }

    pub fn deletions(&self) -> impl Iterator<Item = &Record> {
        self.records.values().filter(|record| record.entry.action == Action::Delete)
    }

    /// Deleted or already gone.
    pub fn gone(&self) -> usize {
        self.replaced + self.deletions().filter(|record| record.status == Status::Gone).count()
    }

    /// What this run deleted, directly or by taking it along.
    pub fn deleted(&self) -> usize {
        self.gone() - self.already_gone()
    }

    pub fn already_gone(&self) -> usize {
        self.deletions().filter(|record| record.was_already_gone()).count()
    }

    /// What the deletions' writes can name besides the resources themselves. It counts toward the limit.
    pub fn also_named(&self) -> usize {
        self.deletions().filter(|it| !it.was_already_gone()).map(|record| record.entry.item.weight() - 1).sum()
    }

    /// Whether this run, or one that the journal knows of, has deleted anything here.
    pub fn has_acted(&self) -> bool {
        self.memory.has_acted()
    }

    /// Whether the journal shows this saved plan to have been carried out.
    pub fn was_finished(&self, digest: &str) -> bool {
        self.memory.finished.contains(digest)
    }

    /// Whether the plan was only shown, and nothing was tried.
    pub fn is_preview(&self) -> bool {
        self.elapsed.is_none()
    }

    /// Whether it has stayed against the user's wish, or in a preview would.
    pub fn is_stuck(&self, record: &Record) -> bool {
        if self.is_preview() { matches!(record.status, Status::Held(_)) } else { record.remains() }
    }

    /// Whether `--unprotect` has lifted its protection, or in a preview would.
    pub fn lifts(&self, record: &Record) -> bool {
        let item = &record.entry.item;
        let is_tried = if self.is_preview() { record.is_open() } else { record.started.is_some() };
        is_tried && self.unprotect.contains(&item.key.kind) && item.protection.iter().any(|it| it.liftable)
    }

    /// What stays with this claim, such as the doubtful.
    pub fn kept(&self, claim: Claim) -> impl Iterator<Item = &Record> {
        self.records.values().filter(move |it| it.entry.action == Action::Keep && it.entry.item.claim == claim)
    }

    /// The users' data that stays for want of --delete-data.
    pub fn kept_data(&self) -> impl Iterator<Item = &Record> {
        self.records.values().filter(|record| record.entry.action == Action::Keep && record.entry.is_kept_data())
    }

    /// Whether users' data stays, and the user has not said that it should.
    pub fn awaits_choice(&self) -> bool {
        self.data == DataRule::Undecided && self.kept_data().next().is_some()
    }

    /// Whether everything was listed, and nothing of the cluster's is left but what is kept.
    pub fn is_clear(&self) -> bool {
        self.problems.is_empty() && self.interruption.is_none() && !self.records.values().any(Record::remains)
    }

    pub fn is_done(&self) -> bool {
        self.is_clear() && !self.awaits_choice()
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

    pub(super) fn items_where(&self, test: impl Fn(&Record) -> bool) -> Vec<Arc<Item>> {
        self.records.values().filter(|record| test(record)).map(|record| record.entry.item.clone()).collect()
    }

    /// Whether all that was reported gone has been proved so.
    pub(super) fn is_checked(&self) -> bool {
        self.records.values().all(|record| record.status != Status::Gone || record.checked)
    }

    /// After a run, takes nobody's word a second time.
    pub(super) fn close(&mut self, elapsed: Duration) {
        self.elapsed = Some(elapsed);
        for record in self.records.values_mut().filter(|record| record.came_back && !record.checked) {
            if matches!(record.status, Status::Gone | Status::Waiting) {
                record.status = Status::Unanswered("was reported gone, and then found again".into());
            }
        }
        if self.is_clear() && !self.is_checked() {
            self.problems.push("the cloud still lists resources that it reported gone. Run again to check".into());
        }
    }

    pub(super) fn confirm(&mut self, key: &Key) {
        if let Some(record) = self.records.get_mut(key) {
            record.checked = true;
            self.history.finished.insert(key.clone());
        }
    }

    /// For what was reported gone, and is there.
    pub(super) fn revive(&mut self, key: &Key) {
        if let Some(record) = self.records.get_mut(key).filter(|record| !record.checked) {
            tracing::debug!(item = %key, "reported gone, and found again");
            (record.status, record.ended, record.came_back) = (Status::Waiting, None, true);
        }
    }

    /// What a listing that begins `now` is weighed against. The executor speaks for what is `under_way`.
    pub(super) fn before_listing(&self, now: Duration, under_way: impl Fn(&Key) -> bool) -> Before {
        let mut memory = Memory { deeds: self.memory.deeds.clone(), ..Memory::default() };
        let (mut remembered, mut departed) = (self.once_owned(), Vec::new());
        for (key, record) in &self.records {
            let item = &record.entry.item;
            if item.claim == Claim::Owned {
                remembered.insert(key.clone(), item.clone());
            }
            if record.status == Status::Gone {
                let is_recent = record.ended.is_some_and(|ended| now < ended + LONGEST_LAG);
                let may_linger = record.started.is_some() && is_recent;
                memory.gone.insert(key.clone(), item.clone());
                departed.push(Departed { item: item.clone(), proved: record.checked, may_linger });
            } else if (record.entry.cause.is_none() && record.admitted > 0 || record.may_be_going()) && !under_way(key)
            {
                memory.items.insert(key.clone(), item.clone());
            }
        }
        let is_old_news = |(key, _): &(&Key, &Arc<Item>)| !self.records.contains_key(*key);
        memory.gone.extend(remembered.iter().filter(is_old_news).map(|(key, item)| (key.clone(), item.clone())));
        Before { memory, remembered: remembered.into_values().collect(), departed }
    }

    /// All that this run or an earlier one was to delete as the cluster's, as it was then.
    fn once_owned(&self) -> BTreeMap<Key, Arc<Item>> {
        let planned = self.history.planned.values().filter(|item| item.claim == Claim::Owned).cloned();
        self.memory.remembered().into_iter().chain(planned).map(|item| (item.key.clone(), item)).collect()
    }

    /// Those in whose place something else now stays, such as a record with another target. Only the old one tells a
    /// later listing that people moved it.
    pub fn superseded(&self) -> Vec<Arc<Item>> {
        let stays_instead =
            |old: &Item, now: &Record| now.entry.cause.is_some() && old.was_replaced_by(&now.entry.item);
        let is_superseded = |old: &Arc<Item>| self.records.get(&old.key).is_some_and(|now| stays_instead(old, now));
        self.once_owned().into_values().filter(is_superseded).collect()
    }
}
