//! Unmanaged instance groups, which Kubernetes makes for internal Services.

use khost_sdk::{Item, Result};

use crate::api::Api;
use crate::collection::Collection;
use crate::kinds::firewall_rule::Claims;
use crate::link::Level;
use crate::survey::Survey;

pub const COLLECTION: Collection = Collection {
    kind: "InstanceGroup",
    path: "instanceGroups",
    levels: &[(Level::Zonal, "instanceGroups")],
    holds: &["network", "subnetwork"],
    fields: &[],
    filter: None,
};

pub async fn discover(api: &Api<'_>) -> Result<Vec<Item>> {
    let (survey, groups) = Survey::with(api, COLLECTION.list(api)).await?;
    let claims = Claims::of(&survey);
    Ok(groups.iter().filter_map(|group| claims.item(&COLLECTION, group)).collect())
}
