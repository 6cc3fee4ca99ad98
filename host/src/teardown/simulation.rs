//! Whole teardowns of seeded random clouds on a virtual clock, with faults, cycles and crashes.

use std::cell::{RefCell, RefMut};
use std::sync::Arc;
use std::time::Duration;

use fastrand::Rng;
use tokio::time::{Instant, sleep, timeout};

use super::journal::Journal;
use super::ledger::Ledger;
use super::{Answers, Cadence, Cloud, Event, Memory, Teardown};
use crate::discovery::Listing;
use crate::item::sample::item;
use crate::item::{Claim, Evidence, Fault, Item, Key, Progress, Watch};
use crate::plan::Policy;
use crate::stop::Stop;

const LATENCY: Duration = Duration::from_millis(150);
const MAX_BATCH: usize = 3;

struct Thing {
    item: Item,
    /// What really keeps it from going, whether or not the plugin knows.
    held_by: Vec<usize>,
    /// The only way to find it.
    via: Option<usize>,
    /// Brings it back unless that group's deletion has begun.
    group: Option<usize>,
    takes: Duration,
    denied: bool,
    gone_at: Option<Instant>,
}

struct World {
    things: Vec<Thing>,
    dice: Rng,
    fault_rate: f64,
    refusals: usize,
}

struct Sky(RefCell<World>);

/// What a random cloud may contain.
#[derive(Clone, Copy, Default)]
struct Weather {
    fault_rate: f64,
    /// Strangers, shared things and denials.
    obstacles: bool,
    /// Missing hints, and false ones that make cycles.
    bad_hints: bool,
}

fn position(key: &Key) -> usize {
    key.id.parse().unwrap()
}

impl Sky {
    fn new(seed: u64, weather: Weather) -> Self {
        let mut dice = Rng::with_seed(seed);
        let count = dice.usize(1..30);
        let keys: Vec<_> = (0..count).map(|at| item(&format!("kind{}/{at}", dice.u8(..4)), |_| {})).collect();
        let mut things: Vec<Thing> = Vec::new();
        for at in 0..count {
            let mut item = (*keys[at]).clone();
            let held_by: Vec<_> = (0..at).filter(|_| dice.f64() < 2.0 / count as f64).collect();
            let known = held_by.iter().filter(|_| !weather.bad_hints || dice.f64() < 0.8);
            item.blocked_by = known.map(|&other| keys[other].key.clone()).collect();
            if weather.bad_hints && dice.f64() < 0.1 {
                // A false edge is safe only where it closes a cycle, so it comes with its twin.
                let other = keys[dice.usize(..count)].key.clone();
                (item.blocks, item.blocked_by) = (vec![other.clone()], [item.blocked_by, vec![other]].concat());
            }
            if weather.obstacles {
                item.claim = [Claim::Foreign, Claim::Shared].get(dice.usize(..25)).copied().unwrap_or(Claim::Owned);
            }
            item.batch = dice.bool().then(|| "other".into());
            let via = (at + 1 < count && dice.f64() < 0.2).then(|| dice.usize(at + 1..count));
            if let Some(referrer) = via {
                item.evidence = vec![Evidence::Via(keys[referrer].key.clone())];
            }
            let group = (at > 0 && dice.f64() < 0.1).then(|| dice.usize(..at));
            if let Some(group) = group {
                things[group].item.recreates.push(item.key.clone());
            }
            let takes = Duration::from_secs(if dice.f64() < 0.3 { dice.u64(5..60) } else { 0 });
            let denied = weather.obstacles && dice.f64() < 0.02;
            things.push(Thing { item, held_by, via, group, takes, denied, gone_at: None });
        }
        Self(RefCell::new(World { things, dice, fault_rate: weather.fault_rate, refusals: 0 }))
    }

