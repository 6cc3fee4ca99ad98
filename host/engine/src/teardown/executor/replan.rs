//! What a listing means for a teardown that is under way.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::sync::Arc;

use tokio::time::Instant;

use super::Executor;
use crate::item::{Claim, Fault, Item, Key};
use crate::listing::Listing;
use crate::plan::{Action, Cause, Plan};
use crate::teardown::check::Sighting;
use crate::teardown::ledger::{Record, Status};
use crate::teardown::node::Phase;
use crate::teardown::recovery::{self, Missing};
use crate::teardown::{Cloud, Event};

/// Whether this run, or one with --delete-data, is to delete it.
fn is_due(record: &Record) -> bool {
    record.entry.action == Action::Delete && record.remains() || record.entry.cause == Some(Cause::Data)
}

impl<C: Cloud> Executor<'_, C> {
    pub(super) fn take_first_plan(&mut self) {
        let plan = self.schedule.plan.clone();
        let has_work = self.ledger.records.values().any(Record::is_open);
        if !has_work || plan.spared.is_some() || !self.ledger.problems.is_empty() {
            self.tell_of_releases();
            self.over = true;
            return;
        }
        self.known_obstacles = self.obstacles();
        let made = plan.made;
        self.go_on(plan, made, &HashSet::new());
    }

    pub(super) fn take_listing(&mut self, Sighting { began, mut listing, mut missing, proved, survivors }: Sighting) {
        self.pace.listing_ended(began);
        let shows_all = listing.gaps.iter().all(|gap| gap.tolerated || gap.is_waived(&self.run.policy.skip_kinds));
        let known: HashSet<Key> = self.ledger.items_where(is_due).iter().map(|item| item.key.clone()).collect();
        if shows_all {
            proved.iter().for_each(|key| self.ledger.confirm(key));
        }
        survivors.iter().for_each(|key| self.ledger.revive(key));
        self.catch_up(&mut listing, &mut missing, &survivors.iter().collect());
        let plan = match self.run.policy.plan(listing, &self.ledger.history) {
            Ok(plan) => plan,
            Err(error) => return self.end_with(format!("{error:#}")),
        };

        let is_whole = plan.gaps.is_empty();
        let may_pass = plan.gaps.iter().all(|gap| matches!(gap.fault, Fault::Transient(_)));
        self.paused = !is_whole;
        if !is_whole && may_pass && self.pace.doubt() {
            // What it kept is kept all the same.
            self.ledger.history.learn(&plan);
            self.pace.wanted = true;
            return;
        }
        for (item, _) in missing.iter().filter(|(item, fate)| *fate == Missing::Gone && known.contains(&item.key)) {
            let deleted = self.ledger.records.get(&item.key).is_some_and(|record| record.started.is_some());
            (self.run.observe)(if deleted { Event::Gone(item) } else { Event::AlreadyGone(item) });
            self.pace.progress();
        }
        self.ledger.take_in(&plan, missing);
        if !is_whole {
            self.over = true;
            return;
        }

        let is_new =
            |record: &Record| record.is_open() && record.is_first_end() && !known.contains(&record.entry.item.key);
        let newcomers = self.ledger.records.values().any(is_new);
        // A listing that lags can show a blocker that is gone, or miss a resource that is there.
        let obstacles = !self.obstacles().is_subset(&self.known_obstacles);
        let unproved = !self.ledger.is_checked() && !self.pace.changed;
        if !self.pace.learn(newcomers, obstacles && self.run.cloud.is_live(), unproved) {
            return self.end_with("resources keep appearing. Stop whatever makes them, and run again".into());
        }
        if !self.pace.is_unsettled() {
            self.known_obstacles = self.obstacles();
        }
        self.go_on(Rc::new(plan), began, &known);

        self.wait_or_give_up();
    }

    /// A refusal with no known holder is waited out until the run is stopped.
    fn wait_or_give_up(&mut self) {
        let is_awaited = self.schedule.nodes.iter().any(|node| node.phase == Phase::Pending)
            || self.run.cloud.can_relent() && self.schedule.tally.troubled > 0;
        if !is_awaited && self.pace.is_out_of_patience() {
            tracing::debug!("nothing has gone for too long");
            self.over = true;
        }
    }

    fn tell_of_releases(&mut self) {
        (self.run.observe)(Event::Proved(&self.ledger.superseded()));
        (self.run.observe)(Event::Released(&std::mem::take(&mut self.ledger.released)));
    }

    /// Corrects a listing by what happened while it was being made.
    fn catch_up(&self, listing: &mut Listing, missing: &mut Vec<(Arc<Item>, Missing)>, survivors: &HashSet<&Key>) {
        let records = &self.ledger.records;
        let is_gone = |item: &Item| {
            let record = records.get(&item.key).filter(|record| record.status == Status::Gone);
            record.is_some_and(|record| !record.entry.item.was_replaced_by(item)) && !survivors.contains(&item.key)
        };
        let under_way = |key: &Key| self.schedule.node(key).is_some_and(|node| node.is_under_way());
        listing.items.retain(|item| !is_gone(item));
        missing.retain(|(item, _)| !is_gone(item) && !under_way(&item.key));

        // A deletion that is under way changes how its item is listed, and nobody asked after it by id.
        let claims: HashMap<&Key, Claim> = listing.items.iter().map(|item| (&item.key, item.claim)).collect();
        let accounted: HashSet<&Key> = missing.iter().map(|(item, _)| &item.key).collect();
        let is_unaccounted = |record: &Record| {
            let Item { key, claim, .. } = &*record.entry.item;
            let is_listed = claims.get(key).is_some_and(|now| now >= claim || *claim != Claim::Owned);
            let is_going = record.entry.action == Action::Delete && record.remains() || under_way(key);
            is_going && !is_listed && !accounted.contains(key)
        };
        let unaccounted = self.ledger.items_where(is_unaccounted);
        recovery::put_back(listing, unaccounted);
    }

    /// What stands in the way and might be no more than a lagging read.
    fn obstacles(&self) -> HashSet<Key> {
        let is_stranger =
            |key: &&Key| self.ledger.records.get(*key).is_some_and(|it| it.entry.item.claim != Claim::Owned);
        let holders = self.ledger.records.values().flat_map(|record| &record.holders).filter(is_stranger);
        let skipped = self.ledger.records.iter().filter(|(_, record)| record.is_in_doubt()).map(|(key, _)| key);
        holders.chain(skipped).cloned().collect()
    }

    fn go_on(&mut self, plan: Rc<Plan>, seen: Instant, known: &HashSet<Key>) {
        self.tell_of_releases();
        if let Some(objection) = self.ledger.admit(self.run.policy) {
            return self.end_with(objection);
        }
        let is_news = |record: &Record| {
            let item = &record.entry.item;
            let before = self.schedule.plan.graph.position(&item.key).map(|at| self.schedule.item(at));
            let was_idle = self.schedule.node(&item.key).is_none_or(|node| node.phase == Phase::Over);
            !known.contains(&item.key) || before != Some(item) || was_idle && record.is_open()
        };
        // What only memory proves is not written down anew, or it would never be forgotten.
        let is_proved = |it: &Record| is_due(it) && !self.ledger.recalled.contains(&it.entry.item.key) && is_news(it);
        let work = self.ledger.items_where(|record| record.is_open() && is_news(record));
        (self.run.observe)(Event::Proved(&self.ledger.items_where(is_proved)));
        if !work.is_empty() {
            (self.run.observe)(Event::Round(&work));
        }
        self.schedule.adopt(plan, seen, |key| self.ledger.records.get(key).is_some_and(Record::is_open));
    }

    fn end_with(&mut self, problem: String) {
        self.ledger.problems.push(problem);
        self.over = true;
    }
}
