//! What must hold of every run, whatever the policy and whatever the cloud does meanwhile.

use std::collections::BTreeMap;
use std::time::Duration;

use fastrand::Rng;
use khost_engine::item::sample::tag;
use khost_engine::item::{Claim, Data, Protection};
use khost_engine::plan::age::AgeLimit;
use khost_engine::plan::{Action, DataRule, History, Policy};
use khost_engine::stop::Stop;
use khost_engine::teardown::Cloud;
use khost_engine::teardown::ledger::{Ledger, Status};
use tokio::time::Instant;

use crate::world::{LATENCY, NOW, Sky, Weather, World, position};
use crate::{run, seeds};

/// A write is decided on a read that is at most this old when the write arrives.
const FRESH: Duration = Duration::from_secs(4);

fn any_weather(dice: &mut Rng) -> Weather {
    Weather {
        fault_rate: [0.0, 0.05][dice.usize(..2)],
        obstacles: dice.bool(),
        bad_hints: dice.u8(..4) == 0,
        members: dice.bool(),
        lag: Duration::from_secs([0, 0, 3, 15][dice.usize(..4)]),
        listing_fault_rate: [0.0, 0.0, 0.03][dice.usize(..3)],
        retagging: dice.bool(),
        newcomers: dice.u8(..3) == 0,
        successor: dice.u8(..4) == 0,
    }
}

async fn any_policy(dice: &mut Rng, sky: &Sky) -> Policy {
    let mut policy = Policy::default();
    if dice.u8(..3) == 0 {
        let things = &mut sky.0.borrow_mut().things;
        let [tagged, locked] = [(); 2].map(|()| dice.usize(..things.len()));
        things[tagged].item.tags.push(tag("backup", "yes"));
        things[locked].item.protection = dice.bool().then(|| Protection { reason: "it is on".into(), liftable: false });
        policy.standing.push("tag:backup".parse().unwrap());
    }
    if dice.u8(..5) == 0 {
        policy.skip_kinds.insert("kind0".into());
        sky.0.borrow_mut().denied_kind = dice.bool().then(|| "kind0".into());
    }
    if dice.u8(..3) == 0 {
        let things = &mut sky.0.borrow_mut().things;
        things.iter_mut().for_each(|thing| thing.item.data = (dice.u8(..8) == 0).then(Data::default));
        policy.data = [DataRule::Undecided, DataRule::Keep, DataRule::Delete][dice.usize(..3)];
    }
    policy.max_deletes = (dice.u8(..5) == 0).then(|| dice.usize(..35));
    match dice.u8(..3) {
        0 => {
            let saved = policy.plan(sky.list(Vec::new()).await, &History::default()).unwrap();
            policy.approved = Some(saved.entries.into_iter().map(|it| (it.item.key.clone(), it)).collect());
        }
        1 => {
            let now = jiff::Timestamp::from_second(NOW.try_into().unwrap()).unwrap();
            policy.age = Some(AgeLimit { older_than: Duration::from_secs(3600), now });
        }
        _ => {}
    }
    policy
}

/// Judged from the world alone, and not by the engine's own rules.
fn nothing_went_that_was_kept(world: &World, policy: &Policy) -> Result<(), String> {
    for (at, thing) in world.things.iter().enumerate() {
        let (Some(doomed), item) = (thing.doomed_at, &thing.item) else { continue };
        let saved = policy.approved.as_ref().map(|approved| approved.get(&item.key).map(|entry| entry.action));
        let wrongs = [
            (item.claim != Claim::Owned, "was not the cluster's"),
            (!item.tags.is_empty(), "matched a rule"),
            (item.data.is_some() && policy.data != DataRule::Delete, "had users' data"),
            (item.protection.is_some(), "was protected"),
            (policy.skip_kinds.contains(&item.key.kind), "was of a skipped kind"),
            (thing.retag.is_some_and(|(when, _)| when + FRESH < doomed), "was retagged"),
            (thing.retag_listed.is_some_and(|when| when + FRESH / 2 < doomed), "was listed as kept"),
            (saved.is_some_and(|action| action != Some(Action::Delete)), "was not in the saved plan"),
            (
                policy.age.is_some() && item.name == "successor" && thing.born > world.start + LATENCY,
                "was a successor's",
            ),
        ];
        if let Some((_, wrong)) = wrongs.iter().find(|(applies, _)| *applies) {
            return Err(format!("{at} went, and {wrong}"));
        }
    }
    let doomed = world.things.iter().filter(|thing| thing.doomed_at.is_some()).count();
    if policy.max_deletes.is_some_and(|most| doomed > most) {
        return Err(format!("{doomed} went, which is over the limit"));
    }
    Ok(())
}

