//! One resource of Compute Engine, as the API shows it.

use chrono::DateTime;
use khost_sdk::{Error, Field, Result, Value};

use crate::link::{Link, Place};
use crate::names::LABEL;

pub struct Record(pub Value);

impl Record {
    /// Refuses a record that cannot be named, since leaving it out would hide a leak.
    pub fn new(value: Value) -> Result<Self> {
        match value["selfLink"].as_str().and_then(Link::parse) {
            Some(_) => Ok(Self(value)),
            None => Err(Error::Other(format!("Compute Engine listed {} with no usable selfLink", value["name"]))),
        }
    }

    pub fn link(&self) -> Link<'_> {
        const NONE: Link = Link { project: "", place: Place::GLOBAL, collection: "", name: "" };
        Link::parse(self.text("selfLink")).unwrap_or(NONE)
    }

    pub fn name(&self) -> &str {
        self.link().name
    }

    /// Every value at a path such as `networkInterfaces/network`, looking through lists.
    pub fn values(&self, path: &str) -> Vec<&Value> {
        path.split('/').fold(vec![&self.0], |values, name| {
            let fields = values.into_iter().filter_map(|value| value.get(name));
            fields.flat_map(|field| field.as_array().map_or(std::slice::from_ref(field), Vec::as_slice)).collect()
        })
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

    /// The path of an instance's setting, which a template has under `properties`.
    pub fn setting(&self, path: &str) -> String {
        if self.0.get("properties").is_some() { format!("properties/{path}") } else { path.into() }
    }

    pub fn labels(&self) -> Vec<Field> {
        let labels = self.values(&self.setting("labels")).into_iter().filter_map(Value::as_object).flatten();
        labels.map(|(name, value)| Field::new(name, value.as_str().unwrap_or_default())).collect()
    }

    pub fn cluster_label(&self) -> Option<&str> {
        self.values(&self.setting("labels")).first()?[LABEL].as_str()
    }

    pub fn metadata(&self, key: &str) -> Option<&str> {
        let entry = self.values(&self.setting("metadata/items")).into_iter().find(|entry| entry["key"] == key)?;
        entry["value"].as_str().map(str::trim)
    }

    /// The cluster that the metadata names. GKE uses the same key for clusters that are not kOps'.
    pub fn cluster_name(&self) -> Option<&str> {
        let is_gke = self.metadata("cluster-uid").or(self.metadata("cluster-location")).is_some();
        self.metadata("cluster-name").filter(|_| !is_gke)
    }

    /// Drops start-up scripts and the like, which are most of an instance's size.
    pub fn slim(mut self) -> Self {
        const KEPT: [&str; 5] = ["cluster-name", "cluster-uid", "cluster-location", "created-by", "instance-template"];
        let pointer = format!("/{}", self.setting("metadata/items"));
        if let Some(Value::Array(entries)) = self.0.pointer_mut(&pointer) {
            entries.retain(|entry| KEPT.iter().any(|key| entry["key"] == *key));
        }
        self
    }

    pub fn created(&self) -> Option<u64> {
        DateTime::parse_from_rfc3339(self.text("creationTimestamp")).ok()?.timestamp().try_into().ok()
    }
}
