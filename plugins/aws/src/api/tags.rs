//! Tags, as the services list them.

use std::collections::BTreeMap;

use serde::Deserialize;

#[derive(Clone, Deserialize)]
pub struct Tag {
    #[serde(alias = "Key")]
    pub key: String,
    #[serde(default, alias = "Value")]
    pub value: String,
}

/// Tags as a service lists them.
pub trait TagList {
    fn plain(&self) -> Vec<khost_judge::Tag>;
}

impl TagList for [Tag] {
    fn plain(&self) -> Vec<khost_judge::Tag> {
        self.iter().map(|tag| khost_judge::Tag::new(&tag.key, &tag.value)).collect()
    }
}

/// Tags as the services that speak JSON have them.
pub type TagMap = BTreeMap<String, String>;

impl TagList for TagMap {
    fn plain(&self) -> Vec<khost_judge::Tag> {
        self.iter().map(|(name, value)| khost_judge::Tag::new(name, value)).collect()
    }
}
