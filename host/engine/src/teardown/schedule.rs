//! Which item may do what next. Each starts the moment its last blocker is gone and it has been seen afresh.
//!
//! A blocker that goes within its call is overlapped by the look. One that takes time is followed by it, since a look
//! with every poll would cost more calls than the polls themselves.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap};
use std::rc::Rc;
use std::time::Duration;

use tokio::time::Instant;

use super::lane::{Cadence, Group, Lane};
use super::node::{Look, Node, Phase, Tally};
use crate::item::{Claim, Item, Key};
use crate::plan::Plan;
use crate::plan::graph::{Link, firm};

/// A read this much older than a blocker's call is as good as one made with it.
const SAME_MOMENT: Duration = Duration::from_millis(500);
/// No write rests on a read that was older than this when the item became free to go.
const STALE: Duration = Duration::from_secs(3);
/// The pause after a refusal doubles up to this, and then grows by a tenth each time. So the end of a long wait is
/// noticed within about a tenth of it.
const BRISK_RETRY: Duration = Duration::from_secs(4);
const LONGEST_RETRY: Duration = Duration::from_secs(30);

pub struct Schedule {
    pub plan: Rc<Plan>,
    /// In the order of the plan's entries.
    pub nodes: Vec<Node>,
    pub lanes: BTreeMap<String, Lane>,
    pub tally: Tally,
    looking: BTreeSet<usize>,
    resting: BinaryHeap<Reverse<(Instant, usize)>>,
    /// Whether something has happened that makes a poll more urgent.
    polls_outdated: bool,
    /// Whether the cloud can change behind the run's back.
    live: bool,
}

fn ago(moment: Instant, span: Duration) -> Instant {
    moment.checked_sub(span).unwrap_or(moment)
}

impl Schedule {
    /// With nothing to do until it has adopted a plan.
    pub fn new(plan: Rc<Plan>, live: bool) -> Self {
        Self {
            nodes: vec![Node::new(plan.made); plan.entries.len()],
            plan,
            lanes: BTreeMap::new(),
            tally: Tally::default(),
            looking: BTreeSet::new(),
            resting: BinaryHeap::new(),
            polls_outdated: false,
            live,
        }
    }

    pub fn item(&self, at: usize) -> &Item {
        &self.plan.entries[at].item
    }

    pub fn node(&self, key: &Key) -> Option<&Node> {
        self.plan.graph.position(key).map(|at| &self.nodes[at])
    }

    pub fn lane(&mut self, at: usize) -> &mut Lane {
        self.lanes.entry(self.plan.entries[at].item.key.kind.clone()).or_default()
    }

    /// Goes on under a new plan, whose listing began at `seen`. What is under way stays so.
    pub fn adopt(&mut self, plan: Rc<Plan>, seen: Instant, is_open: impl Fn(&Key) -> bool) {
        let carry_over = |item: &Item| {
            let mut node = self.node(&item.key).cloned().unwrap_or_else(|| Node::new(seen));
            let open = is_open(&item.key);
            node.barred = !open;
            node.phase = match node.phase {
                Phase::Calling | Phase::Pending => node.phase,
                _ if !open => Phase::Over,
                Phase::Resting(_) => node.phase,
                Phase::Over => {
                    node = Node { phase: Phase::Waiting, refused: node.refused, ..Node::new(seen) };
                    node.phase
                }
                _ => Phase::Waiting,
            };
            // A listing that lags behind a look has not settled what the look found.
            let lags = node.other_tags.take().is_some_and(|tags| !item.has_tags(&tags));
            // However long the listing took, it is the freshest word on an item that no look can settle.
            let is_settled = node.look == Look::ByListing && seen >= node.needs && !lags;
            (node.seen, node.look) = (if is_settled { Instant::now() } else { node.seen.max(seen) }, Look::None);
            if lags {
                node.needs = Instant::now();
            }
            node
        };
        let nodes = plan.items().map(carry_over).collect();
        (self.nodes, self.plan) = (nodes, plan.clone());
        (self.tally, self.looking, self.resting) = Default::default();
        for lane in self.lanes.values_mut() {
            (lane.queued, lane.to_look, lane.watched) = Default::default();
        }

        for at in 0..self.nodes.len() {
            let waits = firm(&plan.graph.earlier[at]).map(|edge| (edge.link, &self.nodes[edge.other]));
            let waits =
                waits.filter(|(link, it)| it.phase != Phase::Over && !(*link == Link::Recreates && it.accepted));
            let (blockers, unstarted) =
                waits.fold((0, 0), |(all, idle), (_, it)| (all + 1, idle + usize::from(!it.begun)));
            let node = &mut self.nodes[at];
            (node.blockers, node.unstarted) = (blockers, unstarted);
            if blockers > 0 && matches!(node.phase, Phase::Resting(_)) {
                node.phase = Phase::Waiting;
            }
            self.tally.add(node);
        }
        for at in 0..self.nodes.len() {
            match self.nodes[at].phase {
                Phase::Waiting if self.nodes[at].blockers == 0 => self.make_ready(at),
                Phase::Resting(due) => self.resting.push(Reverse((due, at))),
                Phase::Pending => self.watch(at),
                _ => {}
            }
        }
        self.polls_outdated = true;
    }

