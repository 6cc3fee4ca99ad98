//! An Ocean's launch specs, also called virtual node groups.

use khost_sdk::{Description, Evidence, Item, Result, Scope, try_join_all};

use crate::api::Collection;
use crate::instance_group;

pub const KIND: &str = "launchspec";

pub fn describe(manifest: Description) -> Description {
    let specs = Collection::LaunchSpecs(String::new());
    manifest.read(specs.read()).source(KIND, &[], &[KIND]).kind(KIND, 20, vec![specs.permit()])
}

pub async fn discover(scope: &Scope) -> Result<Vec<Item>> {
    let oceans = instance_group::items(scope, Collection::Oceans).await?;
    let lists = oceans.iter().filter(|ocean| ocean.is_owned()).map(|ocean| of_ocean(scope, ocean));
    Ok(try_join_all(lists).await?.concat())
}

async fn of_ocean(scope: &Scope, ocean: &Item) -> Result<Vec<Item>> {
    let collection = Collection::LaunchSpecs(ocean.key.id.clone());
    let specs = collection.list().await?;
    let items = specs.iter().map(|spec| collection.item(KIND, spec, &scope.cluster, Evidence::Via(ocean.key.clone())));
    items.map(|item| Ok(item?.blocking(instance_group::KIND, [&ocean.key.id]))).collect()
}
