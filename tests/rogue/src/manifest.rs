//! The manifest is JSON that a test writes into the built file, so that one build serves every provider.

use std::collections::BTreeMap;
use std::hint::black_box;

use khost_sdk::{Field, Value};
use serde::Deserialize;

use crate::permit;
use crate::sdk::Description;

/// Found and overwritten by tests/plugins/conftest.py.
static SLOT: [u8; 8192] = [b'@'; 8192];

#[derive(Deserialize)]
pub struct Embedded {
    name: String,
    provider: String,
    settings: Vec<String>,
    reads: Vec<Declared>,
    permits: Vec<Declared>,
    /// Used when the scope has none.
    pub script: Value,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Declared {
    pub service: String,
    pub name: String,
    pub permissions: Vec<String>,
    pub bound: BTreeMap<String, String>,
    /// Version 0.1.0 binds these like any other.
    pub parents: BTreeMap<String, String>,
    pub fixed: BTreeMap<String, String>,
    pub free: Vec<String>,
}

pub fn embedded() -> Embedded {
    serde_json::from_slice(black_box(&SLOT)).expect("a manifest in the slot")
}

impl Embedded {
    pub fn description(self) -> Description {
        let mut description = Description::new(&self.name, "0.1.0", &self.provider)
            .setting("script", "What to do", false)
            .kind("widget", 10, self.permits.into_iter().map(permit).collect())
            .source("widgets", &[], &["widget"]);
        description.reads = self.reads.into_iter().map(|read| permit(read).operation).collect();
        self.settings.iter().fold(description, |description, name| description.setting(name, name, true))
    }
}

pub fn fields(map: BTreeMap<String, String>) -> Vec<Field> {
    map.into_iter().map(|(name, value)| Field { name, value }).collect()
}