    async fn reach(&self) -> RefMut<'_, World> {
        sleep(LATENCY).await;
        self.0.borrow_mut()
    }

    fn left(&self) -> Vec<usize> {
        let world = self.0.borrow();
        (0..world.things.len()).filter(|&at| world.exists(at) && world.things[at].item.claim == Claim::Owned).collect()
    }

    /// The longest chain of waits, counting those that keep evidence.
    fn floor(&self) -> Duration {
        let things = &self.0.borrow().things;
        let mut ends: Vec<Duration> = Vec::new();
        for (at, thing) in things.iter().enumerate() {
            let found = (0..at).filter(|&other| things[other].via == Some(at));
            let accepted = thing.group.map(|group| ends[group] - things[group].takes);
            let start = thing.held_by.iter().copied().chain(found).map(|other| ends[other]).chain(accepted).max();
            ends.push(start.unwrap_or_default() + LATENCY + thing.takes);
        }
        ends.into_iter().max().unwrap()
    }
}

impl World {
    fn exists(&self, at: usize) -> bool {
        self.things[at].gone_at.is_none_or(|end| end > Instant::now())
    }

    fn listed(&self, at: usize) -> bool {
        self.exists(at) && self.things[at].via.is_none_or(|referrer| self.listed(referrer))
    }

    fn falters(&mut self) -> Result<(), Fault> {
        if self.dice.f64() < self.fault_rate { Err(Fault::Transient("no answer".into())) } else { Ok(()) }
    }

    fn state(&self, at: usize) -> Progress {
        match self.things[at].gone_at {
            None => Progress::Blocked("it is there".into()),
            Some(_) if self.exists(at) => Progress::Pending(String::new()),
            Some(_) => Progress::Gone,
        }
    }

    fn delete(&mut self, at: usize) -> Progress {
        let thing = &self.things[at];
        assert_eq!(thing.item.claim, Claim::Owned, "{} is not in the plan", thing.item.key);
        if thing.group.is_some_and(|group| self.things[group].gone_at.is_none()) {
            // It is replaced at once, under the same name.
            return Progress::Gone;
        }
        if thing.held_by.iter().any(|&other| self.exists(other)) {
            self.refusals += 1;
        } else if thing.gone_at.is_none() {
            self.things[at].gone_at = Some(Instant::now() + thing.takes);
        }
        self.state(at)
    }
}

impl Cloud for Sky {
    fn max_batch(&self, _: &str) -> usize {
        MAX_BATCH
    }

    fn cadence(&self, _: &str) -> Cadence {
        Cadence { share: 0.1, longest: Duration::from_secs(1) }
    }

    async fn list(&self) -> Listing {
        let world = self.reach().await;
        let listed = (0..world.things.len()).filter(|&at| world.listed(at));
        Listing { items: listed.map(|at| Arc::new(world.things[at].item.clone())).collect(), gaps: Vec::new() }
    }

    async fn delete(&self, items: Vec<Arc<Item>>) -> Answers {
        assert!(items.len() <= MAX_BATCH);
        assert!(items.iter().all(|item| (&item.key.kind, &item.batch) == (&items[0].key.kind, &items[0].batch)));
        let mut world = self.reach().await;
        world.falters()?;
        if items.iter().any(|item| world.things[position(&item.key)].denied) {
            return Err(Fault::Denied("one of the batch".into()));
        }
        let answers = items.iter().map(|item| world.delete(position(&item.key))).collect();
        world.falters().map(|()| answers)
    }

    async fn poll(&self, watches: Vec<Watch>) -> Answers {
        let mut world = self.reach().await;
        if watches[0].ticket.is_some() {
            world.falters()?;
        }
        Ok(watches.iter().map(|watch| world.state(position(&watch.item.key))).collect())
    }
}

async fn tear_down(sky: &Sky, journal: Option<&Journal>, stop: &Stop) -> Ledger {
    let (policy, mut memory) = (Policy::default(), Memory::default());
    journal.iter().for_each(|journal| journal.recall(&mut memory).unwrap());
    let (plan, mut ledger) = super::survey(sky, sky.list().await, &policy, &memory).await.unwrap();
    let observe = |event: Event| journal.iter().for_each(|journal| journal.observe(&event));
    let teardown = Teardown { cloud: sky, policy: &policy, stop, observe: &observe };
    timeout(Duration::from_secs(3600), teardown.run(plan, &mut ledger)).await.expect("it never ended");
    ledger
}

