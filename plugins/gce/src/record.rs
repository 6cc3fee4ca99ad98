//! One resource of Compute Engine, as the API shows it.

use crate::rules::{Fact, METADATA_KEYS, kind};
use chrono::DateTime;
use khost_judge::{Reference, Relation, Tag};
use khost_sdk::v0_2::{Result, Value};

use crate::api::damaged;
use crate::link::{Link, Place};

pub struct Record(pub Value);

impl Record {
    /// Refuses a record that cannot be named, since leaving it out would hide a leak.
    pub fn new(value: Value) -> Result<Self> {
        match value["selfLink"].as_str().and_then(Link::parse) {
            Some(_) => Ok(Self(value)),
            None => Err(damaged(&format!("it lists {} with no usable selfLink", value["name"]))),
        }
    }

    pub fn link(&self) -> Link<'_> {
        const NONE: Link = Link { project: "", place: Place::GLOBAL, collection: "", name: "" };
        self.0["selfLink"].as_str().and_then(Link::parse).unwrap_or(NONE)
    }

    pub fn name(&self) -> &str {
        self.link().name
    }

    pub fn values(&self, path: &str) -> Vec<&Value> {
        values(&self.0, path)
    }

    pub fn texts(&self, path: &str) -> Vec<&str> {
        self.values(path).into_iter().filter_map(Value::as_str).collect()
    }

    /// The text at a path, or nothing: Google leaves out what is empty.
    pub fn text(&self, path: &str) -> &str {
        self.texts(path).first().copied().unwrap_or_default()
    }

    pub fn flag(&self, name: &str) -> bool {
        self.0[name] == true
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

    /// The id of the network at a path. That of a Shared VPC has its project in front.
    pub fn network(&self, path: &str) -> Option<String> {
        let network = Link::parse(self.text(path))?;
        let is_local = network.project == self.link().project;
        Some(if is_local { network.id() } else { format!("{}/{}", network.project, network.name) })
    }

    /// An instance's labels, or those that a template gives to its instances.
    pub fn labels(&self) -> Vec<Tag> {
        labels(self.0.get("properties").map_or(&self.0["labels"], |properties| &properties["labels"]))
    }

    /// Reads what instances and templates have in common. `root` leads to their settings.
    /// Start-up scripts and the like are left out: they are most of an instance's size, and may hold secrets.
    pub fn read_machine(&self, fact: &mut Fact, root: &str, relation: Relation) {
        let entries = METADATA_KEYS.iter().filter_map(|&key| Some(Tag::new(key, self.metadata(root, key)?)));
        fact.detail.metadata = entries.collect();
        fact.detail.network_tags = self.texts(&format!("{root}tags/items")).into_iter().map(String::from).collect();
        fact.network = self.network(&format!("{root}networkInterfaces/network"));
        for place in ["network", "subnetwork"] {
            self.refer(fact, relation, &format!("{root}networkInterfaces/{place}"));
        }
        let accounts = self.texts(&format!("{root}serviceAccounts/email"));
        let keys = accounts.into_iter().map(|email| khost_judge::Key::new(kind::SERVICE_ACCOUNT, email));
        fact.references.extend(keys.map(|to| Reference { relation, to }));
    }

    pub fn metadata(&self, root: &str, key: &str) -> Option<&str> {
        let entry = self.values(&format!("{root}metadata/items")).into_iter().find(|entry| entry["key"] == key)?;
        entry["value"].as_str()
    }
}

/// Every value at a path such as `networkInterfaces/network`, looking through lists.
pub fn values<'v>(root: &'v Value, path: &str) -> Vec<&'v Value> {
    path.split('/').fold(vec![root], |values, name| {
        let fields = values.into_iter().filter_map(|value| value.get(name));
        fields.flat_map(|field| field.as_array().map_or(std::slice::from_ref(field), Vec::as_slice)).collect()
    })
}

pub fn refer<'l>(fact: &mut Fact, relation: Relation, links: impl IntoIterator<Item = Link<'l>>) {
    fact.references.extend(links.into_iter().flat_map(Link::keys).map(|to| Reference { relation, to }));
}

pub fn labels(object: &Value) -> Vec<Tag> {
    let labels = object.as_object().into_iter().flatten();
    labels.map(|(name, value)| Tag::new(name, value.as_str().unwrap_or_default())).collect()
}

/// Seconds since 1970.
pub fn time(text: &Value) -> Option<u64> {
    DateTime::parse_from_rfc3339(text.as_str()?).ok()?.timestamp().try_into().ok()
}
