//! Reads a Google Cloud project, and deletes what `rules/` finds to be a cluster's.

mod api;
mod collection;
mod dump;
mod gaps;
mod keep;
mod kinds;
mod link;
mod operation;
mod poll;
mod project;
mod reading;
mod record;
mod resource;
mod rules;
mod survey;

use crate::rules::kind;
use khost_sdk::v0_2::{Description, Item, Plugin, Progress, Query, Result, Scope, Survey, Value, Watch, join_all};

use api::Api;
use kinds::{dns_record, dns_zone, gke_cluster, instance, service_account};

struct Gce;

khost_sdk::v0_2::export!(Gce);

impl Plugin for Gce {
    fn describe() -> Description {
        let manifest = Description::new("gce", env!("CARGO_PKG_VERSION"), "google")
            .setting("region", "The cluster's region, such as us-central1. All its zones are covered.", true)
            .setting("project", "The id of the cluster's project.", true);
        [project::describe, kinds::describe, operation::describe, survey::describe]
            .iter()
            .fold(manifest, |manifest, describe| describe(manifest))
    }

    async fn survey(scope: &Scope, query: &Query) -> Result<Survey> {
        survey::survey(scope, query).await
    }

    async fn delete(scope: &Scope, items: &[Item]) -> Result<Vec<Progress>> {
        let api = &Api::new(scope)?;
        let delete = async |item: &Item| match item.key.kind.as_str() {
            kind::DNS_RECORD => dns_record::delete(api, item).await,
            kind::DNS_ZONE => dns_zone::delete(api, item).await,
            kind::GKE_CLUSTER => gke_cluster::delete(api, item).await,
            kind::SERVICE_ACCOUNT => service_account::delete(api, item).await,
            _ => operation::delete(api, item).await,
        };
        let answers = match items.first() {
            Some(first) if first.key.kind == kind::INSTANCE => instance::delete(api, items).await?,
            _ => join_all(items.iter().map(delete)).await,
        };
        Ok(answers.into_iter().map(Progress::from).collect())
    }

    async fn poll(scope: &Scope, watches: &[Watch]) -> Result<Vec<Progress>> {
        let api = &Api::new(scope)?;
        let items = watches.iter().map(|watch| &watch.item);
        let answers = match watches.first().map(|watch| watch.item.key.kind.as_str()) {
            None => Vec::new(),
            Some(kind::DNS_RECORD) => join_all(items.map(|item| dns_record::poll(api, item))).await,
            Some(kind::DNS_ZONE) => join_all(items.map(|item| dns_zone::poll(api, item))).await,
            Some(kind::GKE_CLUSTER) => join_all(watches.iter().map(|watch| gke_cluster::poll(api, watch))).await,
            Some(kind::SERVICE_ACCOUNT) => join_all(items.map(|item| service_account::poll(api, item))).await,
            Some(kind) => return poll::poll(api, kinds::collection(kind)?, watches).await,
        };
        Ok(answers.into_iter().map(Progress::from).collect())
    }

    async fn regions(scope: &Scope) -> Result<Vec<String>> {
        project::regions(&Api::anywhere(scope)?).await
    }

    async fn alias(scope: &Scope) -> Result<Option<String>> {
        Ok(project::display_name(&Api::anywhere(scope)?).await)
    }

    fn keep_command(scope: &Scope, item: &Item) -> Option<Vec<String>> {
        keep::command(scope.setting("project")?, item)
    }

    async fn dump(scope: &Scope, items: &[Item]) -> Result<Value> {
        dump::dump(&Api::new(scope)?, items).await
    }
}
