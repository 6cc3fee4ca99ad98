//! Finds and deletes what a kOps cluster has on AWS. Each kind is one file in `kinds/`.

#[macro_use]
mod reading;

mod clusters;
mod dump;
mod finding;
mod kind;
mod kinds;
mod listing;
mod poll;
mod read_ahead;
mod writing;
mod wrong_region;

use khost_sdk::{Description, Error, Item, Plugin, Progress, Result, Scope, Value, Watch};

use crate::kind::Kind;
use crate::listing::Listing;

struct Aws;

khost_sdk::export!(Aws);

impl Plugin for Aws {
    fn describe() -> Description {
        let mut description = Description::new("aws", env!("CARGO_PKG_VERSION"), "aws")
            .setting("region", "The region that the cluster is in", true)
            .setting("vpc", "The VPC that is meant, if several carry the cluster's tags", false)
            .read(dump::images());
        for kind in kinds::ALL {
            description = (kind.reads)().into_iter().fold(description, Description::read);
            // One source a kind, so that a kind that may not be listed can be skipped alone.
            description = description.kind(kind.name, kind.max_batch, (kind.permits)());
            description = description.source(kind.name, kind.needs, &[kind.name]);
        }
        description.source(read_ahead::SOURCE, &[], &[])
    }

    async fn discover(scope: &Scope, source: &str, known: &[Item]) -> Result<Vec<Item>> {
        if source == read_ahead::SOURCE {
            read_ahead::read_ahead(scope).await;
            return Ok(Vec::new());
        }
        let listing = Listing::start(scope, known).await?;
        let items = match source {
            kinds::iam_role::NAME => wrong_region::roles(&listing, scope.require("region")?).await?,
            _ => (kind_named(source)?.list)(&listing).await?,
        };
        Ok(listing.finish(items))
    }

    async fn delete(_: &Scope, items: &[Item]) -> Result<Vec<Progress>> {
        let Some(first) = items.first() else { return Ok(Vec::new()) };
        Ok((kind_named(&first.key.kind)?.delete)(items).await?)
    }

    async fn poll(scope: &Scope, watches: &[Watch]) -> Result<Vec<Progress>> {
        let Some(first) = watches.first() else { return Ok(Vec::new()) };
        Ok(poll::poll(&scope.cluster, kind_named(&first.item.key.kind)?, watches).await?)
    }

    async fn clusters(scope: &Scope) -> Result<Vec<String>> {
        Ok(clusters::clusters(scope.require("region")?).await?)
    }

    async fn dump(scope: &Scope, items: &[Item]) -> Result<Value> {
        Ok(dump::dump(&scope.cluster, items).await?)
    }
}

fn kind_named(name: &str) -> Result<&'static Kind> {
    let found = kinds::ALL.iter().find(|kind| kind.name == name);
    found.copied().ok_or_else(|| Error::Invalid(format!("the AWS plugin has no kind `{name}`")))
}
