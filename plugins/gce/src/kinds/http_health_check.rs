//! Legacy HTTP health checks, which target pools use.

use khost_sdk::{Item, Result};

use crate::api::Api;
use crate::collection::Collection;
use crate::kinds::firewall_rule::Claims;
use crate::link::Level;
use crate::survey::Survey;

pub const COLLECTION: Collection = Collection {
    kind: "HTTP HealthCheck",
    path: "httpHealthChecks",
    levels: &[(Level::Global, "httpHealthChecks")],
    holds: &[],
    fields: &[],
    filter: None,
};

pub async fn discover(api: &Api<'_>) -> Result<Vec<Item>> {
    let (survey, checks) = Survey::with(api, COLLECTION.list(api)).await?;
    let claims = Claims::of(&survey);
    let items = checks.iter().filter_map(|check| claims.or_named(&COLLECTION, check, &["api"]));
    Ok(items.map(|item| survey.global(item)).collect())
}
