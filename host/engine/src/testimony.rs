//! What witnesses outside the cloud account say of its resources: "ours" or "keep" of an id, with a reason.

pub mod id;
#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use self::id::Id;
use crate::item::{Claim, Data, Evidence, Item, Key};

/// A source that needs this kind is told what witnesses call the cluster's. The host supplies it.
pub const KIND: &str = "witness";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Says {
    Keep,
    /// The volume with this id is the cluster's.
    Volume,
    /// The balancer at this host name or address is the cluster's.
    Balancer,
    /// The witness answers at this host name or address. That claims nothing.
    Endpoint,
}

/// Saved plans hold these, so fields are only ever added.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Statement {
    pub says: Says,
    /// If it is set, the statement is of the one item with this kind and exactly this id.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kind: Option<String>,
    pub id: String,
    pub reason: String,
    /// Whom a volume serves: "claim web/data".
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub served: Option<String>,
    /// The witness's own word for the sort of thing, such as `aws_iam_role`.
    #[serde(skip)]
    pub sort: Option<Arc<str>>,
}

impl Statement {
    pub fn new(says: Says, id: impl Into<String>, reason: impl Into<String>) -> Self {
        Self { says, kind: None, id: id.into(), reason: reason.into(), served: None, sort: None }
    }

    /// A role and a cluster may have one name. They are told apart if the witness's word and the id's own path share
    /// no word with the kind.
    fn may_mean_kind(&self, kind: &str) -> bool {
        let Some(sort) = &self.sort else { return true };
        let described = format!("{sort} {}", Id::new(&self.id).parent()).to_lowercase().replace(['_', '-'], "");
        kind.to_lowercase().split(['-', '_', ' ']).any(|word| described.contains(word))
    }

    fn to_item(&self) -> Option<Arc<Item>> {
        let name = match self.says {
            Says::Keep => return None,
            Says::Volume => "volume",
            Says::Balancer => "balancer",
            Says::Endpoint => "endpoint",
        };
        Some(Arc::new(Item {
            key: Key { kind: KIND.into(), id: self.id.clone() },
            name: name.into(),
            claim: Claim::Owned,
            evidence: vec![Evidence::Note(self.reason.clone())],
            data: (self.says == Says::Volume).then(|| Data { bytes: None, served: self.served.clone() }),
            state: "null".into(),
            ..Item::default()
        }))
    }
}

/// An item's id, the longer one that its selector may have, and whatever else its writes can harm.
pub fn spellings(item: &Item) -> impl Iterator<Item = &String> {
    let selected = item.selector.iter().filter(|field| field.name == "id").map(|field| &field.value);
    [&item.key.id].into_iter().chain(selected).chain(item.subjects.iter().map(|subject| &subject.value))
}

/// All that was said for one run.
#[derive(Clone, Default)]
pub struct Testimony {
    /// By the last part of the id.
    keeps: HashMap<String, Vec<Statement>>,
    others: BTreeSet<Statement>,
}

impl Extend<Statement> for Testimony {
    fn extend<I: IntoIterator<Item = Statement>>(&mut self, statements: I) {
        for statement in statements {
            if statement.says == Says::Keep {
                let last = Id::new(&statement.id).last().to_owned();
                self.keeps.entry(last).or_insert_with(|| Vec::with_capacity(1)).push(statement);
            } else {
                self.others.insert(statement);
            }
        }
    }
}

impl Testimony {
    /// Why the item must stay.
    pub fn keeps(&self, item: &Item) -> Option<&str> {
        spellings(item).find_map(|id| self.keeps_id(id, &item.key, item))
    }

    /// The same for something that `whole` would take along, of which only the key is known.
    pub fn keeps_member(&self, member: &Key, whole: &Item) -> Option<&str> {
        self.keeps_id(&member.id, member, whole)
    }

    fn keeps_id(&self, id: &str, key: &Key, reported: &Item) -> Option<&str> {
        if self.keeps.is_empty() {
            return None;
        }
        let id = Id::new(id);
        let is_meant = |statement: &&Statement| {
            if let Some(kind) = &statement.kind {
                return *kind == key.kind && statement.id == key.id;
            }
            let said = Id::new(&statement.id);
            // A plugin file may call its kinds anything, so for it the id alone decides.
            let is_settled = said.is_unique() && id.is_unique() || !reported.author.built_in;
            said.may_be(&id) && (is_settled || statement.may_mean_kind(&key.kind))
        };
        self.keeps.get(id.last())?.iter().find(is_meant).map(|statement| statement.reason.as_str())
    }

    /// What plugins are told: one item for each id. They need not hear of what is kept, since no verdict changes that.
    pub fn for_plugins(&self) -> Vec<Arc<Item>> {
        let mut items = Vec::from_iter(self.others.iter().filter_map(Statement::to_item));
        items.dedup_by(|later, first| later.key == first.key && later.name == first.name);
        items
    }

    /// What a plan of these items saves. A "keep" is put in the item's own terms, and left out if it is of no item,
    /// since the rest of a Terraform state is none of the plan's business.
    pub fn for_plan<'a>(&self, items: impl Iterator<Item = &'a Item>) -> Vec<Statement> {
        let mut saved = self.others.clone();
        for item in items {
            let members = item.takes_along.iter().map(|member| (member, self.keeps_member(member, item)));
            for (key, reason) in members.chain([(&item.key, self.keeps(item))]) {
                let keep = |reason| Statement::new(Says::Keep, &key.id, reason);
                saved.extend(reason.map(|reason| Statement { kind: Some(key.kind.clone()), ..keep(reason) }));
            }
        }
        saved.into_iter().collect()
    }
}
