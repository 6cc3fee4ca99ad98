//! Reads and deletes what Kubernetes clusters have on AWS. Each kind is one file in `kinds/`.
//! Whose a thing is gets decided in `rules/`.

mod account;
mod api;
mod discovery;
mod dump;
mod ec2_record;
mod finding;
mod gaps;
mod keep;
mod kind;
mod kinds;
mod memo;
mod progress;
mod reading;
mod resource;
mod rules;
mod survey;
mod tag_reads;
mod tagging;
mod writing;

use khost_sdk::v0_2::{Description, Error, Item, Plugin, Progress, Query, Result, Scope, Survey, Value, Watch};

use crate::kind::Kind;

pub use crate::api::{AwsError, AwsResult};
pub use crate::rules::{KUBERNETES_TAG_PREFIX, LEGACY_TAG, Whose, kind as kind_names, whose};

pub struct Aws;

#[cfg(feature = "component")]
khost_sdk::v0_2::export!(Aws);

impl Plugin for Aws {
    fn describe() -> Description {
        let mut description = Description::new("aws", env!("CARGO_PKG_VERSION"), "aws")
            .setting("region", "The region that the cluster is in", true)
            .setting("vpc", "The VPC that is meant, if several carry the cluster's tags", false)
            .read(dump::images());
        description = account::reads().into_iter().fold(description, Description::read);
        for kind in kinds::ALL {
            description = (kind.reads)().into_iter().fold(description, Description::read);
            description = description.kind(kind.name, kind.max_batch, (kind.permits)());
        }
        description.source("account", &[], &kinds::ALL.iter().map(|kind| kind.name).collect::<Vec<_>>())
    }

    async fn survey(scope: &Scope, query: &Query) -> Result<Survey> {
        discovery::discover(scope, query).await
    }

    async fn delete(_: &Scope, items: &[Item]) -> Result<Vec<Progress>> {
        let Some(first) = items.first() else { return Ok(Vec::new()) };
        Ok(progress::delete(kind_of(first)?, items).await)
    }

    async fn poll(_: &Scope, watches: &[Watch]) -> Result<Vec<Progress>> {
        let Some(first) = watches.first() else { return Ok(Vec::new()) };
        Ok(progress::poll(kind_of(&first.item)?, watches).await?)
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

fn kind_of(item: &Item) -> Result<&'static Kind> {
    let name = &item.key.kind;
    kinds::named(name).ok_or_else(|| Error::Invalid(format!("the AWS plugin has no kind `{name}`")))
}