    fn change(&mut self, at: usize, change: impl FnOnce(&mut Node)) {
        let was_waiting = self.tally.waiting > 0;
        self.tally.remove(&self.nodes[at]);
        change(&mut self.nodes[at]);
        self.tally.add(&self.nodes[at]);
        self.polls_outdated |= was_waiting && self.tally.waiting == 0;
    }

    pub fn set_phase(&mut self, at: usize, phase: Phase) {
        let before = self.nodes[at].phase;
        self.change(at, |node| node.phase = phase);
        if matches!(before, Phase::Pending | Phase::Waiting) {
            self.lane(at).watched.remove(&at);
            // Its group was not polled while it was pending, and may be gone by now.
            self.polls_outdated |= before == Phase::Pending && !self.plan.graph.earlier[at].is_empty();
        }
    }

    /// For an item that waits for nothing any more.
    fn make_ready(&mut self, at: usize) {
        // That one can only go with its taker.
        if self.item(at).claim == Claim::Unsupported {
            return;
        }
        let needs = self.nodes[at].needs.max(ago(Instant::now(), STALE));
        self.nodes[at].needs = needs;
        self.set_phase(at, Phase::Looking);
        self.looking.insert(at);
    }

    /// The item and all that it takes along, as far as they have not been seen since `moment`.
    fn unseen(&self, at: usize, moment: Instant) -> Vec<usize> {
        let mut touched = self.plan.graph.all_members(at);
        touched.push(at);
        touched.retain(|&other| {
            let node = &self.nodes[other];
            let can_change =
                self.live || node.begun && node.phase != Phase::Looking || other == at && self.was_carried(at);
            let is_open = node.phase != Phase::Over && !node.is_under_way();
            can_change && is_open && self.item(other).claim != Claim::Unsupported && node.seen < moment.max(node.needs)
        });
        touched
    }

    /// Whether only a taker's deletion has been asked for.
    pub fn was_carried(&self, at: usize) -> bool {
        let node = &self.nodes[at];
        node.begun && !node.refused && !node.is_under_way()
    }

    fn look_at(&mut self, items: Vec<usize>) {
        for at in items {
            if self.nodes[at].look == Look::None {
                self.nodes[at].look = Look::ById;
                self.lane(at).to_look.push(at);
            }
        }
    }

    /// Queues the items that are free to go, or the looks that they need first. Returns when a blocked one is due.
    pub fn advance(&mut self) -> Option<Instant> {
        let mut next_retry = None;
        while let Some(&Reverse((due, at))) = self.resting.peek() {
            let is_current = self.nodes[at].phase == Phase::Resting(due);
            if is_current && due > Instant::now() {
                next_retry = Some(due);
                break;
            }
            self.resting.pop();
            if is_current {
                self.make_ready(at);
            }
        }
        for at in std::mem::take(&mut self.looking) {
            if self.nodes[at].phase != Phase::Looking {
                continue;
            }
            let unseen = self.unseen(at, self.nodes[at].needs);
            if unseen.is_empty() {
                self.enqueue(at);
            } else {
                self.looking.insert(at);
                self.look_at(unseen);
            }
        }
        next_retry
    }

