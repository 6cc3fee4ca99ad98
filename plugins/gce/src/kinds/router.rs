//! The Cloud NAT router of a private cluster.

use khost_sdk::{Item, Result};

use crate::api::Api;
use crate::collection::Collection;
use crate::link::Level;
use crate::survey::Survey;

pub const COLLECTION: Collection = Collection {
    kind: "Router",
    path: "routers",
    levels: &[(Level::Regional, "routers")],
    holds: &["network", "nats/subnetworks/name", "nats/natIps"],
    fields: &[],
    filter: None,
};

pub async fn discover(api: &Api<'_>) -> Result<Vec<Item>> {
    let (survey, routers) = Survey::with(api, COLLECTION.list(api)).await?;
    Ok(routers.iter().filter_map(|it| Some(survey.owned(&COLLECTION, it, survey.named(it, &["nat"])?))).collect())
}
