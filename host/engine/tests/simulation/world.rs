//! A seeded random cloud that changes while it is being deleted, and remembers all that was done to it.

use std::cell::{RefCell, RefMut};
use std::sync::Arc;
use std::time::Duration;

use fastrand::Rng;
use khost_engine::item::sample::{item, tag, tie};
use khost_engine::item::{Claim, Fault, Item, Key, Progress, Watch};
use khost_engine::listing::{Gap, Listing};
use khost_engine::teardown::{Answers, Cadence, Cloud};
use tokio::time::{Instant, sleep};

pub const LATENCY: Duration = Duration::from_millis(150);
pub const KINDS: u8 = 4;
/// The wall clock when a world begins, and a day before.
pub const NOW: u64 = 1_800_000_000;
const LONG_AGO: u64 = NOW - 86_400;
const MAX_BATCH: usize = 3;

/// What a random cloud may contain.
#[derive(Clone, Copy, Default)]
pub struct Weather {
    pub fault_rate: f64,
    /// Strangers, shared things and denials.
    pub obstacles: bool,
    /// Missing hints, and false ones that make cycles.
    pub bad_hints: bool,
    /// Things that end with another.
    pub members: bool,
    /// For this long, every other read shows what is gone.
    pub lag: Duration,
    pub listing_fault_rate: f64,
    /// Things are tagged as shared, or to be kept, during the run.
    pub retagging: bool,
    /// Things of the cluster appear during the run.
    pub newcomers: bool,
    /// Another cluster takes the name during the run.
    pub successor: bool,
}

pub struct Thing {
    pub item: Item,
    /// What really keeps it from going, whether or not the plugin knows.
    pub held_by: Vec<usize>,
    /// The only way to find it.
    pub via: Option<usize>,
    /// Brings it back unless that group's deletion has begun.
    pub group: Option<usize>,
    /// It ends with that one.
    pub taker: Option<usize>,
    pub takes: Duration,
    pub denied: bool,
    /// Whether its own deletion was ever asked for.
    pub asked: bool,
    /// People took its proof away, so no listing shows it.
    pub unmarked: bool,
    pub born: Instant,
    /// When someone changes its tags, and the claim that it has from then on.
    pub retag: Option<(Instant, Claim)>,
    /// When a listing first showed it with those tags.
    pub retag_listed: Option<Instant>,
    /// When the write that ends it arrived.
    pub doomed_at: Option<Instant>,
    pub gone_at: Option<Instant>,
}

pub struct World {
    pub things: Vec<Thing>,
    pub start: Instant,
    pub refusals: usize,
    /// Writes to things that were gone already.
    pub repeats: usize,
    pub listings: usize,
    /// The kind that cannot be listed.
    pub denied_kind: Option<String>,
    pub weather: Weather,
    dice: Rng,
}

pub struct Sky(pub RefCell<World>);

pub fn position(key: &Key) -> usize {
    key.id.parse().unwrap()
}

impl Sky {
    pub fn new(seed: u64, weather: Weather) -> Self {
        let (dice, start) = (Rng::with_seed(seed), Instant::now());
        let mut world =
            World { things: Vec::new(), start, refusals: 0, repeats: 0, listings: 0, denied_kind: None, weather, dice };
        world.populate();
        Self(RefCell::new(world))
    }

