//! How tags name a cluster.

use super::vocabulary::{Detail, Fact, kind};
use khost_judge::{Form, Installer, Stance};

pub type TagRule = khost_judge::TagRule<Detail>;

pub const KUBERNETES_TAG_PREFIX: &str = "kubernetes.io/cluster/";

/// A tag whose value is the cluster's name. People copy such tags to data of their own, so there it is a hint.
pub const fn naming(key: &'static str, installer: Option<Installer>) -> TagRule {
    TagRule { form: Form::ValueOf(key), installer, stance: |fact, _| unless_data(fact, Stance::Owned) }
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
