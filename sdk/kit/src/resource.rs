//! What a kind makes of one of the cloud's records.

use chrono::DateTime;
use khost_judge::{Fact, Life, Protection, Relation, Tag, Tags};
use khost_sdk::{Data, Field, Item, Value};

#[derive(Clone)]
pub struct Resource<D = ()> {
    /// For the judge.
    pub fact: Fact<D>,
    pub handle: Handle,
}

/// What it takes to show a resource and to delete it.
#[derive(Clone, Default)]
pub struct Handle {
    /// The name to show, if it is not the fact's.
    pub label: Option<String>,
    /// The values that writes to it must carry.
    pub selector: Vec<Field>,
    pub incarnation: Option<String>,
    pub batch: Option<String>,
    /// Set for users' data only.
    pub data: Option<Data>,
    /// Comes back as the item's state. It is saved in plans, so it must hold no secret.
    pub state: Value,
    /// Why the last attempt to delete it came to nothing.
    pub setback: Option<String>,
    /// Its record, for `khost dump`.
    pub raw: Value,
}

impl Handle {
    pub fn selected(&self, name: &str) -> Option<&str> {
        self.selector.iter().find(|field| field.name == name).map(|field| field.value.as_str())
    }

    /// Whether it is the item's incarnation, and not a later resource of the same name.
    pub fn is_of(&self, item: &Item) -> bool {
        item.incarnation.as_ref().zip(self.incarnation.as_ref()).is_none_or(|(then, now)| then == now)
    }
}

/// Seconds since 1970, of a time in RFC 3339. The zone may lack its colon, or be left out for UTC.
pub fn seconds(time: &str) -> Option<u64> {
    let parse = |time: &str| DateTime::parse_from_str(time, "%Y-%m-%dT%H:%M:%S%.f%#z");
    parse(time).or_else(|_| parse(&format!("{time}Z"))).ok()?.timestamp().try_into().ok()
}

fn given(text: &str) -> Option<String> {
    (!text.is_empty()).then(|| text.into())
}

impl<D: Default> Resource<D> {
    /// With its id as the selector value `id`.
    pub fn new(kind: &'static str, id: &str) -> Self {
        Self::of(Fact::new(kind, id)).select("id", [id])
    }
}

impl<D> Resource<D> {
    /// With no selector value yet.
    pub fn of(fact: Fact<D>) -> Self {
        Self { fact, handle: Handle::default() }
    }

    pub fn id(&self) -> &str {
        &self.fact.key.id
    }

    /// Changes the fact with one of its own builders.
    pub fn and(self, change: impl FnOnce(Fact<D>) -> Fact<D>) -> Self {
        Self { fact: change(self.fact), ..self }
    }

    /// Sets the API's name for it, and shows it by that.
    pub fn named(self, name: &str) -> Self {
        self.and(|fact| fact.named(name)).labelled(name)
    }

    pub fn labelled(mut self, label: &str) -> Self {
        self.handle.label = given(label);
        self
    }

    /// Adds to its tags. They are sorted, since a cloud's order may change from one answer to the next.
    pub fn tagged(mut self, tags: impl IntoIterator<Item = Tag>) -> Self {
        self.fact = self.fact.tagged(tags);
        if let Tags::Read(tags) = &mut self.fact.tags {
            tags.sort();
            tags.dedup();
        }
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

    pub fn within(self, network: &str) -> Self {
        self.and(|fact| fact.within(network))
    }

    pub fn at(self, addresses: impl IntoIterator<Item: AsRef<str>>) -> Self {
        self.and(|fact| fact.at(addresses))
    }

    pub fn with(self, detail: D) -> Self {
        self.and(|fact| fact.with(detail))
    }

    pub fn refer(self, relation: Relation, kind: &'static str, ids: impl IntoIterator<Item: AsRef<str>>) -> Self {
        self.and(|fact| fact.refer(relation, kind, ids))
    }

    /// Says that its deletion takes these along, and that they may be deleted beside it once that has begun.
    pub fn running(self, kind: &'static str, ids: impl IntoIterator<Item: AsRef<str>> + Clone) -> Self {
        self.refer(Relation::Contains, kind, ids.clone()).refer(Relation::Recreates, kind, ids)
    }

    /// In seconds since 1970. Without it, a sweep cannot tell a cluster's age.
    pub fn made(mut self, seconds: Option<u64>) -> Self {
        self.fact.created = seconds;
        self
    }

    /// Sets what no later resource of the same id will have.
    pub fn unique(mut self, incarnation: &str) -> Self {
        self.handle.incarnation = given(incarnation);
        self
    }

    /// Takes its life from the cloud's word for its state, in either letter case.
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

    /// Makes it users' data, which stays without `--delete-data`. `served` is such as "claim shop/postgres-0".
    pub fn storing(mut self, bytes: Option<u64>, served: Option<String>) -> Self {
        self.handle.data = Some(Data { bytes, served });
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

    pub fn remembering(mut self, state: impl Into<Value>) -> Self {
        self.handle.state = state.into();
        self
    }

    pub fn raw(mut self, raw: Value) -> Self {
        self.handle.raw = raw;
        self
    }
}
