//! The trait that authors implement, and the plugin that it makes.

use std::collections::BTreeMap;
use std::marker::PhantomData;

use khost_sdk::{Description, Error, Item, Outlined, Plugin, Progress, Query, Result, Scope, Survey, Value, Watch};
use khost_sdk::{Explanation, json, try_join_all};

use crate::item::WITNESS;
use crate::kind::{Kind, Kinds};

#[allow(async_fn_in_trait)] // A guest has one thread, so `Send` bounds would say nothing.
pub trait Cloud {
    /// What only this cloud's rules need to know of a resource.
    type Detail: 'static;
    /// The name of its one listing.
    const SOURCE: &str = "account";

    /// Its name, provider and settings, and the reads that belong to no kind.
    fn manifest() -> Description;

    fn kinds() -> Kinds<Self::Detail>;

    /// Reads the account into a [`Stock`](crate::Stock), and ends with [`Stock::survey`](crate::Stock::survey).
    async fn survey(scope: &Scope, query: &Query) -> Result<Outlined>;

    /// The kind, if this text can only be the id of what [`explain`](Self::explain) takes, and no cluster's name.
    fn kind_of(_id: &str) -> Option<&'static str> {
        None
    }

    /// What holds these resources, for `khost why`. It ends with [`Stock::explain`](crate::Stock::explain).
    async fn explain(_scope: &Scope, _ids: &[String]) -> Result<Explanation> {
        Err(Error::Invalid("this plugin cannot tell what holds a resource".into()))
    }

    /// The regions that the account has enabled, for `--all-regions`.
    async fn regions(_scope: &Scope) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    /// The name that people know the account by.
    async fn alias(_scope: &Scope) -> Result<Option<String>> {
        Ok(None)
    }

    /// The words of a command that gives an item the tag `khost-keep`.
    fn keep_command(_scope: &Scope, _item: &Item) -> Option<Vec<String>> {
        None
    }

    /// Its part of `khost dump`. Records are read afresh: they may hold secrets, so no item has them.
    async fn dump(scope: &Scope, items: &[Item]) -> Result<Value> {
        let of_kind = async |kind: &dyn Kind<Self::Detail>| {
            let items: Vec<_> = items.iter().filter(|item| item.is_owned() && item.key.kind == kind.name()).collect();
            let found = if items.is_empty() { Vec::new() } else { kind.look(scope, &items).await? };
            let mut raw: BTreeMap<_, _> = found.into_iter().map(|it| (it.fact.key.id, it.handle.raw)).collect();
            let entry = |id: &String| Some(json!({"type": kind.name(), "id": id, "raw": raw.remove(id)?}));
            Result::<Vec<_>>::Ok(items.iter().map(|item| &item.key.id).filter_map(entry).collect())
        };
        Ok(json!({"resources": try_join_all(Self::kinds().into_iter().map(of_kind)).await?.concat()}))
    }
}

/// The plugin that a [`Cloud`] makes.
pub struct Kit<C>(PhantomData<C>);

impl<C: Cloud> Kit<C> {
    fn kind_for(item: &Item) -> Result<&'static dyn Kind<C::Detail>> {
        let found = C::kinds().into_iter().find(|kind| kind.name() == item.key.kind);
        found.ok_or_else(|| Error::Invalid(format!("the plugin has no kind `{}`", item.key.kind)))
    }
}

impl<C: Cloud> Plugin for Kit<C> {
    fn describe() -> Description {
        let kinds = C::kinds();
        let names: Vec<_> = kinds.iter().map(|kind| kind.name()).collect();
        kinds.iter().fold(C::manifest(), |manifest, kind| kind.describe(manifest)).source(C::SOURCE, &[WITNESS], &names)
    }

    async fn survey(scope: &Scope, query: &Query) -> Result<Survey> {
        Ok(C::survey(scope, query).await?.0)
    }

    async fn outlined(scope: &Scope, query: &Query) -> Result<Outlined> {
        C::survey(scope, query).await
    }

    async fn delete(scope: &Scope, items: &[Item]) -> Result<Vec<Progress>> {
        let Some(first) = items.first() else { return Ok(Vec::new()) };
        Self::kind_for(first)?.delete(scope, items).await
    }

    async fn poll(scope: &Scope, watches: &[Watch]) -> Result<Vec<Progress>> {
        let Some(first) = watches.first() else { return Ok(Vec::new()) };
        Self::kind_for(&first.item)?.poll(scope, watches).await
    }

    fn kind_of(id: &str) -> Option<&'static str> {
        C::kind_of(id)
    }

    async fn explain(scope: &Scope, ids: &[String]) -> Result<Explanation> {
        C::explain(scope, ids).await
    }

    async fn regions(scope: &Scope) -> Result<Vec<String>> {
        C::regions(scope).await
    }

    async fn alias(scope: &Scope) -> Result<Option<String>> {
        C::alias(scope).await
    }

    fn keep_command(scope: &Scope, item: &Item) -> Option<Vec<String>> {
        C::keep_command(scope, item)
    }

    async fn dump(scope: &Scope, items: &[Item]) -> Result<Value> {
        C::dump(scope, items).await
    }
}
