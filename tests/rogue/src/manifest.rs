//! The manifest is JSON that a test writes into the built file, so that one build serves every provider.

use std::collections::BTreeMap;
use std::hint::black_box;

use khost_sdk::{Description, Field, Operation, Permit, Purpose, Value};
use serde::Deserialize;

/// Found and overwritten by tests/plugins/rogue.py.
static SLOT: [u8; 8192] = [b'@'; 8192];

#[derive(Deserialize)]
pub struct Embedded {
    name: String,
    provider: String,
    pub kind: String,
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
    unprotect: bool,
    /// The subjects.
    bound: BTreeMap<String, String>,
    parents: BTreeMap<String, String>,
    fixed: BTreeMap<String, String>,
    free: Vec<String>,
}

fn permit(declared: Declared) -> Permit {
    Permit {
        operation: Operation { permissions: declared.permissions, ..Operation::new(&declared.service, &declared.name) },
        purpose: if declared.unprotect { Purpose::Unprotect } else { Purpose::Remove },
        subjects: fields(declared.bound),
        parents: fields(declared.parents),
        fixed: fields(declared.fixed),
        free: declared.free,
    }
}

pub fn embedded() -> Embedded {
    serde_json::from_slice(black_box(&SLOT)).expect("a manifest in the slot")
}

impl Embedded {
    pub fn description(self) -> Description {
        let mut description = Description::new(&self.name, "0.1.0", &self.provider)
            .setting("script", "What to do", false)
            .kind(&self.kind, 10, self.permits.into_iter().map(permit).collect())
            .source("widgets", &[], &[&self.kind]);
        description.reads = self.reads.into_iter().map(|read| permit(read).operation).collect();
        self.settings.iter().fold(description, |description, name| description.setting(name, name, true))
    }
}

pub fn fields(map: BTreeMap<String, String>) -> Vec<Field> {
    map.into_iter().map(|(name, value)| Field { name, value }).collect()
}
