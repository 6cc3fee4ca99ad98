//! The judge's verdicts as items.

use crate::rules::kind::{EKS_CLUSTER, FARGATE_PROFILE, NODE_GROUP};
use crate::rules::{Fact, served};
use khost_judge::{self as judge, Judgement, Verdict};
use khost_sdk::v0_2::{Claim, Data, Evidence, Field, Finding, Gap, Item, Key, Protection, Traits, json};

use crate::resource::{given, tag_fields};
use crate::survey::Stock;

pub fn finding(cluster: String, judgement: &Judgement, gaps: Vec<Gap>, stock: &Stock) -> Finding {
    Finding {
        cluster,
        installers: judgement.installers.iter().map(|installer| installer.name().into()).collect(),
        items: judgement.verdicts.iter().filter_map(|verdict| item(verdict, judgement, stock)).collect(),
        gaps,
    }
}

fn item(verdict: &Verdict, judgement: &Judgement, stock: &Stock) -> Option<Item> {
    let (fact, handle) = (stock.facts.get(&verdict.key)?, stock.handles.get(&verdict.key)?);
    let label = handle.label.as_deref().or(fact.tag("Name").and_then(given)).unwrap_or(&fact.name);
    // To hold what never goes says nothing, and would have a balancer wait for its interfaces.
    let may_go = |key: &&judge::Key| judgement.verdict(key).is_some_and(|other| other.claim != judge::Claim::Shared);
    let protection = verdict.protection.clone();
    Some(Item {
        key: key(&verdict.key),
        label: label.into(),
        claim: claim(verdict.claim),
        evidence: verdict.evidence.iter().map(evidence).collect(),
        selector: [Field::new("id", &fact.key.id)].into_iter().chain(handle.selector.iter().cloned()).collect(),
        incarnation: handle.incarnation.clone(),
        created: created(fact, verdict, stock),
        tags: tag_fields(fact),
        traits: traits(verdict.traits),
        protection: protection.map(|judge::Protection { reason, liftable }| Protection { reason, liftable }),
        data: handle.data.as_ref().map(|data| Data { bytes: data.bytes, served: served(fact.known_tags()) }),
        blocks: verdict.blocks.iter().filter(may_go).map(key).collect(),
        blocked_by: verdict.blocked_by.iter().map(key).collect(),
        recreates: verdict.recreates.iter().map(key).collect(),
        takes_along: verdict.takes_along.iter().map(key).collect(),
        batch: handle.batch.clone(),
        state: json!(fact.record.as_ref().map(|record| &record.values)).to_string(),
    })
}

/// A sweep ignores the age of what another item recreates. So a stack is no older than the parts of EKS in it.
fn created(fact: &Fact, verdict: &Verdict, stock: &Stock) -> Option<u64> {
    let is_of_eks = |key: &&judge::Key| [EKS_CLUSTER, NODE_GROUP, FARGATE_PROFILE].contains(&key.kind);
    let parts = verdict.recreates.iter().filter(is_of_eks).filter_map(|key| stock.facts.get(key)?.created);
    parts.chain(fact.created).max()
}

fn key(key: &judge::Key) -> Key {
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
