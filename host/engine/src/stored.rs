//! An item as plans and journals hold it. Released files must open for good, so fields are only ever added.

use serde::{Deserialize, Serialize};

use crate::item::{self, Claim, Data, Field, Key, Protection, Subject};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Evidence {
    Tag(Field),
    Name(String),
    Via {
        kind: String,
        id: String,
        /// The first release had none.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        reason: Option<String>,
    },
    Note(String),
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Trait {
    ControlPlane,
    Global,
    Leftover,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Item {
    kind: String,
    id: String,
    name: String,
    claim: Claim,
    evidence: Vec<Evidence>,
    selector: Vec<Field>,
    incarnation: Option<String>,
    created: Option<u64>,
    tags: Vec<Field>,
    blocks: Vec<Key>,
    blocked_by: Vec<Key>,
    recreates: Vec<Key>,
    batch: Option<String>,
    state: String,
    /// Absent in the first release, where `recreates` said this too.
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

impl From<&item::Item> for Item {
    fn from(item: &item::Item) -> Self {
        let item::Traits { control_plane, global, leftover } = item.traits;
        let traits = [(control_plane, Trait::ControlPlane), (global, Trait::Global), (leftover, Trait::Leftover)];
        let evidence = |evidence: &item::Evidence| match evidence.clone() {
            item::Evidence::Tag(tag) => Evidence::Tag(tag),
            item::Evidence::Name(rule) => Evidence::Name(rule),
            item::Evidence::Tie { to, reason } => Evidence::Via { kind: to.kind, id: to.id, reason: Some(reason) },
            item::Evidence::Note(note) => Evidence::Note(note),
        };
        Self {
            kind: item.key.kind.clone(),
            id: item.key.id.clone(),
            name: item.name.clone(),
            claim: item.claim,
            evidence: item.evidence.iter().map(evidence).collect(),
            selector: item.selector.clone(),
            incarnation: item.incarnation.clone(),
            created: item.created,
            tags: item.tags.clone(),
            blocks: item.blocks.clone(),
            blocked_by: item.blocked_by.clone(),
            recreates: item.recreates.clone(),
            batch: item.batch.clone(),
            state: item.state.clone(),
            takes_along: Some(item.takes_along.clone()),
            traits: traits.into_iter().filter_map(|(has, name)| has.then_some(name)).collect(),
            protection: item.protection.clone(),
            data: item.data.clone(),
            also_names: item.also_names().into_iter().map(String::from).collect(),
            counts_as: Some(item.weight()).filter(|&weight| weight != 1),
            action: None,
            why: Vec::new(),
            held: None,
        }
    }
}

/// The subjects come back only as far as showing the item needs. Before anything is deleted, the host fills them in
/// anew, and the author.
impl From<&Item> for item::Item {
    fn from(item: &Item) -> Self {
        let names_itself = item.counts_as.is_some_and(|weight| weight > item.also_names.len());
        let itself = names_itself.then(|| Subject::named(&item.id));
        let has_name = item.evidence.iter().any(|evidence| matches!(evidence, Evidence::Name(_)));
        let evidence = |evidence: &Evidence| match evidence {
            Evidence::Tag(tag) => item::Evidence::Tag(tag.clone()),
            Evidence::Name(rule) => item::Evidence::Name(rule.clone()),
            Evidence::Via { kind, id, reason } => {
                let to = Key { kind: kind.clone(), id: id.clone() };
                match reason.clone() {
                    Some(reason) => item::Evidence::Tie { to, reason },
                    // Then a name was proof enough.
                    None if has_name => item::Evidence::Note(format!("found through {to}")),
                    None => item::Evidence::Tie { reason: format!("found through {to}"), to },
                }
            }
            Evidence::Note(note) => item::Evidence::Note(note.clone()),
        };
        Self {
            key: Key { kind: item.kind.clone(), id: item.id.clone() },
            name: item.name.clone(),
            claim: item.claim,
            evidence: item.evidence.iter().map(evidence).collect(),
            selector: item.selector.clone(),
            incarnation: item.incarnation.clone(),
            created: item.created,
            tags: item.tags.clone(),
            traits: item::Traits {
                control_plane: item.traits.contains(&Trait::ControlPlane),
                global: item.traits.contains(&Trait::Global),
                leftover: item.traits.contains(&Trait::Leftover),
            },
            protection: item.protection.clone(),
            data: item.data.clone(),
            blocks: item.blocks.clone(),
            blocked_by: item.blocked_by.clone(),
            recreates: item.recreates.clone(),
            takes_along: item.takes_along.as_ref().unwrap_or(&item.recreates).clone(),
            batch: item.batch.clone(),
            state: item.state.clone(),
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
            it.claim = Claim::Doubtful;
            it.evidence.push(item::Evidence::Tie { to: key("vm/1"), reason: "it boots vm 1".into() });
            (it.selector, it.tags) = (vec![tag("id", "1")], vec![tag("team", "data")]);
            (it.incarnation, it.created, it.batch) = (Some("a".into()), Some(7), Some("b".into()));
            it.traits = item::Traits { control_plane: true, global: false, leftover: true };
            it.protection = Some(Protection { reason: "it is on".into(), liftable: true });
            it.data = Some(Data { bytes: Some(9), served: Some("claim a/b".into()) });
            [it.blocks, it.blocked_by, it.recreates, it.takes_along] =
                ["a/1", "a/2", "a/3", "a/4"].map(|it| vec![key(it)]);
            it.subjects = vec![Subject::named("2"), Subject::named("1")];
        });
        let text = serde_json::to_string(&Item::from(&*full)).unwrap();
        assert_eq!(item::Item::from(&serde_json::from_str::<Item>(&text).unwrap()), *full);
    }
}
