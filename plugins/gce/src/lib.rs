//! Reads a Google Cloud project, and deletes what `rules/` finds to be a cluster's.

mod api;
mod collection;
mod dump;
mod entity;
mod keep;
mod kinds;
mod link;
mod operation;
mod project;
mod reading;
mod record;
mod refusal;
mod rules;
mod why;

use khost_kit::sdk::{Description, Explanation, Item, Query, Result, Scope, Value};
use khost_kit::{Cloud, Kinds, Outlined};

use api::Api;

struct Gce;

khost_kit::export!(Gce);

impl Cloud for Gce {
    type Detail = rules::Detail;
    const SOURCE: &str = "project";

    fn manifest() -> Description {
        let manifest = Description::new("gce", env!("CARGO_PKG_VERSION"), "google")
            .setting("region", "The cluster's region, such as us-central1. All its zones are covered.", true)
            .setting("project", "The id of the cluster's project.", true);
        operation::describe(project::describe(manifest))
    }

    fn kinds() -> Kinds<Self::Detail> {
        kinds::all()
    }

    async fn survey(scope: &Scope, query: &Query) -> Result<Outlined> {
        reading::survey(&Api::new(scope)?, query).await
    }

    fn kind_of(id: &str) -> Option<&'static str> {
        why::kind_of(id)
    }

    async fn explain(scope: &Scope, ids: &[String]) -> Result<Explanation> {
        why::explain(&Api::new(scope)?, ids).await
    }

    async fn regions(scope: &Scope) -> Result<Vec<String>> {
        project::regions(&Api::anywhere(scope)?).await
    }

    async fn alias(scope: &Scope) -> Result<Option<String>> {
        Ok(project::display_name(&Api::anywhere(scope)?).await)
    }

    fn keep_command(scope: &Scope, item: &Item) -> Option<Vec<String>> {
        keep::command(scope, item)
    }

    async fn dump(scope: &Scope, items: &[Item]) -> Result<Value> {
        dump::dump(scope, items).await
    }
}
