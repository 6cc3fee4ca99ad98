//! Reads an Azure subscription, and deletes what `rules/` finds to be a cluster's.

mod arm;
mod arm_type;
mod id;
mod interest;
mod kinds;
mod locks;
mod operation;
mod permissions;
mod reading;
mod rules;
mod whole_group;

use khost_kit::prelude::*;
use khost_kit::sdk::Explanation;

use crate::arm::Arm;
use crate::id::Id;
use crate::rules::{Detail, kind};

struct Azure;
khost_kit::export!(Azure);

impl Cloud for Azure {
    type Detail = Detail;
    const SOURCE: &str = "subscription";

    fn manifest() -> Description {
        let manifest = Description::new("azure", env!("CARGO_PKG_VERSION"), "azure")
            .setting("region", "The cluster's region, such as westeurope.", true)
            .setting("project", "The id of the cluster's subscription.", true);
        let reads = [
            arm::reads(),
            locks::reads(),
            operation::reads(),
            permissions::reads(),
            reading::reads(),
            whole_group::reads(),
        ];
        reads.concat().into_iter().fold(manifest, Description::read)
    }

    fn kinds() -> Kinds<Detail> {
        kinds::all()
    }

    async fn survey(scope: &Scope, query: &Query) -> Result<Outlined> {
        reading::survey(&Arm::new(scope)?, scope.require("region")?, query).await
    }

    fn kind_of(id: &str) -> Option<&'static str> {
        Some(Id::new(id)).filter(Id::is_explained).map(|id| id.key().kind)
    }

    async fn explain(scope: &Scope, ids: &[String]) -> Result<Explanation> {
        reading::explain(&Arm::new(scope)?, scope.require("region")?, ids).await
    }

    async fn regions(scope: &Scope) -> Result<Vec<String>> {
        Arm::new(scope)?.regions_in_use().await
    }

    async fn alias(scope: &Scope) -> Result<Option<String>> {
        Ok(Arm::new(scope)?.display_name().await)
    }

    fn keep_command(scope: &Scope, item: &Item) -> Option<Vec<String>> {
        let id = item.selected("id").filter(|_| !kind::UNTAGGED.contains(&item.key.kind.as_str()))?;
        let (name, value) = scope.keep_tag();
        let tag = format!("{name}={value}");
        let words = ["az", "tag", "update", "--resource-id", id, "--operation", "merge", "--tags", &tag];
        Some(words.map(String::from).into())
    }
}
