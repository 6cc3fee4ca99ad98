//! What one listing hands to the next, so that what is unrelated is read once in a process.

use std::collections::{BTreeMap, BTreeSet};

use khost_judge::{Key, Tag};
use serde::{Deserialize, Serialize};

#[derive(Default, Deserialize, Serialize)]
pub struct Memo {
    /// By kind and id, the tags that took a call of their own.
    tags: BTreeMap<String, BTreeMap<String, Vec<(String, String)>>>,
    /// By id, the hosted zones that were read whole.
    pub zones: BTreeMap<String, ZoneMemo>,
    /// By stack, the kind and id of each member that it retains.
    pub retained: BTreeMap<String, Vec<(String, String)>>,
    /// By errand, the names for which it found nothing, and a teardown would make nothing.
    pub settled: BTreeMap<String, BTreeSet<String>>,
}

#[derive(Clone, Deserialize, Serialize)]
pub struct ZoneMemo {
    /// The clusters that it was read for. None stands for all.
    pub clusters: Option<BTreeSet<String>>,
    /// The names of the records that mattered to them.
    pub names: BTreeSet<String>,
    /// How many records had other names.
    pub unrelated: usize,
}

impl Memo {
    pub fn tags(&self, key: &Key) -> Option<Vec<Tag>> {
        let pairs = self.tags.get(key.kind)?.get(&key.id)?;
        Some(pairs.iter().map(|(name, value)| Tag::new(name, value)).collect())
    }

    pub fn note_tags(&mut self, key: &Key, tags: &[Tag]) {
        let pairs = tags.iter().map(|tag| (tag.name.clone(), tag.value.clone())).collect();
        self.tags.entry(key.kind.into()).or_default().insert(key.id.clone(), pairs);
    }

    pub fn forget_tags(&mut self, key: &khost_sdk::Key) {
        if let Some(of_kind) = self.tags.get_mut(&key.kind) {
            of_kind.remove(&key.id);
        }
    }
}
