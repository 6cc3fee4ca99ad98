//! What a source is asked and what it answers; wit/0.2.0/lister.wit explains the fields.

use std::sync::Arc;

pub use khost_engine::listing::Gap;
use khost_engine::listing::Outline;

use crate::item::Item;

#[derive(Clone, Debug, Default)]
pub struct Wanted {
    pub name: String,
    pub known: Vec<Arc<Item>>,
    pub remembered: Vec<Arc<Item>>,
}

#[derive(Clone, Debug, Default)]
pub struct Query {
    pub clusters: Vec<Wanted>,
    pub others: bool,
    pub brief: bool,
    pub leftovers: bool,
    pub skipped_kinds: Vec<String>,
    pub memo: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Finding {
    pub cluster: String,
    pub installers: Vec<String>,
    pub items: Vec<Arc<Item>>,
    pub gaps: Vec<Gap>,
    /// From a plugin that has the interface in wit/outline, and fills it.
    pub outline: Option<Outline>,
}

#[derive(Debug, Default)]
pub struct Survey {
    pub findings: Vec<Finding>,
    pub gaps: Vec<Gap>,
    pub memo: Option<String>,
}
