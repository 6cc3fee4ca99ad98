//! What a kind's file makes of one of AWS's records.

use crate::rules::{Detail, Fact};
use khost_judge::{Life, Protection, Relation, Tag, Tags};
use khost_sdk::v0_2::Data;
use khost_sdk::{Field, Value};

use crate::api::Time;

/// The selector value that holds a resource's ARN, where that is not its id.
pub const ARN: &str = "arn";

#[derive(Clone)]
pub struct Resource {
    /// For the judge.
    pub fact: Fact,
    pub handle: Handle,
}

/// What it takes to show a resource and to delete it.
#[derive(Clone, Default)]
pub struct Handle {
    /// If none, its `Name` tag or else its name.
    pub label: Option<String>,
    /// Besides its id.
    pub selector: Vec<Field>,
    pub incarnation: Option<String>,
    pub batch: Option<String>,
    pub data: Option<Data>,
    /// Why the last attempt to delete it came to nothing.
    pub setback: Option<String>,
    /// The main fields of its record under AWS's names, for `dump`. Only a look-up by id sets it.
    pub raw: Value,
}

impl Handle {
    pub fn selected(&self, name: &str) -> Option<&str> {
        self.selector.iter().find(|field| field.name == name).map(|field| field.value.as_str())
    }
}

/// `None` for the empty text that stands for a member which AWS left out.
pub fn given(text: &str) -> Option<&str> {
    Some(text).filter(|text| !text.is_empty())
}

/// A fact's tags as an item has them.
pub fn tag_fields(fact: &Fact) -> Vec<Field> {
    fact.known_tags().iter().map(|tag| Field::new(&tag.name, &tag.value)).collect()
}

impl Resource {
    pub fn new(kind: &'static str, id: &str) -> Self {
        Self { fact: Fact::new(kind, id), handle: Handle::default() }
    }

    pub fn id(&self) -> &str {
        &self.fact.key.id
    }

    /// Changes the fact with one of its own builders.
    pub fn and(self, change: impl FnOnce(Fact) -> Fact) -> Self {
        Self { fact: change(self.fact), ..self }
    }

    /// Sets the API's name for it, and shows it by that.
    pub fn named(self, name: &str) -> Self {
        self.and(|fact| fact.named(name)).labelled(name)
    }

    pub fn labelled(mut self, label: &str) -> Self {
        self.handle.label = given(label).map(String::from);
        self
    }

    /// Sorted, since AWS's order changes from one answer to the next.
    pub fn tagged(mut self, mut tags: Vec<Tag>) -> Self {
        tags.sort();
        self.fact.tags = Tags::Read(tags);
        self
    }

    /// Says that its tags take a call of their own.
    pub fn with_unread_tags(mut self) -> Self {
        self.fact.tags = Tags::Unread;
        self
    }

    pub fn global(mut self) -> Self {
        self.fact.global = true;
        self
    }

    pub fn within(self, vpc: &str) -> Self {
        self.and(|fact| fact.within(vpc))
    }

    pub fn with(self, detail: Detail) -> Self {
        self.and(|fact| fact.with(detail))
    }

    pub fn refer(self, relation: Relation, kind: &'static str, ids: impl IntoIterator<Item: AsRef<str>>) -> Self {
        self.and(|fact| fact.refer(relation, kind, ids))
    }

    /// Says that its deletion takes these along, and that they may be deleted beside it once that has begun.
    pub fn running(self, kind: &'static str, ids: impl IntoIterator<Item: AsRef<str>> + Clone) -> Self {
        self.refer(Relation::Contains, kind, ids.clone()).refer(Relation::Recreates, kind, ids)
    }

    pub fn made(mut self, time: Time) -> Self {
        self.fact.created = time.seconds();
        self
    }

    /// As `made`, for a resource whose name can be used again.
    pub fn incarnated(mut self, time: Time) -> Self {
        self.handle.incarnation = time.stamp();
        self.made(time)
    }

    /// Sets the id that no later resource of the same name will have.
    pub fn unique(mut self, id: &str) -> Self {
        self.handle.incarnation = given(id).map(String::from);
        self
    }

    /// Takes its life from AWS's word for its state, which services spell in either case.
    pub fn in_state(mut self, state: &str, ending: &[&str], ended: &[&str]) -> Self {
        let is_among = |states: &[&str]| states.iter().any(|other| other.eq_ignore_ascii_case(state));
        if is_among(ending) {
            self.fact.life = Life::Ending;
        } else if is_among(ended) {
            self.fact.life = Life::Ended;
        }
        self
    }

    /// Says whether it comes and goes with another resource.
    pub fn implicit(mut self, implicit: bool) -> Self {
        self.fact.implicit = implicit;
        self
    }

    /// Gives it a protection that khost cannot lift.
    pub fn protected_if(mut self, is_on: bool, reason: &str) -> Self {
        self.fact.protection = is_on.then(|| Protection { reason: reason.into(), liftable: false });
        self
    }

    pub fn storing(mut self, bytes: Option<u64>) -> Self {
        self.handle.data = Some(Data { bytes, served: None });
        self
    }

    /// Adds a selector value for each that is not empty.
    pub fn select(mut self, name: &str, values: impl IntoIterator<Item: AsRef<str>>) -> Self {
        let values = values.into_iter().filter(|value| !value.as_ref().is_empty());
        self.handle.selector.extend(values.map(|value| Field::new(name, value.as_ref())));
        self
    }

    pub fn batched(mut self, batch: String) -> Self {
        self.handle.batch = Some(batch);
        self
    }

    pub fn set_back(mut self, reason: Option<String>) -> Self {
        self.handle.setback = reason;
        self
    }

    pub fn raw(mut self, raw: Value) -> Self {
        self.handle.raw = raw;
        self
    }
}
