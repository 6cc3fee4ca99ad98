//! What every kind implements, and its part of the manifest.

use khost_sdk::converge::{Action, Intent, Step, TaskKind, Write};
use khost_sdk::{Operation, Result};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use crate::render::Sheet;
use crate::resource::{Problems, Seen, Who};
use crate::{permissions, schema};

/// Operations, by service.
pub type Operations = &'static [(&'static str, &'static [&'static str])];

/// One kind. The type is its spec, and its doc comments are the schema's descriptions.
pub trait Resource: DeserializeOwned + JsonSchema {
    const KIND: &str;
    const READS: Operations;
    const WRITES: Operations;
    const RENDERED_TYPES: &[&str];

    fn validate(&self, who: Who, problems: &mut Problems);
    async fn find(&self, who: Who<'_>) -> Result<Seen>;
    /// Asked only of a resource that exists and differs.
    fn check(&self, _seen: &Seen) -> Result<Action> {
        Ok(Action::Update)
    }
    async fn apply(&self, who: Who<'_>, seen: &Seen, intent: &Intent) -> Result<Step>;
    async fn render(&self, who: Who<'_>, sheet: &mut Sheet) -> Result<()>;
}

fn operations(table: Operations) -> impl Iterator<Item = Operation> {
    table.iter().flat_map(|(service, names)| names.iter().map(|name| permissions::operation(service, name)))
}

pub fn reads<R: Resource>() -> impl Iterator<Item = Operation> {
    operations(R::READS)
}

pub fn task_kind<R: Resource>() -> TaskKind {
    let write = |Operation { service, name, permissions, .. }| Write { service, name, permissions };
    TaskKind {
        name: R::KIND.into(),
        schema: schema::of::<R>().to_string(),
        writes: operations(R::WRITES).map(write).collect(),
        rendered_types: R::RENDERED_TYPES.iter().map(|&name| name.into()).collect(),
    }
}
