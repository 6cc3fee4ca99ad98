//! Target pools, of the public API and of Kubernetes' external Services.

use khost_sdk::{Item, Result};

use crate::api::Api;
use crate::collection::Collection;
use crate::kinds::firewall_rule::Claims;
use crate::link::Level;
use crate::survey::Survey;

pub const COLLECTION: Collection = Collection {
    kind: "TargetPool",
    path: "targetPools",
    levels: &[(Level::Regional, "targetPools")],
    holds: &["healthChecks", "backupPool"],
    fields: &[],
    filter: None,
};

pub async fn discover(api: &Api<'_>) -> Result<Vec<Item>> {
    let (survey, pools) = Survey::with(api, COLLECTION.list(api)).await?;
    let claims = Claims::of(&survey);
    Ok(pools.iter().filter_map(|pool| claims.or_named(&COLLECTION, pool, &["api"])).collect())
}
