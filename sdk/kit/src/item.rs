//! The judge's answers in the interface's types.

use khost_judge::{self as judge, Fact, Judgement, Sort, Verdict, Word};
use khost_sdk::{Claim, Data, Evidence, Field, Item, Key, Protection, Traits};

use crate::resource::Handle;

/// The kind under which the host passes on what a cluster's own API says.
pub const WITNESS: &str = "witness";

pub fn item<D>(verdict: &Verdict, judgement: &Judgement, fact: &Fact<D>, handle: &Handle) -> Item {
    // To hold what never goes says nothing, and would have a balancer wait for its interfaces.
    let may_go = |key: &&judge::Key| judgement.verdict(key).is_some_and(|other| other.claim != judge::Claim::Shared);
    let protection = verdict.protection.clone();
    let data = handle.data.clone().filter(|_| !verdict.traits.no_data);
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
        data: data.map(|Data { bytes, served }| Data { bytes, served: served.or(verdict.served.clone()) }),
        blocks: verdict.blocks.iter().filter(may_go).map(key).collect(),
        blocked_by: verdict.blocked_by.iter().map(key).collect(),
        recreates: verdict.recreates.iter().map(key).collect(),
        takes_along: verdict.takes_along.iter().map(key).collect(),
        batch: handle.batch.clone(),
        state: handle.state.to_string(),
    }
}

/// What an item of the kind `witness` says.
pub fn word(item: &Item) -> Option<Word> {
    let sort = match (item.key.kind.as_str(), item.label.as_str()) {
        (WITNESS, "volume") => Sort::Volume,
        (WITNESS, "balancer") => Sort::Balancer,
        (WITNESS, "endpoint") => Sort::Endpoint,
        _ => return None,
    };
    let Evidence::Note(note) = item.evidence.first()? else { return None };
    let served = item.data.as_ref().and_then(|data| data.served.clone());
    Some(Word { sort, id: item.key.id.clone(), note: note.clone(), served })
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
