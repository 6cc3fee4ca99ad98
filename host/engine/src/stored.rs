//! An item as plans and journals hold it. Released files must open for good, so fields are only ever added.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::item::{self, Author, Field, Subject};

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Key {
    kind: String,
    id: String,
}

#[derive(Serialize, Deserialize)]
struct Pair {
    name: String,
    value: String,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Evidence {
    Tag(Pair),
    Name(String),
    Via {
        kind: String,
        id: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        reason: Option<String>,
    },
    Note(String),
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Claim {
    Owned,
    Shared,
    Foreign,
    Doubtful,
    Unsupported,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Trait {
    ControlPlane,
    Global,
    Leftover,
}

#[derive(Serialize, Deserialize)]
struct Protection {
    reason: String,
    liftable: bool,
}

#[derive(Serialize, Deserialize)]
struct Data {
    bytes: Option<u64>,
    served: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Item {
    kind: String,
    id: String,
    name: String,
    claim: Claim,
    evidence: Vec<Evidence>,
    selector: Vec<Pair>,
    incarnation: Option<String>,
    created: Option<u64>,
    tags: Vec<Pair>,
    blocks: Vec<Key>,
    blocked_by: Vec<Key>,
    recreates: Vec<Key>,
    batch: Option<String>,
    state: String,
    /// Absent for version 0.1 of the plugin interface, where `recreates` says this too.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    takes_along: Option<Vec<Key>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    traits: Vec<Trait>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    protection: Option<Protection>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    data: Option<Data>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    also_names: Vec<String>,
    /// How many deletions it counts as, if not one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    counts_as: Option<usize>,
    /// The rest is in plans only. Flattening it in would make a parser hold all of a file that is no plan.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) action: Option<Action>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) why: Vec<String>,
    /// Why its deletion cannot start as things stand.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) held: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Action {
    Delete,
    Keep,
}

fn all<'a, A: 'a, B: From<&'a A>>(list: impl IntoIterator<Item = &'a A>) -> Vec<B> {
    list.into_iter().map(B::from).collect()
}

impl From<&item::Key> for Key {
    fn from(key: &item::Key) -> Self {
        Self { kind: key.kind.clone(), id: key.id.clone() }
    }
}

impl From<&Key> for item::Key {
    fn from(key: &Key) -> Self {
        Self { kind: key.kind.clone(), id: key.id.clone() }
    }
}

impl From<&Field> for Pair {
    fn from(field: &Field) -> Self {
        Self { name: field.name.clone(), value: field.value.clone() }
    }
}

impl From<&Pair> for Field {
    fn from(pair: &Pair) -> Self {
        Self { name: pair.name.clone(), value: pair.value.clone() }
    }
}

impl From<&item::Evidence> for Evidence {
    fn from(evidence: &item::Evidence) -> Self {
        match evidence.clone() {
            item::Evidence::Tag(tag) => Self::Tag((&tag).into()),
            item::Evidence::Name(rule) => Self::Name(rule),
            item::Evidence::Via(to) => Self::Via { kind: to.kind, id: to.id, reason: None },
            item::Evidence::Tie { to, reason } => Self::Via { kind: to.kind, id: to.id, reason: Some(reason) },
            item::Evidence::Note(note) => Self::Note(note),
        }
    }
}

impl From<&Evidence> for item::Evidence {
    fn from(evidence: &Evidence) -> Self {
        match evidence {
            Evidence::Tag(tag) => Self::Tag(tag.into()),
            Evidence::Name(rule) => Self::Name(rule.clone()),
            Evidence::Via { kind, id, reason } => {
                let to = item::Key { kind: kind.clone(), id: id.clone() };
                match reason {
                    Some(reason) => Self::Tie { to, reason: reason.clone() },
                    None => Self::Via(to),
                }
            }
            Evidence::Note(note) => Self::Note(note.clone()),
        }
    }
}

impl From<&item::Item> for Item {
    fn from(item: &item::Item) -> Self {
        let item::Traits { control_plane, global, leftover } = item.traits;
        let traits = [(control_plane, Trait::ControlPlane), (global, Trait::Global), (leftover, Trait::Leftover)];
        Self {
            kind: item.key.kind.clone(),
            id: item.key.id.clone(),
            name: item.name.clone(),
            claim: match item.claim {
                item::Claim::Owned => Claim::Owned,
                item::Claim::Shared => Claim::Shared,
                item::Claim::Foreign => Claim::Foreign,
                item::Claim::Doubtful => Claim::Doubtful,
                item::Claim::Unsupported => Claim::Unsupported,
            },
            evidence: all(&item.evidence),
            selector: all(&item.selector),
            incarnation: item.incarnation.clone(),
            created: item.created,
            tags: all(&item.tags),
            blocks: all(&item.blocks),
            blocked_by: all(&item.blocked_by),
            recreates: all(&item.recreates),
            batch: item.batch.clone(),
            state: item.state.clone(),
            takes_along: (!item.author.recreates_members).then(|| all(&item.takes_along)),
            traits: traits.into_iter().filter_map(|(has, name)| has.then_some(name)).collect(),
            protection: item.protection.clone().map(|it| Protection { reason: it.reason, liftable: it.liftable }),
            data: item.data.clone().map(|it| Data { bytes: it.bytes, served: it.served }),
            also_names: item.also_names().into_iter().map(String::from).collect(),
            counts_as: Some(item.weight()).filter(|&weight| weight != 1),
            action: None,
            why: Vec::new(),
            held: None,
        }
    }
}

/// The author and the subjects come back only as far as showing the item needs. Before anything is deleted, the
/// host fills them in anew.
impl From<&Item> for item::Item {
    fn from(item: &Item) -> Self {
        let names_itself = item.counts_as.is_some_and(|weight| weight > item.also_names.len());
        let itself = names_itself.then(|| Subject::named(&item.id));
        let protection = |it: &Protection| item::Protection { reason: it.reason.clone(), liftable: it.liftable };
        Self {
            key: item::Key { kind: item.kind.clone(), id: item.id.clone() },
            name: item.name.clone(),
            claim: match item.claim {
                Claim::Owned => item::Claim::Owned,
                Claim::Shared => item::Claim::Shared,
                Claim::Foreign => item::Claim::Foreign,
                Claim::Doubtful => item::Claim::Doubtful,
                Claim::Unsupported => item::Claim::Unsupported,
            },
            evidence: all(&item.evidence),
            selector: all(&item.selector),
            incarnation: item.incarnation.clone(),
            created: item.created,
            tags: all(&item.tags),
            traits: item::Traits {
                control_plane: item.traits.contains(&Trait::ControlPlane),
                global: item.traits.contains(&Trait::Global),
                leftover: item.traits.contains(&Trait::Leftover),
            },
            protection: item.protection.as_ref().map(protection),
            data: item.data.as_ref().map(|it| item::Data { bytes: it.bytes, served: it.served.clone() }),
            blocks: all(&item.blocks),
            blocked_by: all(&item.blocked_by),
            recreates: all(&item.recreates),
            takes_along: all(item.takes_along.iter().flatten()),
            batch: item.batch.clone(),
            state: item.state.clone(),
            author: Arc::new(Author { recreates_members: item.takes_along.is_none(), ..Author::default() }),
            subjects: item.also_names.iter().map(|value| Subject::named(value)).chain(itself).collect(),
            ..Self::default()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::item::sample::{item, key, tag};

    #[test]
    fn every_field_comes_back() {
        let full = item("disk/1", |it| {
            it.claim = item::Claim::Doubtful;
            it.evidence.push(item::Evidence::Tie { to: key("vm/1"), reason: "it boots vm 1".into() });
            it.evidence.push(item::Evidence::Via(key("vm/2")));
            (it.selector, it.tags) = (vec![tag("id", "1")], vec![tag("team", "data")]);
            (it.incarnation, it.created, it.batch) = (Some("a".into()), Some(7), Some("b".into()));
            it.traits = item::Traits { control_plane: true, global: false, leftover: true };
            it.protection = Some(item::Protection { reason: "it is on".into(), liftable: true });
            it.data = Some(item::Data { bytes: Some(9), served: Some("claim a/b".into()) });
            [it.blocks, it.blocked_by, it.recreates, it.takes_along] =
                ["a/1", "a/2", "a/3", "a/4"].map(|it| vec![key(it)]);
            it.subjects = vec![Subject::named("2"), Subject::named("1")];
        });
        let text = serde_json::to_string(&Item::from(&*full)).unwrap();
        assert_eq!(item::Item::from(&serde_json::from_str::<Item>(&text).unwrap()), *full);
    }
}
