//! One round: each item starts the moment its last blocker is gone.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap};
use std::time::Duration;

use futures::future::LocalBoxFuture;
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};
use tokio::time::{Instant, sleep_until};

use super::ledger::{Ledger, Record, Status};
use super::{Answers, Cloud, Event, MOST_POLLED, Teardown};
use crate::item::{Fault, Progress, Watch};
use crate::plan::graph::Link;
use crate::plan::{Action, Plan};

/// `delete` calls under way for one kind, so that a throttled kind cannot take every instance.
const MOST_CALLS: usize = 16;
const SHORTEST_POLL: Duration = Duration::from_millis(200);
const FIRST_RETRY: Duration = Duration::from_millis(100);
const LONGEST_RETRY: Duration = Duration::from_secs(4);
/// Unanswered polls in a row. Each has been retried by the gateway already.
const MOST_SILENCES: u32 = 3;
/// How long calls under way get to answer after a stop.
const GRACE: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Waiting,
    /// Queued, or in a `delete` call.
    Starting,
    Pending,
    /// Blocked, until then.
    Resting(Instant),
    /// Gone, failed, held or kept.
    Over,
}

struct Node {
    phase: Phase,
    /// Earlier items that it still waits for.
    blockers: usize,
    /// Whether what it re-creates has been let go.
    accepted: bool,
    ticket: Option<String>,
    pending_since: Instant,
    /// The next pause if it is blocked; longer than the first once it has been.
    retry: Duration,
    silences: u32,
}

/// The items of one kind.
#[derive(Default)]
struct Lane<'a> {
    queued: BTreeMap<Option<&'a str>, Vec<usize>>,
    /// Halves of failed batches, which must not be put together again.
    halves: Vec<Vec<usize>>,
    deletes: usize,
    pending: BTreeSet<usize>,
    next_poll: Option<Instant>,
    polls: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Call {
    Delete,
    Poll,
}

pub struct Executor<'a, C> {
    run: &'a Teardown<'a, C>,
    plan: &'a Plan,
    ledger: &'a mut Ledger,
    nodes: Vec<Node>,
    lanes: BTreeMap<&'a str, Lane<'a>>,
    calls: FuturesUnordered<LocalBoxFuture<'a, (Call, Vec<usize>, Answers)>>,
    resting: BinaryHeap<Reverse<(Instant, usize)>>,
    /// Items under way that have never been blocked. While there are any, the round has not stalled.
    hopeful: usize,
    last_progress: Instant,
    start: Instant,
}

impl<'a, C: Cloud> Executor<'a, C> {
    pub fn new(run: &'a Teardown<'a, C>, plan: &'a Plan, ledger: &'a mut Ledger, start: Instant) -> Self {
        let now = Instant::now();
        let open = |at: usize| {
            let (entry, record) = (&plan.entries[at], ledger.records.get(&plan.entries[at].item.key));
            entry.action == Action::Delete
                && record.is_some_and(|record| !matches!(record.status, Status::Held(_) | Status::Failed(_)))
        };
        let open: Vec<bool> = (0..plan.entries.len()).map(open).collect();
        let node = |at: usize| Node {
            phase: if open[at] { Phase::Waiting } else { Phase::Over },
            blockers: plan.graph.earlier[at].iter().filter(|edge| !edge.cyclic && open[edge.other]).count(),
            accepted: false,
            ticket: None,
            pending_since: now,
            retry: FIRST_RETRY,
            silences: 0,
        };
        let (nodes, calls) = ((0..open.len()).map(node).collect(), FuturesUnordered::new());
        let (lanes, resting) = (BTreeMap::new(), BinaryHeap::new());
        Self { run, plan, ledger, nodes, lanes, calls, resting, hopeful: 0, last_progress: now, start }
    }

    /// Ends when nothing is under way, and blocked items have been tried for `stall` without anything going.
    pub async fn run(mut self, stall: Duration) {
        for at in 0..self.nodes.len() {
            if self.nodes[at].phase == Phase::Waiting && self.nodes[at].blockers == 0 {
                self.enqueue(at);
            }
        }
        while self.run.stop.reason().is_none() {
            let next_retry = self.wake_resting(stall);
            let next_poll = self.dispatch();
            let wake = next_retry.into_iter().chain(next_poll).min();
            if wake.is_none() && self.calls.is_empty() {
                return;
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
                () = sleep_until(wake.unwrap_or_else(Instant::now)), if wake.is_some() => {}
            }
        }
        let deadline = Instant::now() + GRACE;
        while let Ok(Some(answered)) = tokio::time::timeout_at(deadline, self.calls.next()).await {
            self.take(answered);
        }
    }

