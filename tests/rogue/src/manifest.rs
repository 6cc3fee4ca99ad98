//! The manifest is JSON that a test writes into the built file, so that one build serves every provider.

use std::collections::BTreeMap;
use std::hint::black_box;

use khost_sdk::{Description, Field, Operation, Permit, Value};
use serde::Deserialize;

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
struct Declared {
    service: String,
    name: String,
    permissions: Vec<String>,
    bound: BTreeMap<String, String>,
    fixed: BTreeMap<String, String>,
    free: Vec<String>,
}

pub fn embedded() -> Embedded {
    serde_json::from_slice(black_box(&SLOT)).expect("a manifest in the slot")
}

impl Embedded {
    pub fn description(self) -> Description {
        let mut description = Description::new(&self.name, "0.1.0", &self.provider)
            .setting("script", "What to do", false)
            .kind("widget", 10, self.permits.into_iter().map(Declared::permit).collect())
            .source("widgets", &[], &["widget"]);
        description.reads = self.reads.into_iter().map(|read| read.permit().operation).collect();
        self.settings.iter().fold(description, |description, name| description.setting(name, name, true))
    }
}

impl Declared {
    fn permit(self) -> Permit {
        let fields = |map: BTreeMap<_, _>| map.into_iter().map(|(name, value)| Field { name, value }).collect();
        Permit {
            operation: Operation { service: self.service, name: self.name, permissions: self.permissions },
            bound: fields(self.bound),
            fixed: fields(self.fixed),
            free: self.free,
        }
    }
}
