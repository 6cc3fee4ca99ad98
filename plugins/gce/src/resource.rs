//! What is read of one resource: a fact for the judge, and what an item needs besides its verdict.

use crate::rules::Fact;
use khost_judge::{self as ownership, Tag, Verdict};
use khost_sdk::v0_2::{Claim, Data, Evidence, Field, Item, Key, Progress, Protection, Traits, json};

pub struct Resource {
    pub fact: Fact,
    pub handle: Handle,
}

/// How to find the resource again, and to delete it.
#[derive(Default)]
pub struct Handle {
    /// The name to show, if it is not the fact's.
    pub label: Option<String>,
    pub selector: Vec<Field>,
    pub incarnation: Option<String>,
    /// Its URL in Compute Engine. That is the item's state.
    pub url: Option<String>,
    pub batch: Option<String>,
    pub data: Option<Data>,
    /// The number of its project, where it tells. Errors name a project by number.
    pub project_number: Option<String>,
}

impl Resource {
    /// What to answer a poll with, given what has the item's name now.
    pub fn progress(found: Option<&Self>, item: &Item) -> Progress {
        match found.filter(|found| found.handle.is_of(item)) {
            Some(found) => Progress::Present(fields(found.fact.known_tags())),
            None => Progress::Gone,
        }
    }
}

impl Handle {
    pub fn select(&mut self, name: &str, value: impl Into<String>) {
        self.selector.push(Field::new(name, value));
    }

    /// Whether it is the item's incarnation, and not a later resource of the same name.
    pub fn is_of(&self, item: &Item) -> bool {
        item.incarnation.as_ref().zip(self.incarnation.as_ref()).is_none_or(|(then, now)| then == now)
    }

    pub fn item(&self, fact: &Fact, verdict: Verdict) -> Item {
        let keys = |keys: Vec<ownership::Key>| keys.into_iter().map(key).collect();
        let flag = |is_set: bool, flag: Traits| if is_set { flag } else { Traits::empty() };
        let traits = flag(verdict.traits.control_plane, Traits::CONTROL_PLANE)
            | flag(verdict.traits.global, Traits::GLOBAL)
            | flag(verdict.traits.leftover, Traits::LEFTOVER);
        Item {
            key: key(verdict.key),
            label: self.label.as_ref().unwrap_or(&fact.name).clone(),
            claim: claim(verdict.claim),
            evidence: verdict.evidence.into_iter().map(evidence).collect(),
            selector: self.selector.clone(),
            incarnation: self.incarnation.clone(),
            created: fact.created,
            tags: fields(fact.known_tags()),
            traits,
            protection: verdict.protection.map(|it| Protection { reason: it.reason, liftable: it.liftable }),
            data: self.data.clone(),
            blocks: keys(verdict.blocks),
            blocked_by: keys(verdict.blocked_by),
            recreates: keys(verdict.recreates),
            takes_along: keys(verdict.takes_along),
            batch: self.batch.clone(),
            state: json!(self.url).to_string(),
        }
    }
}

fn fields(tags: &[Tag]) -> Vec<Field> {
    tags.iter().map(|tag| Field::new(&tag.name, &tag.value)).collect()
}

fn key(key: ownership::Key) -> Key {
    Key::new(key.kind, key.id)
}

fn claim(claim: ownership::Claim) -> Claim {
    match claim {
        ownership::Claim::Owned => Claim::Owned,
        ownership::Claim::Shared => Claim::Shared,
        ownership::Claim::Foreign => Claim::Foreign,
        ownership::Claim::Doubtful => Claim::Doubtful,
        ownership::Claim::Unsupported => Claim::Unsupported,
    }
}

fn evidence(evidence: ownership::Evidence) -> Evidence {
    match evidence {
        ownership::Evidence::Tag(tag) => Evidence::Tag(Field::new(tag.name, tag.value)),
        ownership::Evidence::Name(rule) => Evidence::Name(rule),
        ownership::Evidence::Tie { to, reason } => Evidence::tie(key(to), reason),
        ownership::Evidence::Note(text) => Evidence::Note(text),
    }
}