    fn lane(&mut self, at: usize) -> &mut Lane<'a> {
        self.lanes.entry(&self.plan.entries[at].item.key.kind).or_default()
    }

    fn record(&mut self, at: usize, change: impl FnOnce(&mut Record)) {
        self.ledger.records.get_mut(&self.plan.entries[at].item.key).map(change);
    }

    fn set_phase(&mut self, at: usize, phase: Phase) {
        let node = &mut self.nodes[at];
        let hopeful =
            |phase| usize::from(node.retry == FIRST_RETRY && matches!(phase, Phase::Starting | Phase::Pending));
        self.hopeful = self.hopeful + hopeful(phase) - hopeful(node.phase);
        if std::mem::replace(&mut node.phase, phase) == Phase::Pending && phase != Phase::Pending {
            self.lane(at).pending.remove(&at);
            // Its group was not polled while it was pending, and may be gone by now.
            for edge in self.plan.graph.earlier[at].iter().filter(|edge| edge.link == Link::Recreates) {
                if self.nodes[edge.other].phase == Phase::Pending {
                    self.lane(edge.other).next_poll = Some(Instant::now());
                }
            }
        }
    }

    fn enqueue(&mut self, at: usize) {
        self.set_phase(at, Phase::Starting);
        let batch = self.plan.entries[at].item.batch.as_deref();
        self.lane(at).queued.entry(batch).or_default().push(at);
    }

    /// Queues the blocked items whose pause is over, and returns when the next one's is.
    fn wake_resting(&mut self, stall: Duration) -> Option<Instant> {
        while let Some(&Reverse((due, at))) = self.resting.peek() {
            let current = self.nodes[at].phase == Phase::Resting(due);
            if current && self.hopeful == 0 && due > self.last_progress + stall {
                return None;
            }
            if current && due > Instant::now() {
                return Some(due);
            }
            self.resting.pop();
            if current {
                self.enqueue(at);
            }
        }
        None
    }

    /// Makes every call that is due, and returns when the next poll is.
    fn dispatch(&mut self) -> Option<Instant> {
        let (now, mut due) = (Instant::now(), Vec::new());
        for (kind, lane) in &mut self.lanes {
            while lane.deletes < MOST_CALLS
                && let Some(batch) = lane.next_batch(self.run.cloud.max_batch(kind))
            {
                lane.deletes += 1;
                due.push((Call::Delete, batch));
            }
            if lane.polls == 0 && lane.next_poll.take_if(|at| *at <= now).is_some() {
                // A group cannot be gone before its members are.
                let has_members = |at: usize| {
                    let mut members =
                        self.plan.graph.later[at].iter().filter(|it| it.link == Link::Recreates && !it.cyclic);
                    members.any(|member| self.nodes[member.other].phase == Phase::Pending)
                };
                let watched: Vec<_> = lane.pending.iter().copied().filter(|&at| !has_members(at)).collect();
                lane.polls = watched.len().div_ceil(MOST_POLLED);
                due.extend(watched.chunks(MOST_POLLED).map(|batch| (Call::Poll, batch.to_vec())));
            }
        }
        for (call, batch) in due {
            self.call(call, batch);
        }
        self.lanes.values().filter(|lane| lane.polls == 0).filter_map(|lane| lane.next_poll).min()
    }

    fn call(&mut self, call: Call, batch: Vec<usize>) {
        let (cloud, item) = (self.run.cloud, |at: usize| self.plan.entries[at].item.clone());
        let answers = if call == Call::Poll {
            let watches = batch.iter().map(|&at| Watch { item: item(at), ticket: self.nodes[at].ticket.clone() });
            cloud.poll(watches.collect()).boxed_local()
        } else {
            let (items, now): (Vec<_>, _) = (batch.iter().copied().map(item).collect(), self.start.elapsed());
            (self.run.observe)(Event::Starting(&items));
            for &at in &batch {
                self.record(at, |record| {
                    (record.status, record.started) = (Status::Deleting, record.started.or(Some(now)))
                });
            }
            cloud.delete(items).boxed_local()
        };
        self.calls.push(answers.map(move |answers| (call, batch, answers)).boxed_local());
    }

    fn take(&mut self, (call, mut batch, answers): (Call, Vec<usize>, Answers)) {
        let first = batch[0];
        match answers {
            Ok(answers) => batch.into_iter().zip(answers).for_each(|(at, answer)| self.advance(call, at, answer)),
            // One bad item must not fail its neighbours.
            Err(fault) if batch.len() > 1 && !matches!(fault, Fault::Transient(_)) => {
                for half in [batch.split_off(batch.len() / 2), batch] {
                    if call == Call::Delete {
                        self.lane(first).halves.push(half);
                    } else {
                        self.lane(first).polls += 1;
                        self.call(call, half);
                    }
                }
            }
            Err(fault) => batch.into_iter().for_each(|at| self.advance(call, at, Progress::Failed(fault.clone()))),
        }
        let lane = self.lane(first);
        *if call == Call::Delete { &mut lane.deletes } else { &mut lane.polls } -= 1;
        if call == Call::Poll {
            self.schedule_poll(first);
        }
    }

    /// Goes by the youngest pending item, which is the one that a long pause would cost most.
    fn schedule_poll(&mut self, at: usize) {
        let kind = self.plan.entries[at].item.key.kind.as_str();
        let Some(lane) = self.lanes.get_mut(kind) else { return };
        if let Some(youngest) = lane.pending.iter().map(|&at| self.nodes[at].pending_since).max() {
            let cadence = self.run.cloud.cadence(kind);
            lane.poll_within(youngest.elapsed().mul_f64(cadence.share).clamp(SHORTEST_POLL, cadence.longest));
        }
    }

    fn advance(&mut self, call: Call, at: usize, answer: Progress) {
        let item = &*self.plan.entries[at].item;
        match answer {
            Progress::Gone => {
                self.finish(at, Status::Gone);
                (self.run.observe)(Event::Gone(item));
                self.accept(at);
                self.release(at, |link| link != Link::Recreates);
                // Edges are hints, so any neighbour that was refused gets another try.
                for edge in self.plan.graph.later[at].iter().chain(&self.plan.graph.earlier[at]) {
                    if matches!(self.nodes[edge.other].phase, Phase::Resting(_)) {
                        self.enqueue(edge.other);
                    }
                }
            }
            Progress::Pending(ticket) => {
                (self.nodes[at].ticket, self.nodes[at].silences) = (Some(ticket), 0);
                if call == Call::Delete {
                    self.nodes[at].pending_since = Instant::now();
                    self.set_phase(at, Phase::Pending);
                    self.lane(at).pending.insert(at);
                    self.lane(at).poll_within(SHORTEST_POLL);
                    self.accept(at);
                }
            }
            Progress::Failed(Fault::Transient(_)) if call == Call::Poll && self.nodes[at].silences < MOST_SILENCES => {
                self.nodes[at].silences += 1;
            }
            Progress::Present(_) => self.rest(at, Status::Blocked("it still exists".into())),
            Progress::Blocked(reason) => self.rest(at, Status::Blocked(reason)),
            Progress::Failed(Fault::Transient(reason)) => self.rest(at, Status::Unanswered(reason)),
            Progress::Failed(fault) => {
                (self.run.observe)(Event::Failed(item, &fault));
                self.finish(at, Status::Failed(fault));
            }
        }
    }

    fn finish(&mut self, at: usize, status: Status) {
        self.set_phase(at, Phase::Over);
        self.last_progress = Instant::now();
        let now = self.start.elapsed();
        self.record(at, |record| (record.status, record.ended) = (status, Some(now)));
    }

    fn rest(&mut self, at: usize, status: Status) {
        let due = Instant::now() + self.nodes[at].retry;
        self.set_phase(at, Phase::Resting(due));
        self.nodes[at].retry = (self.nodes[at].retry * 2).min(LONGEST_RETRY);
        self.resting.push(Reverse((due, at)));
        self.record(at, |record| record.status = status);
    }

    fn accept(&mut self, at: usize) {
        if !std::mem::replace(&mut self.nodes[at].accepted, true) {
            self.release(at, |link| link == Link::Recreates);
        }
    }

    fn release(&mut self, at: usize, over: impl Fn(Link) -> bool) {
        let plan = self.plan;
        for edge in plan.graph.later[at].iter().filter(|edge| !edge.cyclic && over(edge.link)) {
            let node = &mut self.nodes[edge.other];
            node.blockers -= 1;
            if node.blockers == 0 && node.phase == Phase::Waiting {
                self.record(edge.other, |record| record.after = Some(plan.entries[at].item.key.clone()));
                self.enqueue(edge.other);
            }
        }
    }
}

impl Lane<'_> {
    fn next_batch(&mut self, most: usize) -> Option<Vec<usize>> {
        self.halves.pop().or_else(|| {
            let mut group = self.queued.first_entry()?;
            let Some(rest) = group.get().len().checked_sub(most.max(1)).filter(|&rest| rest > 0) else {
                return Some(group.remove());
            };
            Some(group.get_mut().split_off(rest))
        })
    }

    fn poll_within(&mut self, pause: Duration) {
        let due = Instant::now() + pause;
        self.next_poll = Some(self.next_poll.map_or(due, |sooner| sooner.min(due)));
    }
}
