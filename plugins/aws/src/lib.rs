//! Reads and deletes what Kubernetes clusters have on AWS. Each kind is one file in `kinds/`.
//! Whose a thing is gets decided in `rules/`.

mod abroad;
mod account;
mod api;
mod dump;
mod ec2_record;
mod keep;
mod kind;
mod kinds;
mod memo;
mod reading;
mod resource;
mod rules;
mod survey;
mod tag_reads;
mod tagging;
mod writing;

use khost_kit::{Cloud, Kinds, Outlined};
use khost_sdk::{Description, Explanation, Item, Query, Result, Scope, Value};

use crate::rules::Detail;

pub use crate::api::{AwsError, AwsResult};
pub use crate::rules::{KUBERNETES_TAG_PREFIX, LEGACY_TAG, Whose, kind as kind_names, whose};

pub struct Aws;

#[cfg(feature = "component")]
khost_kit::export!(Aws);

impl Cloud for Aws {
    type Detail = Detail;

    fn manifest() -> Description {
        let manifest = Description::new("aws", env!("CARGO_PKG_VERSION"), "aws")
            .setting("region", "The region that the cluster is in", true)
            .setting("vpc", "The VPC that is meant, if several carry the cluster's tags", false)
            .read(dump::images());
        account::reads().into_iter().fold(manifest, Description::read)
    }

    fn kinds() -> Kinds<Detail> {
        kinds::for_the_kit()
    }

    async fn survey(scope: &Scope, query: &Query) -> Result<Outlined> {
        survey::survey(scope, query).await
    }

    fn kind_of(id: &str) -> Option<&'static str> {
        survey::kind_of(id)
    }

    async fn explain(scope: &Scope, ids: &[String]) -> Result<Explanation> {
        survey::explain(scope, ids).await
    }

    async fn regions(_: &Scope) -> Result<Vec<String>> {
        Ok(account::regions().await?)
    }

    async fn alias(_: &Scope) -> Result<Option<String>> {
        Ok(account::alias().await?)
    }

    fn keep_command(scope: &Scope, item: &Item) -> Option<Vec<String>> {
        keep::command(scope, item)
    }

    async fn dump(scope: &Scope, items: &[Item]) -> Result<Value> {
        Ok(dump::dump(&scope.cluster, items).await?)
    }
}