    async fn reach(&self) -> RefMut<'_, World> {
        sleep(LATENCY).await;
        self.0.borrow_mut()
    }

    /// What is the cluster's, and still there.
    pub fn left(&self) -> Vec<usize> {
        let world = self.0.borrow();
        (0..world.things.len()).filter(|&at| world.exists(at) && world.current(at).claim == Claim::Owned).collect()
    }

    /// The longest chain of waits, counting those that keep evidence.
    pub fn floor(&self) -> Duration {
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
    fn chance(&mut self, of: f64) -> bool {
        self.dice.f64() < of
    }

    fn later(&mut self) -> Instant {
        self.start + Duration::from_millis(self.dice.u64(..60_000))
    }

    pub fn add(&mut self) -> usize {
        let at = self.things.len();
        let mut item = Arc::unwrap_or_clone(item(&format!("kind{}/{at}", self.dice.u8(..KINDS)), |_| {}));
        item.batch = self.dice.bool().then(|| "other".into());
        item.created = (at == 0 || self.dice.bool()).then_some(LONG_AGO);
        let takes = Duration::from_secs(if self.chance(0.3) { self.dice.u64(5..60) } else { 0 });
        self.things.push(Thing {
            item,
            held_by: Vec::new(),
            via: None,
            group: None,
            taker: None,
            takes,
            denied: false,
            asked: false,
            unmarked: false,
            born: self.start,
            retag: None,
            retag_listed: None,
            doomed_at: None,
            gone_at: None,
        });
        at
    }

    fn key(&self, at: usize) -> Key {
        self.things[at].item.key.clone()
    }

    fn populate(&mut self) {
        let (count, weather) = (self.dice.usize(1..30), self.weather);
        (0..count).for_each(|_| _ = self.add());
        (0..count).for_each(|at| self.connect(at, count));
        for at in 0..count {
            if weather.members && self.chance(0.2) {
                // A member is often a taker too, as a stack's instance is of its disk.
                let (mut taker, depth) = (at, self.dice.u8(1..3));
                (0..depth).for_each(|_| taker = self.add_member(taker, count));
            }
        }
        for at in 0..self.things.len() {
            if weather.obstacles {
                let claims = [Claim::Foreign, Claim::Shared, Claim::Doubtful];
                self.things[at].item.claim = claims.get(self.dice.usize(..40)).copied().unwrap_or(Claim::Owned);
                self.things[at].denied = self.chance(0.02);
            }
            if weather.retagging && self.chance(0.08) {
                let claim = if self.dice.bool() { Claim::Shared } else { self.things[at].item.claim };
                self.things[at].retag = Some((self.later(), claim));
            }
        }
        for _ in 0..if weather.newcomers { self.dice.u8(1..4) } else { 0 } {
            let (orphan, held) = (self.add(), self.dice.usize(..count));
            (self.things[orphan].born, self.things[orphan].item.created) = (self.later(), None);
            self.things[orphan].item.blocks = vec![self.key(held)];
            self.things[held].held_by.push(orphan);
        }
        let born = self.later();
        for part in 0..if weather.successor { self.dice.u8(1..5) } else { 0 } {
            let at = self.add();
            // Its first parts have no date.
            self.things[at].born = born + Duration::from_secs(part.into());
            self.things[at].item.created = (part > 1).then_some(NOW + 1);
            self.things[at].item.name = "successor".into();
        }
    }

    fn connect(&mut self, at: usize, count: usize) {
        let bad_hints = self.weather.bad_hints;
        let held_by: Vec<_> = (0..at).filter(|_| self.chance(2.0 / count as f64)).collect();
        let known: Vec<_> = held_by.iter().copied().filter(|_| !bad_hints || self.chance(0.8)).collect();
        self.things[at].item.blocked_by = known.into_iter().map(|other| self.key(other)).collect();
        self.things[at].held_by = held_by;
        if bad_hints && self.chance(0.1) {
            // A false edge is safe only where it closes a cycle, so it comes with its twin.
            let other = self.dice.usize(..count);
            let (other, item) = (self.key(other), &mut self.things[at].item);
            item.blocks.push(other.clone());
            item.blocked_by.push(other);
        }
        if at + 1 < count && self.chance(0.2) {
            let referrer = self.dice.usize(at + 1..count);
            (self.things[at].via, self.things[at].item.evidence) = (Some(referrer), vec![tie(self.key(referrer))]);
        }
        if at > 0 && self.chance(0.1) {
            let (group, key) = (self.dice.usize(..at), self.key(at));
            self.things[at].group = Some(group);
            self.things[group].item.recreates.push(key);
        }
    }

    fn add_member(&mut self, taker: usize, count: usize) -> usize {
        let member = self.add();
        let (key, root) = (self.key(member), self.takers(taker).last().unwrap_or(taker));
        self.things[member].taker = Some(taker);
        self.things[taker].item.takes_along.push(key.clone());
        if root + 1 < count && self.dice.bool() {
            let held = self.dice.usize(root + 1..count);
            self.things[held].held_by.push(member);
            self.things[held].item.blocked_by.push(key);
        }
        member
    }

    /// All that it would end with, nearest first.
    pub fn takers(&self, at: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.things[at].taker, |&taker| self.things[taker].taker)
    }

    pub fn exists(&self, at: usize) -> bool {
        self.existed(at, Instant::now())
    }

    fn existed(&self, at: usize, when: Instant) -> bool {
        self.things[at].born <= Instant::now() && self.things[at].gone_at.is_none_or(|end| end > when)
    }

    /// As a plugin would report it now.
    pub fn current(&self, at: usize) -> Item {
        let mut item = self.things[at].item.clone();
        if let Some((_, claim)) = self.things[at].retag.filter(|(when, _)| *when <= Instant::now()) {
            item.tags.push(if claim == Claim::Shared { tag("cluster", "shared") } else { tag("khost-keep", "") });
            item.claim = claim;
        }
        item
    }

    /// The moment that a read shows.
    fn read_time(&mut self) -> Instant {
        let lag = if self.dice.bool() { self.weather.lag } else { Duration::ZERO };
        Instant::now().checked_sub(lag).unwrap_or(self.start)
    }

    fn is_listed(&self, at: usize, when: Instant) -> bool {
        self.existed(at, when)
            && !self.things[at].unmarked
            && self.things[at].via.is_none_or(|referrer| self.is_listed(referrer, when))
    }

    fn falters(&mut self, rate: f64) -> Result<(), Fault> {
        if self.chance(rate) { Err(Fault::Transient("no answer".into())) } else { Ok(()) }
    }

    fn state(&self, at: usize, when: Instant) -> Progress {
        match self.things[at].doomed_at {
            _ if !self.existed(at, when) => Progress::Gone,
            Some(doomed) if doomed <= when => Progress::Pending(String::new()),
            _ => Progress::Present(self.current(at).tags),
        }
    }

    fn delete(&mut self, at: usize) -> Progress {
        let (thing, now) = (&self.things[at], Instant::now());
        assert_eq!(thing.item.claim, Claim::Owned, "{} is not in the plan", thing.item.key);
        if thing.group.is_some_and(|group| self.things[group].gone_at.is_none()) {
            // It is replaced at once, under the same name.
            return Progress::Gone;
        }
        if thing.doomed_at.is_some() {
            self.repeats += usize::from(!self.exists(at));
        } else if thing.held_by.iter().any(|&other| self.exists(other)) {
            self.refusals += 1;
            return Progress::Blocked("it is in use".into());
        } else {
            let end = now + thing.takes;
            let ending = (0..self.things.len()).filter(|&other| other == at || self.takers(other).any(|it| it == at));
            for other in Vec::from_iter(ending) {
                let thing = &mut self.things[other];
                (thing.doomed_at, thing.gone_at) = (thing.doomed_at.or(Some(now)), thing.gone_at.or(Some(end)));
            }
        }
        self.state(at, now)
    }
}