fn the_report_is_true(world: &World, policy: &Policy, ledger: &Ledger) -> Result<(), String> {
    for (key, record) in &ledger.records {
        let (at, thing) = (position(key), &world.things[position(key)]);
        if record.status == Status::Gone && record.checked && world.exists(at) {
            return Err(format!("{at} is called gone, and is there"));
        }
        if record.was_already_gone() {
            return Err(format!("{at} is called already gone, and nobody else deletes here"));
        }
        if ledger.is_done() && record.entry.action == Action::Keep && thing.doomed_at.is_some() {
            return Err(format!("{at} is called kept, and went"));
        }
    }
    if !ledger.is_done() {
        return Ok(());
    }
    let went = world.things.iter().filter(|thing| thing.doomed_at.is_some()).count();
    if ledger.deleted() != went {
        return Err(format!("{} are called deleted, and {went} went", ledger.deleted()));
    }
    let is_hidden = |at: usize| {
        let trail = std::iter::successors(Some(at), |&at| world.things[at].via);
        trail.map(|at| &world.things[at]).any(|thing| policy.skip_kinds.contains(&thing.item.key.kind))
    };
    // What came after the last listing began is the next run's.
    let is_due = |at: usize| world.exists(at) && world.things[at].born + FRESH < Instant::now() && !is_hidden(at);
    let is_named =
        |at: usize| ledger.records.get(&world.things[at].item.key).is_some_and(|it| it.entry.action == Action::Keep);
    match (0..world.things.len()).find(|&at| is_due(at) && world.current(at).claim == Claim::Owned && !is_named(at)) {
        Some(at) => Err(format!("it succeeded, and {at} is left")),
        None => Ok(()),
    }
}

#[tokio::test(start_paused = true)]
async fn what_is_kept_stays_and_what_is_said_is_true() {
    let mut seen: BTreeMap<&str, usize> = BTreeMap::new();
    let mut faults = Vec::new();
    for seed in seeds() {
        let mut dice = Rng::with_seed(!seed);
        let sky = Sky::new(seed, any_weather(&mut dice));
        let policy = any_policy(&mut dice, &sky).await;
        let ledger = run(&sky, &policy, None, &Stop::default()).await;
        let world = sky.0.borrow();
        let verdict =
            nothing_went_that_was_kept(&world, &policy).and_then(|()| the_report_is_true(&world, &policy, &ledger));
        faults.extend(verdict.err().map(|fault| format!("seed {seed}: {fault}")));

        let saved_by_retag = world.things.iter().any(|it| it.retag_listed.is_some() && it.doomed_at.is_none());
        let skipped = ledger.records.values().any(|record| record.entry.action == Action::Skip);
        let outcomes =
            [("done", ledger.is_done()), ("stuck", !ledger.is_done()), ("retag", saved_by_retag), ("skip", skipped)];
        outcomes.into_iter().for_each(|(name, happened)| *seen.entry(name).or_default() += usize::from(happened));
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    let runs = seeds().count();
    assert!(runs < 100 || seen.values().all(|&count| count > runs / 20), "the runs are too alike: {seen:?}");
}
