//! One resource of Compute Engine, as the API shows it.

use std::ops::Deref;

use khost_kit::judge::{Reference, Relation, Tag};
use khost_kit::rest::{self, damaged};
use khost_kit::sdk::Result;

use crate::link::{Link, Place};
use crate::rules::{Detail, Fact, METADATA_KEYS, kind};

pub type Resource = khost_kit::Resource<Detail>;

pub struct Record(pub rest::Record);

impl Deref for Record {
    type Target = rest::Record;

    fn deref(&self) -> &rest::Record {
        &self.0
    }
}

impl Record {
    /// Refuses a record that cannot be named, since leaving it out would hide a leak.
    pub fn new(record: rest::Record) -> Result<Self> {
        match Link::parse(record.text("selfLink")) {
            Some(_) => Ok(Self(record)),
            None => Err(damaged(&format!("it lists {} with no usable selfLink", record.0["name"]))),
        }
    }

    pub fn link(&self) -> Link<'_> {
        const NONE: Link = Link { project: "", place: Place::GLOBAL, collection: "", name: "" };
        self.0.0["selfLink"].as_str().and_then(Link::parse).unwrap_or(NONE)
    }

    pub fn name(&self) -> &str {
        self.link().name
    }

    /// The links at a path that stay in this project. Another project may use the same names.
    pub fn links(&self, path: &str) -> Vec<Link<'_>> {
        let project = self.link().project;
        self.texts(path).into_iter().filter_map(Link::parse).filter(|link| link.project == project).collect()
    }

    /// Adds a reference to each link at a path.
    pub fn refer(&self, fact: &mut Fact, relation: Relation, path: &str) {
        refer(fact, relation, self.links(path));
    }

    /// Says that the fact answers at the IP addresses at these paths.
    pub fn read_addresses(&self, fact: &mut Fact, paths: &[&str]) {
        // An IPv6 address may come as a range.
        let addresses = paths.iter().flat_map(|path| self.texts(path)).filter_map(|text| text.split('/').next());
        fact.addresses = Fact::new(fact.key.kind, "").at(addresses).addresses;
    }

    /// The id of the network at a path.
    pub fn network(&self, path: &str) -> Option<String> {
        Some(Link::parse(self.text(path))?.id_from(self.link().project))
    }

    /// Reads what instances and templates have in common. `root` leads to their settings.
    /// Start-up scripts and the like are left out: they are most of an instance's size, and may hold secrets.
    pub fn read_machine(&self, fact: &mut Fact, root: &str, relation: Relation) {
        let entries = METADATA_KEYS.iter().filter_map(|&key| Some(Tag::new(key, self.metadata(root, key)?)));
        fact.detail.metadata = entries.collect();
        fact.detail.network_tags = self.ids(&format!("{root}tags/items"));
        fact.network = self.network(&format!("{root}networkInterfaces/network"));
        for place in ["network", "subnetwork"] {
            self.refer(fact, relation, &format!("{root}networkInterfaces/{place}"));
        }
        let accounts = self.texts(&format!("{root}serviceAccounts/email"));
        let keys = accounts.into_iter().map(|email| khost_kit::judge::Key::new(kind::SERVICE_ACCOUNT, email));
        fact.references.extend(keys.map(|to| Reference { relation, to }));
    }

    pub fn metadata(&self, root: &str, key: &str) -> Option<&str> {
        let entry = self.values(&format!("{root}metadata/items")).into_iter().find(|entry| entry["key"] == key)?;
        entry["value"].as_str()
    }
}

pub fn refer<'l>(fact: &mut Fact, relation: Relation, links: impl IntoIterator<Item = Link<'l>>) {
    fact.references.extend(links.into_iter().flat_map(Link::keys).map(|to| Reference { relation, to }));
}
