//! Health checks of backend services: kOps' are regional, Kubernetes' global.

use khost_sdk::{Item, Result};

use crate::api::Api;
use crate::collection::Collection;
use crate::kinds::firewall_rule::Claims;
use crate::link::Level;
use crate::survey::Survey;

pub const COLLECTION: Collection = Collection {
    kind: "HealthCheck",
    path: "healthChecks",
    levels: &[(Level::Global, "healthChecks"), (Level::Regional, "regionHealthChecks")],
    holds: &[],
    fields: &[],
    filter: None,
};

pub async fn discover(api: &Api<'_>) -> Result<Vec<Item>> {
    let (survey, checks) = Survey::with(api, COLLECTION.list(api)).await?;
    let claims = Claims::of(&survey);
    let items = checks.iter().filter_map(|check| match check.link().place.level {
        Level::Global => claims.item(&COLLECTION, check).map(|item| survey.global(item)),
        _ => claims.or_named(&COLLECTION, check, &["api", "kops-controller", "etcd-main"]),
    });
    Ok(items.collect())
}
