//! Makes the calls that the schedule allows, takes in their answers, and plans again after each listing.

use std::collections::HashSet;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use futures::future::{LocalBoxFuture, OptionFuture};
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};
use tokio::time::{Instant, sleep_until};

use super::check::{self, Sighting};
use super::ledger::{Ledger, Record, Status};
use super::node::Phase;
use super::pace::Pace;
use super::schedule::Schedule;
use super::{Answers, Awaited, Cloud, Event, MOST_POLLED, Teardown};
use crate::item::{Item, Key, Watch};
use crate::plan::Plan;

mod answers;
mod replan;

/// `delete` calls under way for one kind, so that a throttled kind cannot take every instance.
const MOST_CALLS: usize = 16;
/// How long calls under way get to answer after a stop.
const GRACE: Duration = Duration::from_secs(3);
/// The pause between two reports of what is awaited is half the time so far, within these limits.
const REPORT_PAUSES: (Duration, Duration) = (Duration::from_secs(5), Duration::from_secs(60));

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Call {
    /// By id, before a write.
    Look,
    Delete,
    Poll,
}

/// Holds items and not positions, since the plan may change while a call is under way.
struct Answered {
    call: Call,
    asked: Instant,
    items: Vec<Arc<Item>>,
    answers: Answers,
}

pub struct Executor<'a, C> {
    run: &'a Teardown<'a, C>,
    ledger: &'a mut Ledger,
    schedule: Schedule,
    pace: Pace,
    calls: FuturesUnordered<LocalBoxFuture<'a, Answered>>,
    start: Instant,
    /// What has stood in the way for too long to be a lagging read.
    known_obstacles: HashSet<Key>,
    /// Batches that were split so far.
    halves: usize,
    /// Set while the last listing was not whole. Nothing is deleted then.
    paused: bool,
    over: bool,
}

impl<'a, C: Cloud> Executor<'a, C> {
    pub fn new(run: &'a Teardown<'a, C>, plan: Plan, ledger: &'a mut Ledger) -> Self {
        Self {
            run,
            ledger,
            schedule: Schedule::new(Rc::new(plan), run.cloud.is_live()),
            pace: Pace::new(),
            calls: FuturesUnordered::new(),
            start: Instant::now(),
            known_obstacles: HashSet::new(),
            halves: 0,
            paused: false,
            over: false,
        }
    }

    pub async fn run(mut self) {
        self.take_first_plan();
        let mut listing: Option<LocalBoxFuture<'a, Sighting>> = None;
        let mut next_report = self.start + REPORT_PAUSES.0;
        while !self.over {
            if let Some(reason) = self.run.stop.reason() {
                self.ledger.interruption = Some(reason.into());
                break;
            }
            let mut wake = self.dispatch();
            let tally = &self.schedule.tally;
            let is_idle = tally.hopeful + tally.troubled == 0;
            // A look at what was taken along may still be under way, and bring more to do.
            if listing.is_none() && (!is_idle || self.calls.is_empty()) {
                match self.pace.next_listing(tally) {
                    None => break,
                    Some(due) if due <= Instant::now() => listing = Some(self.list()),
                    Some(due) => wake = Some(wake.map_or(due, |other| other.min(due))),
                }
            }
            tokio::select! {
                biased;
                () = self.run.stop.fired() => {}
                Some(answered) = self.calls.next() => {
                    self.take(answered);
                    // Answers that came together release their dependents into the same batches.
                    while let Some(Some(answered)) = self.calls.next().now_or_never() {
                        self.take(answered);
                    }
                }
                Some(sighting) = OptionFuture::from(listing.as_mut()) => {
                    listing = None;
                    // A stop, such as for a revoked key, fails every kind. Its reason says all.
                    if self.run.stop.reason().is_none() {
                        self.take_listing(sighting);
                    }
                }
                Some(()) = OptionFuture::from(wake.map(sleep_until)) => {}
                () = sleep_until(next_report) => {
                    self.report_waits();
                    next_report = Instant::now() + (self.start.elapsed() / 2).clamp(REPORT_PAUSES.0, REPORT_PAUSES.1);
                }
            }
        }
        drop(listing);
        self.over = true;
        let deadline = Instant::now() + GRACE;
        while let Ok(Some(answered)) = tokio::time::timeout_at(deadline, self.calls.next()).await {
            self.take(answered);
        }
        self.ledger.close(self.start.elapsed());
    }

    fn report_waits(&self) {
        let mut awaited = Vec::new();
        for (item, node) in self.schedule.plan.items().zip(&self.schedule.nodes) {
            let Some(record) = self.ledger.records.get(&item.key).filter(|record| record.is_open()) else { continue };
            if node.phase == Phase::Pending || record.refusal.is_some() {
                let waited = self.start.elapsed().saturating_sub(record.started.unwrap_or_default());
                awaited.push(Awaited {
                    item,
                    refusal: record.refusal.as_deref(),
                    ticket: node.ticket.as_deref(),
                    waited,
                });
            }
        }
        (self.run.observe)(Event::Awaiting(&awaited));
    }

