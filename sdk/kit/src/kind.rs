//! What each kind of resource provides, and how its deletions are watched.

use std::collections::BTreeMap;
use std::pin::Pin;

use khost_judge::Life;
use khost_sdk::{Description, Item, Progress, Query, Result, Scope, Watch, join_all};

use crate::item::tag_fields;
use crate::resource::Resource;

/// Work in progress, boxed so that what joins it is compiled once for each result and not for each caller.
pub type Task<'a, T> = Pin<Box<dyn Future<Output = T> + 'a>>;
pub type Kinds<D = ()> = Vec<&'static dyn Kind<D>>;

/// A kind only reads and deletes. Whose a resource is gets decided by the rules.
pub trait Kind<D: 'static> {
    fn name(&self) -> &'static str;

    /// Adds the kind to a manifest, with every operation that it calls.
    fn describe(&self, manifest: Description) -> Description;

    /// All that could matter to the query, or an error. Only [`Stock::list`](crate::Stock::list) calls it.
    fn list<'a>(&'a self, _scope: &'a Scope, _query: &'a Query) -> Task<'a, Result<Vec<Resource<D>>>> {
        Box::pin(async { Ok(Vec::new()) })
    }

    /// Reads these afresh. Those that are gone are left out, and others may be added.
    fn look<'a>(&'a self, scope: &'a Scope, items: &'a [&'a Item]) -> Task<'a, Result<Vec<Resource<D>>>>;

    /// One answer for each item. Must be safe to repeat.
    fn delete<'a>(&'a self, scope: &'a Scope, items: &'a [Item]) -> Task<'a, Result<Vec<Progress>>>;

    /// What the operations behind these tickets say. One that the cloud has forgotten is left out.
    fn operations<'a>(
        &'a self,
        _scope: &'a Scope,
        _tickets: &'a [&'a str],
    ) -> Task<'a, Result<BTreeMap<String, Progress>>> {
        Box::pin(async { Ok(BTreeMap::new()) })
    }

    /// Where an item stands that no operation tells of, given what has its id now.
    fn standing(&self, watch: &Watch, found: Option<&Resource<D>>) -> Progress {
        standing(watch, found)
    }

    /// Asks the operations first, since a resource may leave its list while it still holds others.
    fn poll<'a>(&'a self, scope: &'a Scope, watches: &'a [Watch]) -> Task<'a, Result<Vec<Progress>>> {
        Box::pin(async move {
            let tickets = watches.iter().filter_map(|watch| watch.ticket.as_deref());
            let tickets: Vec<_> = tickets.filter(|ticket| !ticket.is_empty()).collect();
            let told = if tickets.is_empty() { BTreeMap::new() } else { self.operations(scope, &tickets).await? };
            let news = |watch: &Watch| told.get(watch.ticket.as_ref()?).cloned();

            let open: Vec<_> = watches.iter().filter(|watch| news(watch).is_none()).map(|watch| &watch.item).collect();
            let found = if open.is_empty() { Vec::new() } else { self.look(scope, &open).await? };
            let found: BTreeMap<_, _> = found.iter().map(|resource| (resource.id(), resource)).collect();
            let looked_up = |watch: &Watch| self.standing(watch, found.get(watch.item.key.id.as_str()).copied());
            Ok(watches.iter().map(|watch| news(watch).unwrap_or_else(|| looked_up(watch))).collect())
        })
    }
}

/// What [`Kind::standing`] answers by default.
pub fn standing<D>(watch: &Watch, found: Option<&Resource<D>>) -> Progress {
    let Some(Resource { fact, handle }) = found.filter(|found| found.handle.is_of(&watch.item)) else {
        return Progress::Gone;
    };
    match (fact.life, &handle.setback) {
        (Life::Ended, _) => Progress::Gone,
        (Life::Ending, _) => Progress::Pending(watch.ticket.clone().unwrap_or_default()),
        // Whatever held it may have gone since, and the same call then does the rest.
        (Life::Live, Some(reason)) if watch.ticket.is_some() => Progress::Blocked(reason.clone()),
        (Life::Live, _) => Progress::Present(tag_fields(fact)),
    }
}

/// Deletes each item on its own, side by side. One's failure is no other's.
pub fn each<'a>(
    items: &'a [Item],
    delete: impl AsyncFn(&Item) -> Result<Progress> + 'a,
) -> Task<'a, Result<Vec<Progress>>> {
    Box::pin(async move {
        let tasks: Vec<_> = items.iter().map(|item| Box::pin(delete(item)) as Task<_>).collect();
        Ok(join_all(tasks).await.into_iter().map(Progress::from).collect())
    })
}
