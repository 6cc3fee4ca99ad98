//! The judge's answers in the interface's types.

use khost_judge::{self as judge, Fact, Judgement, Verdict};
use khost_sdk::{Claim, Evidence, Field, Item, Key, Protection, Traits};

use crate::resource::Handle;

pub fn item<D>(verdict: &Verdict, judgement: &Judgement, fact: &Fact<D>, handle: &Handle) -> Item {
    // To hold what never goes says nothing, and would have a balancer wait for its interfaces.
    let may_go = |key: &&judge::Key| judgement.verdict(key).is_some_and(|other| other.claim != judge::Claim::Shared);
    let protection = verdict.protection.clone();
    Item {
        key: key(&verdict.key),
        label: handle.label.as_ref().unwrap_or(&fact.name).clone(),
        claim: claim(verdict.claim),
        evidence: verdict.evidence.iter().map(evidence).collect(),
        selector: handle.selector.clone(),
        incarnation: handle.incarnation.clone(),
        created: fact.created,
        tags: tag_fields(fact),
        traits: traits(verdict.traits),
        protection: protection.map(|judge::Protection { reason, liftable }| Protection { reason, liftable }),
        data: handle.data.clone().filter(|_| !verdict.traits.no_data),
        blocks: verdict.blocks.iter().filter(may_go).map(key).collect(),
        blocked_by: verdict.blocked_by.iter().map(key).collect(),
        recreates: verdict.recreates.iter().map(key).collect(),
        takes_along: verdict.takes_along.iter().map(key).collect(),
        batch: handle.batch.clone(),
        state: handle.state.to_string(),
    }
}

pub fn tag_fields<D>(fact: &Fact<D>) -> Vec<Field> {
    fact.known_tags().iter().map(|tag| Field::new(&tag.name, &tag.value)).collect()
}

pub fn key(key: &judge::Key) -> Key {
    Key::new(key.kind, &key.id)
}

fn claim(claim: judge::Claim) -> Claim {
    match claim {
        judge::Claim::Owned => Claim::Owned,
        judge::Claim::Shared => Claim::Shared,
        judge::Claim::Foreign => Claim::Foreign,
        judge::Claim::Doubtful => Claim::Doubtful,
        judge::Claim::Unsupported => Claim::Unsupported,
    }
}

fn evidence(evidence: &judge::Evidence) -> Evidence {
    match evidence {
        judge::Evidence::Tag(tag) => Evidence::Tag(Field::new(&tag.name, &tag.value)),
        judge::Evidence::Name(rule) => Evidence::Name(rule.clone()),
        judge::Evidence::Tie { to, reason } => Evidence::tie(key(to), reason),
        judge::Evidence::Note(note) => Evidence::Note(note.clone()),
    }
}

fn traits(given: judge::Traits) -> Traits {
    let flags = [
        (given.control_plane, Traits::CONTROL_PLANE),
        (given.global, Traits::GLOBAL),
        (given.leftover, Traits::LEFTOVER),
    ];
    flags.into_iter().filter(|&(is_set, _)| is_set).fold(Traits::empty(), |all, (_, flag)| all | flag)
}
