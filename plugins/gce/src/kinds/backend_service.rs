//! Backend services of internal load balancers. Global ones are never the cluster's, but can hold its groups.

use khost_sdk::{Item, Result};

use crate::api::Api;
use crate::collection::Collection;
use crate::kinds::firewall_rule::Claims;
use crate::link::Level;
use crate::survey::Survey;

pub const COLLECTION: Collection = Collection {
    kind: "BackendService",
    path: "backendServices",
    levels: &[(Level::Global, "backendServices"), (Level::Regional, "regionBackendServices")],
    holds: &["healthChecks", "backends/group", "network"],
    fields: &[],
    filter: None,
};

pub async fn discover(api: &Api<'_>) -> Result<Vec<Item>> {
    let regional = COLLECTION.list_where(api, |service| service.link().place.level == Level::Regional);
    let (survey, services) = Survey::with(api, regional).await?;
    let claims = Claims::of(&survey);
    Ok(services.iter().filter_map(|it| claims.or_named(&COLLECTION, it, &["api", "kops-controller", "etcd"])).collect())
}
