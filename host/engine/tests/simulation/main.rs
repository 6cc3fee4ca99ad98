//! Whole teardowns of seeded random clouds on a virtual clock.
//!
//! `KHOST_SEEDS=10000 cargo test -p khost-engine --test simulation` runs more seeds than the default, and
//! `KHOST_SEEDS=42..43` only those.

mod invariants;
mod people;
mod scenes;
mod world;

use std::ops::Range;
use std::time::Duration;

use fastrand::Rng;
use khost_engine::item::Claim;
use khost_engine::plan::Policy;
use khost_engine::stop::Stop;
use khost_engine::teardown::journal::Journal;
use khost_engine::teardown::ledger::Ledger;
use khost_engine::teardown::{self, Cloud, Event, Memory, Teardown};
use tokio::time::{sleep, timeout};

use self::world::{KINDS, LATENCY, Sky, Weather};

const TIMEOUT: Duration = Duration::from_secs(700);

fn seeds() -> Range<u64> {
    let text = std::env::var("KHOST_SEEDS").unwrap_or_else(|_| "200".into());
    let (first, end) = text.split_once("..").unwrap_or(("0", &text));
    first.parse().unwrap()..end.parse().unwrap()
}

async fn run(cloud: &impl Cloud, policy: &Policy, journal: Option<&Journal>, stop: &Stop) -> Ledger {
    let mut memory = Memory::default();
    journal.iter().for_each(|journal| journal.recall(&mut memory).unwrap());
    let approved = policy.approved.iter().flatten().filter(|(_, entry)| entry.cause.is_none());
    memory.items.extend(approved.map(|(key, entry)| (key.clone(), entry.item.clone())));
    let listing = cloud.list(memory.remembered()).await;
    let (plan, mut ledger) = teardown::survey(cloud, listing, policy, &memory).await.unwrap();
    let observe = |event: Event| journal.iter().for_each(|journal| journal.observe(&event).unwrap());
    let teardown = Teardown { cloud, policy, stop, observe: &observe };
    let out_of_time = async {
        sleep(TIMEOUT).await;
        stop.fire("out of time".into());
        sleep(TIMEOUT).await;
    };
    tokio::select! { () = teardown.run(plan, &mut ledger) => {}, () = out_of_time => panic!("it never ended") }
    ledger
}

async fn tear_down(sky: &Sky, journal: Option<&Journal>) -> Ledger {
    run(sky, &Policy::default(), journal, &Stop::default()).await
}

#[tokio::test(start_paused = true)]
async fn with_true_hints_it_keeps_to_the_floor_and_is_never_refused() {
    for seed in seeds() {
        let sky = Sky::new(seed, Weather::default());
        let ledger = tear_down(&sky, None).await;
        assert!(ledger.is_done() && sky.left().is_empty(), "seed {seed}");
        assert_eq!(sky.0.borrow().refusals, 0, "seed {seed}");
        let (took, floor) = (ledger.elapsed.unwrap(), sky.floor());
        assert!(took <= floor.mul_f64(1.15) + 4 * LATENCY, "seed {seed}: {took:?} against {floor:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn what_is_taken_along_or_shown_by_a_stale_read_gets_no_write() {
    for seed in seeds() {
        let sky = Sky::new(seed, Weather { members: true, ..Weather::default() });
        assert!(tear_down(&sky, None).await.is_done() && sky.left().is_empty(), "seed {seed}");
        assert_eq!(sky.0.borrow().repeats + sky.0.borrow().refusals, 0, "seed {seed}");

        let sky = Sky::new(seed, Weather { lag: Duration::from_secs(1), ..Weather::default() });
        assert!(tear_down(&sky, None).await.is_done() && sky.left().is_empty(), "seed {seed}");
        assert_eq!(sky.0.borrow().repeats, 0, "seed {seed}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_crash_with_no_journal_loses_nothing() {
    for seed in seeds() {
        let sky = Sky::new(seed, Weather { fault_rate: 0.1, members: true, ..Weather::default() });
        let _ = timeout(Duration::from_millis(Rng::with_seed(seed).u64(..60_000)), tear_down(&sky, None)).await;
        assert!(tear_down(&sky, None).await.is_done(), "seed {seed}");
        assert_eq!(sky.left(), [0; 0], "seed {seed}");
    }
}

#[tokio::test(start_paused = true)]
async fn with_a_journal_it_survives_crashes_faults_and_bad_hints() {
    let folder = tempfile::tempdir().unwrap();
    for seed in seeds() {
        let sky = Sky::new(seed, Weather { fault_rate: 0.1, bad_hints: true, members: true, ..Weather::default() });
        let kinds = || (0..KINDS).map(|number| format!("kind{number}")).collect();
        let journal = || Journal::new(folder.path(), &[seed.to_string()], kinds());
        let mut dice = Rng::with_seed(seed);
        for _ in 0..dice.u8(..3) {
            let _ = timeout(Duration::from_millis(dice.u64(..40_000)), tear_down(&sky, Some(&journal()))).await;
        }
        let ledger = tear_down(&sky, Some(&journal())).await;
        assert!(ledger.is_done(), "seed {seed}: {:?}", ledger.remaining());
        assert_eq!(sky.left(), [0; 0], "seed {seed}");
        journal().remove();
    }
}

#[tokio::test(start_paused = true)]
async fn among_obstacles_success_means_all_gone_and_free_branches_finish() {
    let mut stuck = 0;
    for seed in seeds() {
        let bad_hints = seed % 2 == 0;
        let sky = Sky::new(seed, Weather { fault_rate: 0.05, obstacles: true, bad_hints, ..Weather::default() });
        let ledger = tear_down(&sky, None).await;
        let (done, left) = (ledger.is_done(), sky.left());
        let can_hide = sky.0.borrow().things.iter().any(|it| it.via.is_some() && it.item.claim != Claim::Owned);
        assert!(bad_hints || can_hide || ledger.interruption.is_none(), "seed {seed}: it waited for a known holder");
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
    let runs = seeds().count();
    assert!(runs < 100 || (runs / 8..runs * 7 / 8).contains(&stuck), "{stuck} stuck runs test only one side");
}

#[tokio::test(start_paused = true)]
async fn a_stop_starts_nothing_new_and_says_what_is_left() {
    for seed in seeds() {
        let (sky, stop, when) = (Sky::new(seed, Weather::default()), Stop::default(), Duration::from_millis(2075));
        let interrupt = async {
            sleep(when).await;
            stop.fire("interrupted".into());
        };
        let policy = Policy::default();
        let (ledger, ()) = tokio::join!(run(&sky, &policy, None, &stop), interrupt);
        assert!(ledger.records.values().all(|record| record.started.is_none_or(|start| start <= when)), "seed {seed}");
        for at in sky.left() {
            assert!(!ledger.is_done() && ledger.records[&sky.0.borrow().things[at].item.key].remains(), "seed {seed}");
        }
    }
}
