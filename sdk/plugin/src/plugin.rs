//! The trait that authors implement, and its bridge to the generated exports.

use std::collections::BTreeSet;
use std::marker::PhantomData;

use crate::bindings::exports::khost::explain::explainer;
use crate::bindings::exports::khost::outline::outliner;
use crate::bindings::exports::khost::plugin::{deleter, lister, manifest};
use crate::queue::block_on;
use crate::{Description, Error, Finding, Gap, Item, Outline, Progress, Query, Result, Scope, Survey, Value, Watch};
use crate::{Explanation, join_all, json};

/// A survey, and for each of its clusters whether it runs and where.
pub type Outlined = (Survey, Vec<Outline>);

/// A plugin. Each call gets a fresh instance, so nothing is remembered between calls.
///
/// Implement either [`discover`](Self::discover) and [`clusters`](Self::clusters), or [`survey`](Self::survey).
#[allow(async_fn_in_trait)] // A guest has one thread, so `Send` bounds would say nothing.
pub trait Plugin {
    /// What the plugin offers, and every operation that it will call.
    fn describe() -> Description;

    /// All that `source` finds of the scope's cluster, or an error; never a part. `known` holds the kinds that it needs.
    async fn discover(_scope: &Scope, _source: &str, _known: &[Item]) -> Result<Vec<Item>> {
        Err(Error::Other("the plugin implements neither `discover` nor `survey`".into()))
    }

    /// The clusters that have anything left, for `khost clusters` and `khost sweep`.
    async fn clusters(_scope: &Scope) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    /// Lists many clusters at once. Implement it to read an account only once, or to report a part with its gaps.
    async fn survey(scope: &Scope, query: &Query) -> Result<Survey> {
        let mut others = BTreeSet::new();
        if query.others {
            others.extend(Self::clusters(scope).await?);
        }
        for wanted in &query.clusters {
            others.remove(&wanted.name);
        }
        let wanted = query.clusters.iter().map(|wanted| (&wanted.name, &wanted.known[..]));
        let clusters = wanted.chain(others.iter().map(|name| (name, &[][..])));
        let findings = join_all(clusters.map(|(name, known)| find::<Self>(scope, &query.source, name, known))).await;
        Ok(Survey { findings, gaps: Vec::new(), memo: "null".into() })
    }

    /// The survey, with an outline of each cluster that the plugin can tell of. The host calls this one.
    async fn outlined(scope: &Scope, query: &Query) -> Result<Outlined> {
        Ok((Self::survey(scope, query).await?, Vec::new()))
    }

    /// Starts deleting items of one kind, with one answer for each. Must be safe to repeat.
    async fn delete(scope: &Scope, items: &[Item]) -> Result<Vec<Progress>>;

    /// Looks at items of one kind, with one answer for each. One that is simply still there is `Present`.
    async fn poll(scope: &Scope, watches: &[Watch]) -> Result<Vec<Progress>>;

    /// The kind, if this text can only be the id of what [`explain`](Self::explain) takes, and no cluster's name.
    fn kind_of(_id: &str) -> Option<&'static str> {
        None
    }

    /// What holds these resources, for `khost why`.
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

    /// The words of a command that gives an item the tag that [`Scope::keep_tag`] names.
    fn keep_command(_scope: &Scope, _item: &Item) -> Option<Vec<String>> {
        None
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

/// One cluster's part of the default survey. An error is a gap in all that the source yields.
async fn find<P: Plugin + ?Sized>(scope: &Scope, source: &str, cluster: &str, known: &[Item]) -> Finding {
    let scope = Scope { cluster: cluster.into(), settings: scope.settings.clone() };
    let (items, gaps) = match P::discover(&scope, source, known).await {
        Ok(items) => (items, Vec::new()),
        Err(error) => {
            let declared = P::describe().sources.into_iter().find(|declared| declared.name == source);
            let kinds = declared.map(|declared| declared.yields).unwrap_or_default();
            (Vec::new(), vec![Gap { kinds, error, tolerated: false }])
        }
    };
    Finding { cluster: scope.cluster, installers: Vec::new(), items, gaps }
}

/// Carries the generated traits for a plugin type of another crate.
pub struct Exported<P>(PhantomData<P>);

impl<P: Plugin> manifest::Guest for Exported<P> {
    fn describe() -> Description {
        P::describe()
    }
}

impl<P: Plugin> lister::Guest for Exported<P> {
    fn discover(scope: Scope, query: Query) -> Result<Survey> {
        block_on(P::survey(&scope, &query))
    }

    fn regions(scope: Scope) -> Result<Vec<String>> {
        block_on(P::regions(&scope))
    }

    fn alias(scope: Scope) -> Result<Option<String>> {
        block_on(P::alias(&scope))
    }

    fn keep_commands(scope: Scope, items: Vec<Item>) -> Vec<Vec<String>> {
        items.iter().filter_map(|item| P::keep_command(&scope, item)).collect()
    }

    fn dump(scope: Scope, items: Vec<Item>) -> Result<String> {
        Ok(block_on(P::dump(&scope, &items))?.to_string())
    }
}

impl<P: Plugin> outliner::Guest for Exported<P> {
    fn discover_outlined(scope: Scope, query: Query) -> Result<Outlined> {
        block_on(P::outlined(&scope, &query))
    }
}

impl<P: Plugin> explainer::Guest for Exported<P> {
    fn kind_of(id: String) -> Option<String> {
        P::kind_of(&id).map(String::from)
    }

    fn explain(scope: Scope, ids: Vec<String>) -> Result<Explanation> {
        block_on(P::explain(&scope, &ids))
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
