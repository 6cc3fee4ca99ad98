//! Resources and answers, as the host sees them whatever the plugin interface's version.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

pub use khost_guard::Field;
use serde::{Deserialize, Serialize};

use crate::text::clean;

/// Unique in a run.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Key {
    pub kind: String,
    pub id: String,
}

impl fmt::Display for Key {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}/{}", clean(&self.kind), clean(&self.id))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Evidence {
    Tag(Field),
    Name(String),
    /// Found through another item, as interface 0.1 says it.
    Via(Key),
    Tie {
        to: Key,
        reason: String,
    },
    Note(String),
}

impl fmt::Display for Evidence {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Tag(tag) => write!(out, "tag {}={}", tag.name, tag.value),
            Self::Name(rule) => write!(out, "name: {rule}"),
            Self::Via(key) => write!(out, "found through {key}"),
            Self::Tie { reason, .. } => out.write_str(reason),
            Self::Note(note) => out.write_str(note),
        }
    }
}

/// Whose an item is. The greatest wins when reports differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Claim {
    Foreign,
    Doubtful,
    Unsupported,
    Owned,
    Shared,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Traits {
    pub control_plane: bool,
    pub global: bool,
    pub leftover: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Protection {
    pub reason: String,
    pub liftable: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Data {
    pub bytes: Option<u64>,
    pub served: Option<String>,
}

/// One cloud resource; wit/0.2.0/types.wit explains the fields. Plans and journals store it in this shape.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Item {
    #[serde(flatten)]
    pub key: Key,
    pub name: String,
    pub claim: Claim,
    pub evidence: Vec<Evidence>,
    pub selector: Vec<Field>,
    pub incarnation: Option<String>,
    pub created: Option<u64>,
    pub tags: Vec<Field>,
    #[serde(default)]
    pub traits: Traits,
    pub protection: Option<Protection>,
    pub data: Option<Data>,
    pub blocks: Vec<Key>,
    pub blocked_by: Vec<Key>,
    pub recreates: Vec<Key>,
    #[serde(default)]
    pub takes_along: Vec<Key>,
    pub batch: Option<String>,
    pub state: String,
}

impl Item {
    /// The items through which it was found, if nothing of its own shows it to be the cluster's.
    pub fn referrers(&self) -> impl Iterator<Item = &Key> {
        let tagged = self.evidence.iter().any(|evidence| matches!(evidence, Evidence::Tag(_)));
        let named = self.evidence.iter().any(|evidence| matches!(evidence, Evidence::Name(_)));
        self.evidence.iter().filter_map(move |evidence| match evidence {
            Evidence::Via(key) if !tagged && !named => Some(key),
            Evidence::Tie { to, .. } if !tagged => Some(to),
            _ => None,
        })
    }

    /// Takes in another report of the same resource.
    fn merge(&mut self, mut other: Self) {
        if other.claim > self.claim {
            std::mem::swap(self, &mut other);
        }
        if other.claim == self.claim {
            self.evidence.append(&mut other.evidence);
        }
        self.tags.append(&mut other.tags);
        self.blocks.append(&mut other.blocks);
        self.blocked_by.append(&mut other.blocked_by);
        self.recreates.append(&mut other.recreates);
        self.created = self.created.or(other.created);
    }
}

/// One item for each key, in key order.
pub fn merge(reports: impl IntoIterator<Item = Arc<Item>>) -> Vec<Arc<Item>> {
    fn unique<T: Clone + Eq + std::hash::Hash>(list: &mut Vec<T>) {
        let mut seen = std::collections::HashSet::new();
        list.retain(|entry| seen.insert(entry.clone()));
    }
    let mut by_key: BTreeMap<Key, (Arc<Item>, bool)> = BTreeMap::new();
    for report in reports {
        if let Some((item, merged)) = by_key.get_mut(&report.key) {
            Arc::make_mut(item).merge(Arc::unwrap_or_clone(report));
            *merged = true;
        } else {
            by_key.insert(report.key.clone(), (report, false));
        }
    }
    let tidy = |(mut item, merged): (Arc<Item>, bool)| {
        if merged {
            let item = Arc::make_mut(&mut item);
            unique(&mut item.evidence);
            unique(&mut item.tags);
            [&mut item.blocks, &mut item.blocked_by, &mut item.recreates].into_iter().for_each(unique);
        }
        item
    };
    by_key.into_values().map(tidy).collect()
}

/// Why a call into a plugin, or one item of it, failed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    #[error("{0}")]
    Transient(String),
    #[error("denied: {0}")]
    Denied(String),
    #[error("protected: {0}")]
    Protected(String),
    #[error("{0}")]
    Invalid(String),
    #[error("{0}")]
    Other(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Progress {
    Gone,
    Pending(String),
    Blocked(String),
    /// There and not being deleted, with its tags now.
    Present(Vec<Field>),
    Failed(Fault),
}

/// An item to poll, with the ticket of its deletion if one is under way.
#[derive(Clone, Debug)]
pub struct Watch {
    pub item: Arc<Item>,
    pub ticket: Option<String>,
}

/// What a plugin is told of the run.
#[derive(Clone, Debug)]
pub struct Scope {
    pub cluster: String,
    pub settings: Settings,
}

pub type Settings = BTreeMap<String, String>;

#[cfg(test)]
pub mod sample {
    use super::*;

    /// From `kind/id`.
    pub fn key(text: &str) -> Key {
        let (kind, id) = text.split_once('/').unwrap();
        Key { kind: kind.into(), id: id.into() }
    }

    pub fn item(text: &str, change: impl FnOnce(&mut Item)) -> Arc<Item> {
        let mut item = Item {
            key: key(text),
            name: key(text).id,
            claim: Claim::Owned,
            evidence: vec![Evidence::Name("sample".into())],
            selector: vec![],
            incarnation: None,
            created: None,
            tags: vec![],
            traits: Traits::default(),
            protection: None,
            data: None,
            takes_along: vec![],
            blocks: vec![],
            blocked_by: vec![],
            recreates: vec![],
            batch: None,
            state: "null".into(),
        };
        change(&mut item);
        Arc::new(item)
    }
}

#[cfg(test)]
mod tests {
    use super::sample::{item, key};
    use super::*;

    #[test]
    fn shared_wins_in_either_order_and_edges_add_up() {
        let owned = item("a/1", |item| item.blocks = vec![key("b/1")]);
        let shared = item("a/1", |item| (item.claim, item.blocks) = (Claim::Shared, vec![key("b/1"), key("b/2")]));
        for reports in [[owned.clone(), shared.clone()], [shared, owned]] {
            let merged = merge(reports);
            assert_eq!((merged.len(), merged[0].claim, merged[0].blocks.len()), (1, Claim::Shared, 2));
        }
    }

    #[test]
    fn owned_wins_over_foreign_and_drops_its_reason() {
        let foreign = item("a/1", |it| (it.claim, it.evidence) = (Claim::Foreign, vec![Evidence::Note("no".into())]));
        let owned = item("a/1", |_| {});
        assert_eq!(merge([foreign, owned.clone()]), [owned]);
    }
}