    pub fn enqueue(&mut self, at: usize) {
        self.set_phase(at, Phase::Queued);
        let item = self.item(at);
        let group = Group { half: self.nodes[at].half, batch: item.batch.clone(), lifts: item.protection.is_some() };
        self.lane(at).queued.entry(group).or_default().push(at);
    }

    /// Notes that the item's deletion has been asked for, or that it needs none.
    pub fn begin(&mut self, at: usize) {
        if self.nodes[at].begun {
            return;
        }
        self.change(at, |node| node.begun = true);
        let (plan, accepted) = (self.plan.clone(), self.nodes[at].accepted);
        for edge in firm(&plan.graph.later[at]).filter(|edge| !(edge.link == Link::Recreates && accepted)) {
            self.nodes[edge.other].unstarted -= 1;
            self.polls_outdated |= self.nodes[edge.other].unstarted == 0;
        }
    }

    /// Looks at what will be free to go if these items turn out gone at once.
    pub fn look_past(&mut self, items: &[usize]) {
        let (plan, moment) = (self.plan.clone(), ago(Instant::now(), SAME_MOMENT));
        let next =
            items.iter().flat_map(|&at| firm(&plan.graph.later[at])).filter(|edge| edge.link != Link::TakesAlong);
        for at in BTreeSet::from_iter(next.map(|edge| edge.other)) {
            let node = &self.nodes[at];
            let is_next = node.phase == Phase::Waiting && !node.begun && node.unstarted == 0;
            let mut blockers = firm(&plan.graph.earlier[at]).filter(|edge| edge.link != Link::Recreates);
            if is_next && !blockers.any(|edge| self.nodes[edge.other].phase == Phase::Pending) {
                self.look_at(self.unseen(at, moment));
            }
        }
    }

    /// Polls a pending item, and those of its members that something else waits for.
    pub fn watch(&mut self, at: usize) {
        let plan = self.plan.clone();
        let carried: BTreeSet<usize> = plan.graph.carried_by(at).into_iter().collect();
        let waits_for_taker: BTreeSet<usize> = if carried.is_empty() {
            BTreeSet::new()
        } else {
            firm(&plan.graph.later[at]).filter(|edge| edge.link != Link::Recreates).map(|edge| edge.other).collect()
        };
        let now = Instant::now();
        for &member in &carried {
            let is_awaited = firm(&plan.graph.later[member]).any(|edge| {
                let goes_anyway = carried.contains(&edge.other) || waits_for_taker.contains(&edge.other);
                self.nodes[edge.other].phase == Phase::Waiting && !goes_anyway
            });
            if is_awaited && self.nodes[member].phase == Phase::Waiting && self.item(member).claim != Claim::Unsupported
            {
                self.nodes[member].pending_since = self.nodes[at].pending_since.min(now);
                self.lane(member).watched.insert(member);
                self.polls_outdated = true;
            }
        }
        self.lane(at).watched.insert(at);
    }

    /// Whether a poll could bring news of it.
    pub fn is_worth_polling(&self, at: usize) -> bool {
        let (graph, is_pending) = (&self.plan.graph, |other: usize| self.nodes[other].phase == Phase::Pending);
        if !is_pending(at) {
            return graph.carriers_of(at).into_iter().any(is_pending);
        }
        // A group cannot be gone before its members are.
        let is_member = |other: usize| graph.takers[other].contains(&at);
        let mut recreated = firm(&graph.later[at]).filter(|edge| edge.link == Link::Recreates);
        !recreated.any(|edge| is_pending(edge.other) && is_member(edge.other))
    }

    /// Whether the end of its wait would let anything start, or end the run.
    fn is_urgent(&self, at: usize) -> bool {
        let mut next = firm(&self.plan.graph.later[at]).map(|edge| &self.nodes[edge.other]);
        self.tally.waiting == 0 || next.any(|node| node.phase == Phase::Waiting && node.unstarted == 0)
    }

