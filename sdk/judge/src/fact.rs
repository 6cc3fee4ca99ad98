//! What a reader learns of one resource. A fact never says whose the resource is.

use std::fmt;

use crate::record::{Record, canonical};

/// Names one resource. The id includes its zone or region where names repeat.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key {
    pub kind: &'static str,
    pub id: String,
}

impl Key {
    pub fn new(kind: &'static str, id: impl Into<String>) -> Self {
        Self { kind, id: id.into() }
    }
}

impl fmt::Display for Key {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}/{}", self.kind, self.id)
    }
}

/// A tag or a label.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Tag {
    pub name: String,
    pub value: String,
}

impl Tag {
    pub fn new(name: impl Into<String>, value: impl Into<String>) -> Self {
        Self { name: name.into(), value: value.into() }
    }
}

impl fmt::Display for Tag {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}={}", self.name, self.value)
    }
}

/// A resource's tags, or why they are not known.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Tags {
    /// Empty for a kind that cannot be tagged.
    Read(Vec<Tag>),
    /// They take a call of their own, which has not been made.
    Unread,
    /// The cloud refused to tell, with this message. That counts as a mark against.
    Unreadable(String),
}

/// How a resource stands to another. Every edge of a plan comes from these.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Relation {
    /// The other cannot go while this one is there: an instance uses its subnet.
    Uses,
    /// This one cannot go while the other is there: a volume is used by its instance.
    UsedBy,
    /// Deleting this one removes the other too: a stack contains its members.
    Contains,
    /// Deleting the other removes this one too: a boot volume is part of its instance.
    PartOf,
    /// This one would make the other again: a scaling group recreates its instances.
    Recreates,
    /// It only mentions the other. That can be evidence, and orders nothing.
    Names,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Reference {
    pub relation: Relation,
    pub to: Key,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Life {
    Live,
    /// Being deleted. A stranger's then holds nothing.
    Ending,
    /// Deleted and still listed. It can be evidence, and gets no verdict.
    Ended,
}

/// The cloud's own protection against deletion.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Protection {
    pub reason: String,
    pub liftable: bool,
}

/// One resource. `D` is what only its cloud's rules need to know.
#[derive(Clone, Debug, PartialEq)]
pub struct Fact<D = ()> {
    pub key: Key,
    /// The name that the API gives it, or else its id. Naming rules read this.
    pub name: String,
    pub tags: Tags,
    /// It belongs to no region.
    pub global: bool,
    /// The id of the network that it is in. A network is in itself.
    pub network: Option<String>,
    /// Seconds since 1970.
    pub created: Option<u64>,
    pub life: Life,
    pub protection: Option<Protection>,
    /// It comes and goes with another resource, as a default security group does. It gets no verdict.
    pub implicit: bool,
    /// The IP addresses and host names at which it answers. Set them with [`Fact::at`].
    pub addresses: Vec<String>,
    /// Set for a DNS record.
    pub record: Option<Box<Record>>,
    pub references: Vec<Reference>,
    pub detail: D,
}

impl<D: Default> Fact<D> {
    /// A live, regional resource with no tags, named by its id.
    pub fn new(kind: &'static str, id: impl Into<String>) -> Self {
        let key = Key::new(kind, id);
        Self {
            name: key.id.clone(),
            key,
            tags: Tags::Read(Vec::new()),
            global: false,
            network: None,
            created: None,
            life: Life::Live,
            protection: None,
            implicit: false,
            addresses: Vec::new(),
            record: None,
            references: Vec::new(),
            detail: D::default(),
        }
    }
}

impl<D> Fact<D> {
    pub fn named(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// Adds to its tags, which then count as read.
    pub fn tagged(mut self, tags: impl IntoIterator<Item = Tag>) -> Self {
        match &mut self.tags {
            Tags::Read(known) => known.extend(tags),
            unknown => *unknown = Tags::Read(tags.into_iter().collect()),
        }
        self
    }

    /// An empty id counts as none.
    pub fn within<'a>(self, network: impl Into<Option<&'a str>>) -> Self {
        Self { network: network.into().filter(|id| !id.is_empty()).map(String::from), ..self }
    }

    /// Adds a reference to each of these ids, but for empty and repeated ones.
    pub fn refer(mut self, relation: Relation, kind: &'static str, ids: impl IntoIterator<Item: AsRef<str>>) -> Self {
        let ids = ids.into_iter().filter(|id| !id.as_ref().is_empty());
        self.references.extend(ids.map(|id| Reference { relation, to: Key::new(kind, id.as_ref()) }));
        self.references.sort();
        self.references.dedup();
        self
    }

    /// Adds IP addresses or host names, in any spelling.
    pub fn at(mut self, addresses: impl IntoIterator<Item: AsRef<str>>) -> Self {
        let addresses = addresses.into_iter().map(|address| canonical(address.as_ref()));
        self.addresses.extend(addresses.filter(|address| !address.is_empty()));
        self.addresses.sort();
        self.addresses.dedup();
        self
    }

    /// Makes it a DNS record, which is global and named by its domain name.
    pub fn publishing(self, record: Record) -> Self {
        Self { name: record.name.clone(), global: true, record: Some(Box::new(record)), ..self }
    }

    pub fn with(self, detail: D) -> Self {
        Self { detail, ..self }
    }

    pub fn is(&self, kind: &str) -> bool {
        self.key.kind == kind
    }

    /// The tags that are known.
    pub fn known_tags(&self) -> &[Tag] {
        match &self.tags {
            Tags::Read(tags) => tags,
            Tags::Unread | Tags::Unreadable(_) => &[],
        }
    }

    pub fn tag(&self, name: &str) -> Option<&str> {
        self.known_tags().iter().find(|tag| tag.name == name).map(|tag| tag.value.as_str())
    }

    /// What it refers to of one kind, in any relation.
    pub fn referred<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = &'a Key> + Clone {
        self.references.iter().map(|reference| &reference.to).filter(move |key| key.kind == kind)
    }

    /// What it refers to in one relation.
    pub fn related(&self, relation: Relation) -> impl Iterator<Item = &Key> + Clone {
        self.references.iter().filter(move |reference| reference.relation == relation).map(|reference| &reference.to)
    }

    /// How a reason speaks of it: "load-balancer api-x".
    pub fn title(&self) -> String {
        format!("{} {}", self.key.kind, self.name)
    }
}