#[tokio::test(start_paused = true)]
async fn with_true_hints_it_keeps_to_the_floor_and_is_never_refused() {
    for seed in 0..500 {
        let sky = Sky::new(seed, Weather::default());
        let ledger = tear_down(&sky, None, &Stop::default()).await;
        assert!(ledger.is_done() && sky.left().is_empty(), "seed {seed}");
        assert_eq!(sky.0.borrow().refusals, 0, "seed {seed}");
        // A slow group is not polled until its members are gone, and here, unlike in a cloud, it may go before them.
        if sky.0.borrow().things.iter().any(|thing| !thing.item.recreates.is_empty() && !thing.takes.is_zero()) {
            continue;
        }
        let (took, floor) = (ledger.elapsed.unwrap(), sky.floor());
        assert!(took <= floor.mul_f64(1.15) + 3 * LATENCY, "seed {seed}: {took:?} against {floor:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_crash_with_no_journal_loses_nothing() {
    for seed in 0..700 {
        let sky = Sky::new(seed, Weather { fault_rate: 0.1, ..Weather::default() });
        let _ =
            timeout(Duration::from_millis(Rng::with_seed(seed).u64(..60_000)), tear_down(&sky, None, &Stop::default()))
                .await;
        assert!(tear_down(&sky, None, &Stop::default()).await.is_done(), "seed {seed}");
        assert_eq!(sky.left(), [0; 0], "seed {seed}");
    }
}

#[tokio::test(start_paused = true)]
async fn with_a_journal_it_survives_crashes_faults_and_bad_hints() {
    let folder = tempfile::tempdir().unwrap();
    for seed in 0..1000 {
        let sky = Sky::new(seed, Weather { fault_rate: 0.1, bad_hints: true, obstacles: false });
        let journal =
            || Journal::new(folder.path(), &[&seed.to_string()], (0..4).map(|n| format!("kind{n}")).collect());
        let mut dice = Rng::with_seed(seed);
        for _ in 0..dice.u8(..3) {
            let _ =
                timeout(Duration::from_millis(dice.u64(..40_000)), tear_down(&sky, Some(&journal()), &Stop::default()))
                    .await;
        }
        assert!(tear_down(&sky, Some(&journal()), &Stop::default()).await.is_done(), "seed {seed}");
        assert_eq!(sky.left(), [0; 0], "seed {seed}");
    }
}

#[tokio::test(start_paused = true)]
async fn among_obstacles_success_means_all_gone_and_free_branches_finish() {
    let mut stuck = 0;
    for seed in 0..1500 {
        let bad_hints = seed % 2 == 0;
        let sky = Sky::new(seed, Weather { fault_rate: 0.05, obstacles: true, bad_hints });
        let (done, left) = (tear_down(&sky, None, &Stop::default()).await.is_done(), sky.left());
        assert_eq!(done, left.is_empty(), "seed {seed}");
        stuck += usize::from(!done);
        let world = sky.0.borrow();
        for at in left.into_iter().filter(|_| !bad_hints) {
            let thing = &world.things[at];
            let leads_to = |mut other: usize| {
                std::iter::from_fn(|| world.things[other].via.inspect(|&up| other = up)).any(|up| up == at)
            };
            let mut before = thing.held_by.iter().copied().chain(thing.group).chain((0..at).filter(|&it| leads_to(it)));
            assert!(thing.denied || before.any(|other| world.exists(other)), "seed {seed}: nothing holds {at}");
        }
    }
    assert!((200..1300).contains(&stuck), "{stuck} stuck runs test only one side");
}

#[tokio::test(start_paused = true)]
async fn a_stop_starts_nothing_new_and_says_what_is_left() {
    for seed in 0..200 {
        let (sky, stop, when) = (Sky::new(seed, Weather::default()), Stop::default(), Duration::from_millis(2075));
        let interrupt = async {
            sleep(when).await;
            stop.fire("interrupted".into());
        };
        let (ledger, ()) = tokio::join!(tear_down(&sky, None, &stop), interrupt);
        assert!(ledger.records.values().all(|record| record.started.is_none_or(|start| start <= when)), "seed {seed}");
        for at in sky.left() {
            assert!(!ledger.is_done() && ledger.records[&sky.0.borrow().things[at].item.key].remains(), "seed {seed}");
        }
    }
}
