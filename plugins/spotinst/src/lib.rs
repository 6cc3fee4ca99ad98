//! Finds and deletes a cluster's Elastigroups, Oceans and launch specs in Spot's API.

mod api;
mod instance_group;
mod launch_spec;
mod marks;

use std::collections::BTreeSet;

use khost_sdk::{
    Description, Error, Item, Plugin, Progress, Result, Scope, Value, Watch, join_all, json, try_join_all,
};

use api::Collection;

struct Spotinst;

khost_sdk::export!(Spotinst);

impl Plugin for Spotinst {
    fn describe() -> Description {
        let manifest = Description::new("spotinst", env!("CARGO_PKG_VERSION"), "spotinst");
        let manifest = manifest.setting("region", "The cluster's AWS region, such as eu-west-1.", true);
        launch_spec::describe(instance_group::describe(manifest))
    }

    async fn discover(scope: &Scope, source: &str, _known: &[Item]) -> Result<Vec<Item>> {
        match source {
            launch_spec::KIND => launch_spec::discover(scope).await,
            _ => instance_group::discover(scope).await,
        }
    }

    async fn delete(_scope: &Scope, items: &[Item]) -> Result<Vec<Progress>> {
        Ok(join_all(items.iter().map(delete)).await.into_iter().map(Progress::from).collect())
    }

    async fn poll(scope: &Scope, watches: &[Watch]) -> Result<Vec<Progress>> {
        let items: Vec<&Item> = watches.iter().map(|watch| &watch.item).collect();
        let progress = |record: Option<Value>| match record.map(|it| marks::objection(&it, &scope.cluster)) {
            None => Progress::Gone,
            Some(Some(why)) => Progress::Failed(Error::Protected(format!("it now {why}"))),
            Some(None) => Progress::Blocked("it still exists".into()),
        };
        Ok(look_up(&items).await?.into_iter().map(progress).collect())
    }

    async fn clusters(scope: &Scope) -> Result<Vec<String>> {
        instance_group::clusters(scope).await
    }

    /// Records are read afresh: an item's state is saved in plans, so it holds no user data.
    async fn dump(_scope: &Scope, items: &[Item]) -> Result<Value> {
        let items: Vec<&Item> = items.iter().filter(|item| item.is_owned()).collect();
        let found = items.iter().zip(look_up(&items).await?);
        let entries =
            found.filter_map(|(item, raw)| Some(json!({"type": item.key.kind, "id": item.key.id, "raw": raw?})));
        Ok(json!({"resources": entries.collect::<Vec<_>>()}))
    }
}

async fn delete(item: &Item) -> Result<Progress> {
    let Err(refusal) = api::call(item.state::<Collection>()?.deletion(&item.key.id)).await else {
        return Ok(Progress::Gone);
    };
    // Spot does not document its answer to a second delete, so an unknown one is checked against the list.
    let is_gone = refusal.is_not_found || look_up(&[item]).await.is_ok_and(|found| found == [None]);
    if is_gone { Ok(Progress::Gone) } else { Err(refusal.error) }
}

/// The record of each item that still exists. Each list is read once.
async fn look_up(items: &[&Item]) -> Result<Vec<Option<Value>>> {
    let collections = items.iter().map(|item| item.state()).collect::<Result<BTreeSet<Collection>>>()?;
    let lists = try_join_all(collections.iter().map(Collection::list)).await?;
    Ok(items.iter().map(|item| lists.iter().flatten().find(|record| record["id"] == item.key.id).cloned()).collect())
}
