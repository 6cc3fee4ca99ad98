//! The trait that authors implement, and its bridge to the generated exports.

use std::marker::PhantomData;

use crate::bindings::exports::khost::plugin::{deleter, lister, manifest};
use crate::cloud::block_on;
use crate::{Description, Item, Progress, Result, Scope, Value, Watch, json};

/// A plugin. Each call gets a fresh instance, so nothing is remembered between calls.
#[allow(async_fn_in_trait)] // A guest has one thread, so `Send` bounds would say nothing.
pub trait Plugin {
    /// What the plugin offers, and every operation that it will call.
    fn describe() -> Description;

    /// All that `source` finds, or an error; never a part. `known` holds the kinds that it needs.
    async fn discover(scope: &Scope, source: &str, known: &[Item]) -> Result<Vec<Item>>;

    /// Starts deleting items of one kind, with one answer for each. Must be safe to repeat.
    async fn delete(scope: &Scope, items: &[Item]) -> Result<Vec<Progress>>;

    /// Looks at items of one kind, with one answer for each. One that is simply still there is `Blocked`.
    async fn poll(scope: &Scope, watches: &[Watch]) -> Result<Vec<Progress>>;

    /// The clusters that have anything left, for `khost clusters` and `khost sweep`.
    async fn clusters(_scope: &Scope) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    /// This plugin's part of `khost dump`.
    async fn dump(_scope: &Scope, items: &[Item]) -> Result<Value> {
        let record = |item: &Item| {
            let raw: Value = item.state()?;
            Ok(json!({"type": item.key.kind, "id": item.key.id, "raw": raw}))
        };
        Ok(json!({"resources": items.iter().map(record).collect::<Result<Vec<_>>>()?}))
    }
}

/// Carries the generated traits for a plugin type of another crate.
pub struct Exported<P>(PhantomData<P>);

impl<P: Plugin> manifest::Guest for Exported<P> {
    fn describe() -> Description {
        P::describe()
    }
}

impl<P: Plugin> lister::Guest for Exported<P> {
    fn discover(scope: Scope, source: String, known: Vec<Item>) -> Result<Vec<Item>> {
        block_on(P::discover(&scope, &source, &known))
    }

    fn clusters(scope: Scope) -> Result<Vec<String>> {
        block_on(P::clusters(&scope))
    }

    fn dump(scope: Scope, items: Vec<Item>) -> Result<String> {
        Ok(block_on(P::dump(&scope, &items))?.to_string())
    }
}

impl<P: Plugin> deleter::Guest for Exported<P> {
    fn delete(scope: Scope, items: Vec<Item>) -> Result<Vec<Progress>> {
        block_on(P::delete(&scope, &items))
    }

    fn poll(scope: Scope, watches: Vec<Watch>) -> Result<Vec<Progress>> {
        block_on(P::poll(&scope, &watches))
    }
}
