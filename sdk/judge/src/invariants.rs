//! What must hold on every cloud, checked on accounts that a seed makes up.

use std::collections::BTreeSet;

use fastrand::Rng;

use crate::{Claim, Evidence, Fact, Judgement, Key, Tags};

/// A made-up account.
pub struct World<D> {
    pub cluster: String,
    /// What the cluster's installer and controllers made.
    pub own: Vec<Fact<D>>,
    /// Neighbours with names like the cluster's, and things that people made.
    pub others: Vec<Fact<D>>,
}

/// One cloud's side of the checks.
pub trait Cloud {
    type Detail: Clone;

    fn world(rng: &mut Rng) -> World<Self::Detail>;
    fn judge(facts: Vec<Fact<Self::Detail>>, cluster: &str) -> Judgement;
    /// Gives a fact another cluster's mark, or `shared`. False if its kind cannot bear one.
    fn mark_against(fact: &mut Fact<Self::Detail>, cluster: &str, rng: &mut Rng) -> bool;
    /// Whether the documentation states that this may become ours once other things have gone.
    fn is_stated_limit(_fact: &Fact<Self::Detail>) -> bool {
        false
    }
}

/// Checks all four invariants for each seed.
pub fn check<C: Cloud>(seeds: std::ops::Range<u64>) {
    for seed in seeds {
        let mut rng = Rng::with_seed(seed);
        let world = C::world(&mut rng);
        let facts = [world.own.clone(), world.others.clone()].concat();
        let judgement = C::judge(facts.clone(), &world.cluster);
        assert!(judgement.owned().next().is_some(), "seed {seed}: nothing is ours, so nothing is tested");
        let trial = Trial::<C> { seed, world: &world, facts: &facts, judgement: &judgement };
        trial.nothing_of_a_neighbour_is_ours();
        trial.a_mark_against_wins(&mut rng);
        trial.order_does_not_matter(&mut rng);
        trial.what_was_kept_stays_kept(&mut rng);
    }
}

struct Trial<'a, C: Cloud> {
    seed: u64,
    world: &'a World<C::Detail>,
    facts: &'a [Fact<C::Detail>],
    judgement: &'a Judgement,
}

impl<C: Cloud> Trial<'_, C> {
    fn nothing_of_a_neighbour_is_ours(&self) {
        for fact in &self.world.others {
            let verdict = self.judgement.verdict(&fact.key);
            assert!(!self.judgement.owns(&fact.key), "seed {}: {} took {verdict:?}", self.seed, self.world.cluster);
        }
    }

    fn a_mark_against_wins(&self, rng: &mut Rng) {
        let mut facts = self.facts.to_vec();
        let mut barred = Vec::new();
        for fact in &mut facts {
            match rng.u8(..12) {
                0 => fact.tags = Tags::Unreadable("denied".into()),
                1 | 2 if C::mark_against(fact, &self.world.cluster, rng) => {}
                _ => continue,
            }
            barred.push(fact.key.clone());
        }
        let judgement = C::judge(facts, &self.world.cluster);
        for key in barred {
            assert!(!judgement.owns(&key), "seed {}: {key} is ours despite a mark against", self.seed);
        }
    }

    fn order_does_not_matter(&self, rng: &mut Rng) {
        let mut facts = self.facts.to_vec();
        rng.shuffle(&mut facts);
        assert_eq!(&C::judge(facts, &self.world.cluster), self.judgement, "seed {}", self.seed);
    }

    /// Carries out the plan in a random order that its edges and ties allow, and judges afresh along the way.
    fn what_was_kept_stays_kept(&self, rng: &mut Rng) {
        let mut gone = BTreeSet::new();
        loop {
            let Some(next) = rng.choice(self.ready(&gone)) else { return };
            gone.insert(next);
            if rng.u8(..4) > 0 {
                continue;
            }
            let left: Vec<_> = self.facts.iter().filter(|fact| !gone.contains(&fact.key)).cloned().collect();
            let later = C::judge(left.clone(), &self.world.cluster);
            for fact in left.iter().filter(|fact| later.owns(&fact.key) && !C::is_stated_limit(fact)) {
                let verdict = later.verdict(&fact.key);
                assert!(self.judgement.owns(&fact.key), "seed {}: {verdict:?} after {gone:?}", self.seed);
            }
        }
    }

    /// What may go next. A tie gives way if nothing else can go, as in the host.
    fn ready(&self, gone: &BTreeSet<&Key>) -> Vec<&Key> {
        let left = || self.judgement.verdicts.iter().filter(|verdict| !gone.contains(&verdict.key));
        let blocked: BTreeSet<_> = left().flat_map(|verdict| &verdict.blocks).collect();
        let evidence = left().filter(|verdict| verdict.claim == Claim::Owned).flat_map(|verdict| &verdict.evidence);
        let proofs: BTreeSet<_> = evidence
            .filter_map(|evidence| if let Evidence::Tie { to, .. } = evidence { Some(to) } else { None })
            .collect();
        let free = left().filter(|verdict| {
            let is_waiting = blocked.contains(&verdict.key) || verdict.blocked_by.iter().any(|key| !gone.contains(key));
            verdict.claim == Claim::Owned && !is_waiting
        });
        let (late, early): (Vec<_>, Vec<_>) = free.map(|verdict| &verdict.key).partition(|key| proofs.contains(key));
        if early.is_empty() { late } else { early }
    }
}
