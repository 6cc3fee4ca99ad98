//! The cluster's network. Its default routes go with it.

use khost_sdk::{Claim, Evidence, Item, Result};

use crate::api::Api;
use crate::collection::Collection;
use crate::link::Level;
use crate::survey::{Survey, note};

pub const COLLECTION: Collection = Collection {
    kind: "Network",
    path: "networks",
    levels: &[(Level::Global, "networks")],
    holds: &[],
    fields: &["subnetworks", "autoCreateSubnetworks"],
    filter: None,
};

pub async fn discover(api: &Api<'_>) -> Result<Vec<Item>> {
    let (survey, ()) = Survey::with(api, async { Ok(()) }).await?;
    let items = survey.project.networks.iter().filter_map(|network| {
        if survey.stem.is(network.name()) {
            return Some(survey.global(survey.owned(&COLLECTION, network, Evidence::Name("<cluster>".into()))));
        }
        let is_used = !survey.users("networkInterfaces/network", network.link()).is_empty();
        is_used.then(|| COLLECTION.item(network, Claim::Shared, note("the cluster uses it, but it has another name")))
    });
    Ok(items.collect())
}
