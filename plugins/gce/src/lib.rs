//! Finds and deletes what kOps and Kubernetes made for a cluster on Google Cloud.

mod api;
mod clusters;
mod collection;
mod dump;
mod holders;
mod kinds;
mod link;
mod names;
mod operation;
mod record;
mod survey;

use khost_sdk::{Description, Error, Item, Plugin, Progress, Result, Scope, Value, Watch, join_all};

use api::Api;
use collection::Collection;
use kinds::{dns_record, instance, service_account};

struct Gce;

khost_sdk::export!(Gce);

impl Plugin for Gce {
    fn describe() -> Description {
        let manifest = Description::new("gce", env!("CARGO_PKG_VERSION"), "google")
            .setting("region", "The cluster's region, such as us-central1. All its zones are covered.", true)
            .setting("project", "The id of the cluster's project.", true);
        [survey::describe, kinds::describe, holders::describe, operation::describe]
            .iter()
            .fold(manifest, |manifest, describe| describe(manifest))
    }

    async fn discover(scope: &Scope, source: &str, _known: &[Item]) -> Result<Vec<Item>> {
        let api = Api::new(scope)?;
        names::check(api.cluster)?;
        match source {
            holders::SOURCE => holders::discover(&api).await,
            kind => kinds::discover(&api, kind).await,
        }
    }

    async fn delete(scope: &Scope, items: &[Item]) -> Result<Vec<Progress>> {
        let api = &Api::new(scope)?;
        let answers = match items.first().map(|item| item.key.kind.as_str()) {
            None => Vec::new(),
            Some(dns_record::KIND) => join_all(items.iter().map(|item| dns_record::delete(api, item))).await,
            Some(service_account::KIND) => join_all(items.iter().map(|item| service_account::delete(api, item))).await,
            Some(instance::KIND) => instance::delete(api, items).await?,
            Some(kind) => {
                let collection = collection_of(kind)?;
                join_all(items.iter().map(|item| collection.delete(api, item))).await
            }
        };
        Ok(answers.into_iter().map(Progress::from).collect())
    }

    async fn poll(scope: &Scope, watches: &[Watch]) -> Result<Vec<Progress>> {
        let api = &Api::new(scope)?;
        let items = watches.iter().map(|watch| &watch.item);
        match watches.first().map(|watch| watch.item.key.kind.as_str()) {
            None => Ok(Vec::new()),
            Some(dns_record::KIND) => {
                join_all(items.map(|item| dns_record::poll(api, item))).await.into_iter().collect()
            }
            Some(service_account::KIND) => {
                join_all(items.map(|item| service_account::poll(api, item))).await.into_iter().collect()
            }
            Some(kind) => operation::poll(api, collection_of(kind)?, watches).await,
        }
    }

    async fn clusters(scope: &Scope) -> Result<Vec<String>> {
        clusters::list(&Api::new(scope)?).await
    }

    async fn dump(scope: &Scope, items: &[Item]) -> Result<Value> {
        dump::dump(&Api::new(scope)?, items).await
    }
}

fn collection_of(kind: &str) -> Result<&'static Collection> {
    let found = kinds::COMPUTE.iter().copied().find(|collection| collection.kind == kind);
    found.ok_or_else(|| Error::Other(format!("the gce plugin has no kind {kind}")))
}
