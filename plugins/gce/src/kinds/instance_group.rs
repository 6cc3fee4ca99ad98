//! Unmanaged instance groups. The list has the managed ones too, which go with their managers.

use crate::rules::kind;
use khost_sdk::v0_2::{Description, json};

use crate::api::{self, Api, COMPUTE, Failure};
use crate::collection::{BATCH, Collection, Home};
use crate::link::Link;
use crate::record::Record;
use crate::resource::Resource;

pub const COLLECTION: Collection = Collection {
    kind: kind::INSTANCE_GROUP,
    path: "instanceGroups",
    homes: &[Home::zonal("instanceGroups")],
    holds: &["network", "subnetwork"],
    fields: &["size"],
    read,
};

fn read(record: &Record, resource: &mut Resource) {
    resource.fact.detail.has_unknown_members = record.0["size"].as_u64().is_some_and(|size| size > 0);
}

pub fn describe(manifest: Description) -> Description {
    let path = "zones/{zone}/instanceGroups/{name}/listInstances";
    let members = COMPUTE.operation("POST", path, &["compute.instanceGroups.get", "compute.instanceGroups.list"]);
    COLLECTION.describe(manifest.read(members), Vec::new(), BATCH)
}

/// The id of each member.
pub async fn members(api: &Api<'_>, group: Link<'_>) -> Result<Vec<Option<String>>, Failure> {
    let request = api.request(COMPUTE, "POST", &format!("{}/listInstances", group.path())).json(&json!({}));
    let request = request.query("fields", "nextPageToken,items/instance");
    api::list_if_exists(request, "items", |it| Ok(Some(Link::parse(api::required(&it, "instance")?).map(Link::id))))
        .await
}
