//! Resources and answers, as the host sees them. What derives `Serialize` is part of saved plans and journals.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

pub use khost_guard::{Field, Subject};
use serde::{Deserialize, Serialize};

use crate::words::printable;

/// In an edge, the id that stands for every item of the kind.
pub const EVERY: &str = "*";

/// Unique in a run.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Key {
    pub kind: String,
    pub id: String,
}

impl fmt::Display for Key {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}/{}", printable(&self.kind), printable(&self.id))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Evidence {
    Tag(Field),
    Name(String),
    Tie { to: Key, reason: String },
    Note(String),
}

impl fmt::Display for Evidence {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Tag(tag) => write!(out, "tag {}={}", tag.name, tag.value),
            Self::Name(rule) => write!(out, "name: {rule}"),
            Self::Tie { reason: text, .. } | Self::Note(text) => out.write_str(text),
        }
    }
}

/// Whose an item is. The greatest wins when reports differ.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Claim {
    Unsupported,
    #[default]
    Foreign,
    Doubtful,
    Owned,
    Shared,
}

/// What part an item plays.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Traits {
    pub control_plane: bool,
    pub global: bool,
    pub leftover: bool,
}

/// The cloud's own protection against deletion.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Protection {
    pub reason: String,
    pub liftable: bool,
}

/// What would be lost with a volume, a bucket or the like.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Data {
    pub bytes: Option<u64>,
    pub served: Option<String>,
}

/// The plugin that answers for an item.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Author {
    pub name: String,
    /// What tells plugins apart, since any file can take any name.
    pub sha256: String,
    pub provider: String,
    pub built_in: bool,
}

/// One cloud resource; wit/0.2.0/types.wit explains the fields.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Item {
    pub key: Key,
    pub name: String,
    pub claim: Claim,
    pub evidence: Vec<Evidence>,
    pub selector: Vec<Field>,
    pub incarnation: Option<String>,
    pub created: Option<u64>,
    pub tags: Vec<Field>,
    pub traits: Traits,
    pub protection: Option<Protection>,
    pub data: Option<Data>,
    pub blocks: Vec<Key>,
    pub blocked_by: Vec<Key>,
    pub recreates: Vec<Key>,
    pub takes_along: Vec<Key>,
    pub batch: Option<String>,
    pub state: String,
    /// The host fills in the rest. No plugin has a say in them.
    pub author: Arc<Author>,
    /// A built-in plugin calls it the cluster's, whatever the plugin file that has its kind says.
    pub vouched: bool,
    /// Each resource that its writes can harm.
    pub subjects: Vec<Subject>,
    /// Every literal of its writes' paths, any of which may be a resource's id.
    pub spelled: Vec<Subject>,
    /// What its writes say that it is in, such as its zone.
    pub inside: Vec<Subject>,
}

impl Item {
    /// Whether what it says in favour of keeping the cluster counts.
    pub fn speaks_for_cluster(&self) -> bool {
        self.claim == Claim::Owned || self.vouched
    }

    /// The items that prove it to be the cluster's, if it cannot prove that alone.
    pub fn referrers(&self) -> impl Iterator<Item = &Key> {
        let tagged = self.has_tag_evidence();
        self.evidence.iter().filter_map(move |evidence| match evidence {
            Evidence::Tie { to, .. } if !tagged => Some(to),
            _ => None,
        })
    }

    /// Whether a naming rule stands in for a tag.
    pub fn goes_by_name(&self) -> bool {
        self.evidence.iter().any(|evidence| matches!(evidence, Evidence::Name(_))) && !self.has_tag_evidence()
    }

    pub(crate) fn has_tag_evidence(&self) -> bool {
        self.evidence.iter().any(|evidence| matches!(evidence, Evidence::Tag(_)))
    }

    /// The position of the subject that its id or name already shows.
    pub(crate) fn own_subject(&self) -> Option<usize> {
        let parts = |text: &str| -> Vec<String> {
            text.split(['/', ':', ' ']).map(|part| part.trim_end_matches('.').to_lowercase()).collect()
        };
        let shown = [parts(&self.key.id), parts(&self.name)].concat();
        let is_shown = |subject: &Subject| parts(&subject.value).iter().all(|part| shown.contains(part));
        let spells_id = |subject: &Subject| subject.overlaps(&Subject::named(&self.key.id));
        let exact = self.subjects.iter().position(|subject| subject.value == self.key.id);
        exact.or_else(|| self.subjects.iter().position(|subject| is_shown(subject) || spells_id(subject)))
    }

    /// What its writes can name besides itself. A built-in plugin names only the item's own parts, such as a route
    /// table's associations, which are no resources.
    pub fn also_names(&self) -> Vec<&str> {
        if self.author.built_in {
            return Vec::new();
        }
        let own = self.own_subject();
        let others = self.subjects.iter().enumerate().filter(|(at, _)| Some(*at) != own);
        others.map(|(_, subject)| subject.value.as_str()).collect()
    }

    /// How many deletions it counts as.
    pub fn weight(&self) -> usize {
        if self.author.built_in { 1 } else { self.subjects.len().max(1) }
    }

    /// Whether anything tells it from a later resource with the same key. An incarnation alone may not: a DNS
    /// record's is its targets, which a successor's can have too.
    pub fn has_identity(&self) -> bool {
        self.created.is_some()
    }

    /// Whether `later`, which has the same key, is known to be another resource.
    pub fn was_replaced_by(&self, later: &Self) -> bool {
        match ((&self.incarnation, &later.incarnation), (self.created, later.created)) {
            ((Some(then), Some(now)), _) => then != now,
            (_, (Some(then), Some(now))) => then != now,
            _ => false,
        }
    }

    /// Whether `tags` has any that the item was not listed with.
    pub fn gained_tags(&self, tags: &[Field]) -> bool {
        tags.iter().any(|tag| !self.tags.contains(tag))
    }

    pub fn has_tags(&self, tags: &[Field]) -> bool {
        !self.gained_tags(tags) && self.tags.iter().all(|tag| tags.contains(tag))
    }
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
    /// There, and not being deleted, with these tags.
    Present(Vec<Field>),
    Failed(Fault),
}

impl Progress {
    /// Whether it shows that the resource exists.
    pub fn is_there(&self) -> bool {
        matches!(self, Self::Pending(_) | Self::Blocked(_) | Self::Present(_) | Self::Failed(Fault::Protected(_)))
    }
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

/// Short ways to write items, for tests here and in the crates that use this one.
#[doc(hidden)]
pub mod sample {
    use super::*;

    /// From `kind/id`.
    pub fn key(text: &str) -> Key {
        let (kind, id) = text.split_once('/').unwrap_or((text, ""));
        Key { kind: kind.into(), id: id.into() }
    }

    pub fn tag(name: &str, value: &str) -> Field {
        Field { name: name.into(), value: value.into() }
    }

    pub fn tie(to: Key) -> Evidence {
        Evidence::Tie { reason: format!("found through {to}"), to }
    }

    pub fn item(text: &str, change: impl FnOnce(&mut Item)) -> Arc<Item> {
        let mut item = Item {
            key: key(text),
            name: key(text).id,
            claim: Claim::Owned,
            evidence: vec![Evidence::Name("sample".into())],
            state: "null".into(),
            ..Item::default()
        };
        change(&mut item);
        Arc::new(item)
    }

    /// A plugin file.
    pub fn add_on() -> Arc<Author> {
        Arc::new(Author { name: "add-on".into(), sha256: "add-on".into(), ..Author::default() })
    }
}
