//! How tags name a cluster, and the one tag that every installer shares.

use super::vocabulary::{Fact, kind};
use khost_judge::{Evidence, Installer, Mark, Stance, Tag};

/// Where a tag has the cluster's name.
#[derive(Clone, Copy)]
pub enum Form {
    /// In its key, after this prefix.
    KeyAfter(&'static str),
    /// As the value of this key.
    ValueOf(&'static str),
}

/// A tag that names a cluster.
pub struct TagRule {
    pub form: Form,
    /// Set if only one installer writes it.
    pub installer: Option<Installer>,
    pub stance: fn(&Fact, &Tag) -> Stance,
}

pub const KUBERNETES_TAG_PREFIX: &str = "kubernetes.io/cluster/";

/// `kubernetes.io/cluster/C`, with the value `owned` or `shared`.
pub const KUBERNETES: TagRule =
    TagRule { form: Form::KeyAfter(KUBERNETES_TAG_PREFIX), installer: None, stance: |_, tag| by_value(tag) };

impl TagRule {
    /// A tag whose value is the cluster's name. People copy such tags to data of their own, so there it is a hint.
    pub const fn naming(key: &'static str, installer: Option<Installer>) -> Self {
        Self { form: Form::ValueOf(key), installer, stance: |fact, _| unless_data(fact, Stance::Owned) }
    }

    pub fn read(&self, fact: &Fact, tag: &Tag) -> Option<Mark> {
        let cluster = match self.form {
            Form::KeyAfter(prefix) => tag.name.strip_prefix(prefix)?,
            Form::ValueOf(key) => (tag.name == key).then_some(tag.value.as_str())?,
        };
        (!cluster.is_empty()).then(|| Mark {
            cluster: cluster.into(),
            stance: (self.stance)(fact, tag),
            installer: self.installer,
            evidence: Evidence::Tag(tag.clone()),
        })
    }
}

/// Letter case counts: no installer writes `Owned`, and kOps keeps what has it.
pub fn by_value(tag: &Tag) -> Stance {
    match tag.value.as_str() {
        "owned" => Stance::Owned,
        "shared" => Stance::Shared,
        _ => Stance::Unclear,
    }
}

/// Data goes only with the `owned` tag.
pub fn unless_data(fact: &Fact, stance: Stance) -> Stance {
    let is_data = [kind::VOLUME, kind::BUCKET, kind::FILE_SYSTEM, kind::LOG_GROUP].contains(&fact.key.kind);
    if is_data { Stance::Hint } else { stance }
}

/// Whether any of these keys is among its tags.
pub fn has_any_tag(fact: &Fact, keys: &[&str]) -> bool {
    keys.iter().any(|key| fact.tag(key).is_some())
}