impl Cloud for Sky {
    fn max_batch(&self, _: &str) -> usize {
        MAX_BATCH
    }

    fn cadence(&self, _: &str) -> Cadence {
        Cadence {
            share: 0.1,
            shortest: Duration::from_millis(200),
            longest: Duration::from_secs(1),
            always_pending: false,
        }
    }

    fn is_live(&self) -> bool {
        true
    }

    async fn list(&self, _: Vec<Arc<Item>>) -> Listing {
        let (mut world, mut listing) = (self.reach().await, Listing::default());
        world.listings += 1;
        for kind in (0..KINDS).map(|number| format!("kind{number}")) {
            let (rate, when) = (world.weather.listing_fault_rate, world.read_time());
            let denial = (world.denied_kind.as_ref() == Some(&kind)).then(|| Fault::Denied("no".into()));
            if let Some(fault) = denial.or(world.falters(rate).err()) {
                listing.gaps.push(Gap { kinds: vec![kind], fault, tolerated: false });
                continue;
            }
            for at in 0..world.things.len() {
                if world.things[at].item.key.kind == kind && world.is_listed(at, when) {
                    listing.items.push(Arc::new(world.current(at)));
                    let thing = &mut world.things[at];
                    if thing.retag.is_some_and(|(when, _)| when <= Instant::now()) {
                        thing.retag_listed.get_or_insert_with(Instant::now);
                    }
                }
            }
        }
        listing
    }

    async fn delete(&self, items: Vec<Arc<Item>>) -> Answers {
        assert!(items.len() <= MAX_BATCH);
        assert!(items.iter().all(|item| (&item.key.kind, &item.batch) == (&items[0].key.kind, &items[0].batch)));
        let mut world = self.reach().await;
        let rate = world.weather.fault_rate;
        world.falters(rate)?;
        items.iter().for_each(|item| world.things[position(&item.key)].asked = true);
        if items.iter().any(|item| world.things[position(&item.key)].denied) {
            return Err(Fault::Denied("one of the batch".into()));
        }
        let answers = items.iter().map(|item| world.delete(position(&item.key))).collect();
        world.falters(rate).map(|()| answers)
    }

    async fn poll(&self, watches: Vec<Watch>) -> Answers {
        let mut world = self.reach().await;
        let (rate, when) = (world.weather.fault_rate, world.read_time());
        if watches[0].ticket.is_some() {
            world.falters(rate)?;
        }
        let answer = |Watch { item, .. }: &Watch| {
            let at = position(&item.key);
            if item.was_replaced_by(&world.things[at].item) { Progress::Gone } else { world.state(at, when) }
        };
        Ok(watches.iter().map(answer).collect())
    }
}