    pub fn polls_have_changed(&mut self) {
        self.polls_outdated = true;
    }

    /// Sets each kind's next poll by the item that a long pause would cost most.
    pub fn time_polls(&mut self, cadence: impl Fn(&str) -> Cadence) {
        if !std::mem::take(&mut self.polls_outdated) {
            return;
        }
        let next_poll = |(kind, lane): (&String, &Lane)| {
            let cadence = cadence(kind);
            let due = |&at: &usize| {
                let since = self.nodes[at].pending_since;
                let last = lane.last_poll.map_or(since, |poll| poll.max(since));
                last + cadence.pause(last - since, self.is_urgent(at))
            };
            lane.watched.iter().filter(|&&at| self.is_worth_polling(at)).map(due).min()
        };
        let times: Vec<_> = self.lanes.iter().map(next_poll).collect();
        self.lanes.values_mut().zip(times).for_each(|(lane, time)| lane.next_poll = time);
    }

    /// Lets what the item re-creates go. Returns the items that this frees.
    pub fn accept(&mut self, at: usize, asked: Instant) -> Vec<usize> {
        self.begin(at);
        if std::mem::replace(&mut self.nodes[at].accepted, true) {
            return Vec::new();
        }
        self.release(at, |link| link == Link::Recreates, ago(asked, SAME_MOMENT))
    }

    /// For an item that is gone, as a call made at `asked` found. Returns the items that this frees.
    pub fn finish(&mut self, at: usize, asked: Instant) -> Vec<usize> {
        let (plan, took_time) = (self.plan.clone(), self.nodes[at].phase == Phase::Pending);
        let was_asked_for = self.nodes[at].is_under_way();
        self.set_phase(at, Phase::Over);
        if was_asked_for {
            // Only a look from now on can tell which of them outlived it.
            let carried = plan.graph.carried_by(at);
            carried.iter().for_each(|&member| self.nodes[member].needs = Instant::now());
            let unseen = carried.into_iter().filter(|&member| {
                self.nodes[member].phase == Phase::Waiting && self.item(member).claim != Claim::Unsupported
            });
            self.look_at(unseen.collect());
        }
        let mut freed = self.accept(at, asked);
        let needs = if took_time { asked } else { ago(asked, SAME_MOMENT) };
        freed.extend(self.release(at, |link| link != Link::Recreates, needs));
        // Edges are hints, so any neighbour that was refused gets another try.
        for edge in plan.graph.later[at].iter().chain(&plan.graph.earlier[at]) {
            if matches!(self.nodes[edge.other].phase, Phase::Resting(_)) {
                self.make_ready(edge.other);
            }
        }
        freed
    }

    fn release(&mut self, at: usize, over: impl Fn(Link) -> bool, needs: Instant) -> Vec<usize> {
        let (plan, mut freed) = (self.plan.clone(), Vec::new());
        for edge in firm(&plan.graph.later[at]).filter(|edge| over(edge.link)) {
            let node = &mut self.nodes[edge.other];
            node.blockers -= 1;
            node.needs = node.needs.max(needs);
            if node.blockers == 0 && node.phase == Phase::Waiting {
                freed.push(edge.other);
                self.make_ready(edge.other);
            }
        }
        freed
    }

    /// Tries a refused item again later. Returns whether this was its first refusal.
    pub fn rest(&mut self, at: usize) -> bool {
        let (pause, is_first) = (self.nodes[at].retry, !self.nodes[at].refused);
        let due = Instant::now() + pause;
        let next = (pause * 2).min(BRISK_RETRY).max(pause.mul_f64(1.1)).min(LONGEST_RETRY);
        // A listing may have found it a new blocker meanwhile.
        self.set_phase(at, if self.nodes[at].blockers > 0 { Phase::Waiting } else { Phase::Resting(due) });
        self.change(at, |node| (node.refused, node.retry, node.ticket) = (true, next, None));
        self.resting.push(Reverse((due, at)));
        // A look that is made during the pause costs the next try no time.
        if pause < STALE {
            self.look_at(self.unseen(at, ago(due, STALE)));
        }
        is_first
    }
}
