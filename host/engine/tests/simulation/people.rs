//! People change a proof or a target between two runs. What they saved stays, whatever khost remembers.

use std::time::Duration;

use fastrand::Rng;
use khost_engine::item::sample::tie;
use khost_engine::plan::{History, Policy};
use khost_engine::stop::Stop;
use khost_engine::teardown::Cloud;
use khost_engine::teardown::journal::Journal;
use tokio::time::{Instant, sleep};

use crate::world::{KINDS, Sky, Weather, World};
use crate::{run, seeds};

#[derive(Clone, Copy, Debug)]
enum Change {
    TakeTagOff,
    EndProof,
    DetachFromTaker,
    Repoint,
}

impl World {
    /// All that can be found only through this one.
    fn hanging_on(&self, proof: usize) -> Vec<usize> {
        let trail = |at: usize| std::iter::successors(self.things[at].via, |&up| self.things[up].via);
        (0..self.things.len()).filter(|&at| trail(at).any(|up| up == proof)).collect()
    }

    /// Makes the change to this thing if it can be made, and returns what it saves.
    fn change(&mut self, change: Change, at: usize) -> Option<Vec<usize>> {
        let (thing, hanging) = (&self.things[at], self.hanging_on(at));
        let is_untouched = |other: &usize| !self.things[*other].asked && self.things[*other].doomed_at.is_none();
        let is_alone = thing.taker.is_none() && thing.group.is_none() && thing.item.takes_along.is_empty();
        match change {
            _ if thing.doomed_at.is_some() => return None,
            Change::TakeTagOff if thing.via.is_none() && thing.taker.is_none() => {}
            Change::Repoint if is_alone && hanging.iter().all(is_untouched) => {
                self.things[at].item.incarnation = Some("elsewhere".into());
            }
            Change::EndProof if is_alone && !hanging.is_empty() && hanging.iter().all(is_untouched) => {
                self.things[at].gone_at = Some(Instant::now());
                return Some(hanging);
            }
            Change::DetachFromTaker if thing.via.is_some() && thing.via == thing.taker => {
                let (key, taker) = (thing.item.key.clone(), self.things[at].taker.take()?);
                self.things[taker].item.takes_along.retain(|member| *member != key);
            }
            _ => return None,
        }
        self.things[at].unmarked = true;
        Some([vec![at], hanging].concat())
    }
}

fn any_sky(seed: u64, dice: &mut Rng) -> Sky {
    let sky = Sky::new(seed, Weather { members: true, ..Weather::default() });
    let mut world = sky.0.borrow_mut();
    let things = &mut world.things;
    for at in 0..things.len() {
        things[at].item.incarnation = Some("here".into());
        // The first run is refused some deletions, as by a machine's termination protection.
        things[at].denied = dice.u8(..5) == 0;
        if let Some(taker) = things[at].taker {
            (things[at].via, things[at].item.evidence) = (Some(taker), vec![tie(things[taker].item.key.clone())]);
        }
    }
    drop(world);
    sky
}

#[tokio::test(start_paused = true)]
async fn what_people_saved_between_two_runs_never_goes() {
    let (folder, mut made, mut went) = (tempfile::tempdir().unwrap(), [0; 4], 0);
    for seed in seeds() {
        let mut dice = Rng::with_seed(seed);
        let (sky, mut policy) = (any_sky(seed, &mut dice), Policy::default());
        let (has_journal, has_plan) = [(true, false), (true, true), (false, true), (false, false)][dice.usize(..4)];
        let kinds = || (0..KINDS).map(|number| format!("kind{number}")).collect();
        let journal = || has_journal.then(|| Journal::new(folder.path(), &[seed.to_string()], kinds()));
        if has_plan {
            let saved = policy.plan(sky.list(Vec::new()).await, &History::default()).unwrap();
            policy.approved = Some(saved.entries.into_iter().map(|it| (it.item.key.clone(), it)).collect());
        }
        if !has_plan || dice.bool() {
            let (stop, first) = (Stop::default(), journal());
            let interrupt = async {
                sleep(Duration::from_millis(dice.u64(..20_000))).await;
                stop.fire("interrupted".into());
            };
            tokio::join!(run(&sky, &policy, first.as_ref(), &stop), interrupt);
        }

        let (which, when) = (dice.usize(..4), Instant::now());
        let change = [Change::TakeTagOff, Change::EndProof, Change::DetachFromTaker, Change::Repoint][which];
        let saved = {
            let mut world = sky.0.borrow_mut();
            world.things.iter_mut().for_each(|thing| thing.denied = false);
            let mut order = Vec::from_iter(0..world.things.len());
            dice.shuffle(&mut order);
            order.into_iter().find_map(|at| world.change(change, at)).unwrap_or_default()
        };
        made[which] += usize::from(!saved.is_empty());
        // The first of these deletes what once proved them, which must not bring them back in the second.
        for _ in 0..2 {
            run(&sky, &policy, journal().as_ref(), &Stop::default()).await;
        }

        let world = sky.0.borrow();
        let went_since = |at: &usize| world.things[*at].doomed_at.is_some_and(|doomed| doomed > when);
        assert_eq!(saved.iter().find(|at| went_since(at)), None, "seed {seed}: {change:?} saved it");
        went += (0..world.things.len()).filter(went_since).count();
    }
    let runs = seeds().count();
    assert!(runs < 100 || went > runs && made.iter().all(|&count| count > runs / 20), "too tame: {made:?}, {went}");
}