    fn list(&mut self) -> LocalBoxFuture<'a, Sighting> {
        tracing::debug!(wanted = self.pace.wanted, pending = self.schedule.tally.hopeful, "listing again");
        (self.run.observe)(Event::Checking);
        self.pace.listing_begins();
        let under_way = |key: &Key| self.schedule.node(key).is_some_and(|node| node.is_under_way());
        check::check(self.run.cloud, self.ledger.before_listing(self.start.elapsed(), under_way)).boxed_local()
    }

    fn record(&mut self, at: usize, change: impl FnOnce(&mut Record)) {
        self.ledger.records.get_mut(&self.schedule.item(at).key).map(change);
    }

    fn items(&self, positions: &[usize]) -> Vec<Arc<Item>> {
        positions.iter().map(|&at| self.schedule.plan.entries[at].item.clone()).collect()
    }

    /// Makes every call that is due, and returns when the next one is.
    fn dispatch(&mut self) -> Option<Instant> {
        let next_retry = if self.paused { None } else { self.dispatch_writes() };
        let cloud = self.run.cloud;
        self.schedule.time_polls(|kind| cloud.cadence(kind));
        let (now, mut due) = (Instant::now(), Vec::new());
        for lane in self.schedule.lanes.values_mut().filter(|lane| lane.polls == 0) {
            if lane.next_poll.take_if(|at| *at <= now).is_some() {
                due.push(Vec::from_iter(lane.watched.iter().copied()));
            }
        }
        for mut watched in due {
            watched.retain(|&at| self.schedule.is_worth_polling(at));
            watched.chunks(MOST_POLLED).for_each(|batch| self.call(Call::Poll, batch));
        }
        let idle_lanes = self.schedule.lanes.values().filter(|lane| lane.polls == 0);
        idle_lanes.filter_map(|lane| lane.next_poll).chain(next_retry).min()
    }

    fn dispatch_writes(&mut self) -> Option<Instant> {
        let next_retry = self.schedule.advance();
        let (mut batches, mut quick) = (Vec::new(), Vec::new());
        for (kind, lane) in &mut self.schedule.lanes {
            let (most, is_slow) =
                (self.run.cloud.max_batch(kind), lane.slow || self.run.cloud.cadence(kind).always_pending);
            for _ in lane.deletes..MOST_CALLS {
                let Some(batch) = lane.next_batch(most) else { break };
                quick.extend(batch.iter().filter(|_| !is_slow));
                batches.push(batch);
            }
        }
        for mut batch in batches {
            // A look may have found one gone while it was queued.
            batch.retain(|&at| self.schedule.nodes[at].phase == Phase::Queued);
            if !batch.is_empty() {
                self.delete(&batch);
            }
        }
        let looks = self.schedule.lanes.values().flat_map(|lane| &lane.to_look);
        quick.extend(looks.filter(|&&at| self.schedule.was_carried(at)));
        self.schedule.look_past(&quick);
        let looks: Vec<_> = self.schedule.lanes.values_mut().map(|lane| std::mem::take(&mut lane.to_look)).collect();
        looks.iter().flat_map(|kind| kind.chunks(MOST_POLLED)).for_each(|batch| self.call(Call::Look, batch));
        next_retry
    }

    fn delete(&mut self, batch: &[usize]) {
        (self.run.observe)(Event::Starting(&self.items(batch)));
        let carried = self.items(&Vec::from_iter(batch.iter().flat_map(|&at| self.open_members(at))));
        (self.run.observe)(Event::Carrying(&carried));
        carried.iter().for_each(|item| self.ledger.memory.deeds.carry(&item.key));
        for &at in batch {
            tracing::debug!(item = %self.schedule.item(at).key, "deleting");
            self.schedule.begin(at);
            self.schedule.set_phase(at, Phase::Calling);
            self.record(at, |record| record.status = Status::Deleting);
            self.note_start(at);
        }
        self.call(Call::Delete, batch);
    }

    /// From now on, the end of the item and of all that it takes along is this run's doing.
    fn note_start(&mut self, at: usize) {
        let now = self.start.elapsed();
        self.ledger.memory.deeds.start(&self.schedule.item(at).key);
        for touched in self.open_members(at).into_iter().chain([at]) {
            self.record(touched, |record| record.started = record.started.or(Some(now)));
        }
    }

    /// Takes that back, for a deletion that was never accepted.
    fn note_refusal(&mut self, at: usize) {
        let members = self.open_members(at);
        let spared = self.items(&[&members[..], &[at]].concat());
        (self.run.observe)(Event::Refused(&spared));
        spared.iter().for_each(|item| self.ledger.memory.deeds.refuse(&item.key));
        for member in members {
            if !self.schedule.nodes[member].begun && !self.ledger.memory.deeds.ends(&self.schedule.item(member).key) {
                self.record(member, |record| record.started = None);
            }
        }
    }

    fn open_members(&self, at: usize) -> Vec<usize> {
        let mut members = self.schedule.plan.graph.all_members(at);
        members.retain(|&member| self.schedule.nodes[member].phase != Phase::Over);
        members
    }

    fn call(&mut self, call: Call, batch: &[usize]) {
        let (cloud, items, asked) = (self.run.cloud, self.items(batch), Instant::now());
        let watch = |(item, &at): (&Arc<Item>, &usize)| Watch {
            item: item.clone(),
            ticket: self.schedule.nodes[at].ticket.clone().filter(|_| call == Call::Poll),
        };
        let answers = match call {
            Call::Delete => cloud.delete(items.clone()).boxed_local(),
            Call::Look | Call::Poll => cloud.poll(items.iter().zip(batch).map(watch).collect()).boxed_local(),
        };
        let lane = self.schedule.lane(batch[0]);
        lane.deletes += usize::from(call == Call::Delete);
        lane.polls += usize::from(call == Call::Poll);
        self.calls.push(answers.map(move |answers| Answered { call, asked, items, answers }).boxed_local());
    }
}
