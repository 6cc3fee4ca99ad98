//! Network endpoint groups, which lead to pods or nodes. One holds its network.

use crate::rules::kind;
use khost_sdk::v0_2::{Description, Value, json};

use crate::api::{self, Api, COMPUTE, Failure};
use crate::collection::{BATCH, Collection, Home};
use crate::link::{Level, Link, last_segment};
use crate::record::Record;
use crate::resource::Resource;

pub const COLLECTION: Collection = Collection {
    kind: kind::ENDPOINT_GROUP,
    path: "networkEndpointGroups",
    homes: &[Home::zonal("networkEndpointGroups").optional().needing(&["compute.instances.use"])],
    holds: &["network", "subnetwork"],
    fields: &["description", "size"],
    read,
};

fn read(record: &Record, resource: &mut Resource) {
    // A regional group leads to a service, and has no size.
    let is_regional = record.link().place.level == Level::Regional;
    resource.fact.detail.has_unknown_members = is_regional || record.0["size"].as_u64().is_some_and(|size| size > 0);
}

pub fn describe(manifest: Description) -> Description {
    let path = "zones/{zone}/networkEndpointGroups/{name}/listNetworkEndpoints";
    let members = COMPUTE.operation("POST", path, &["compute.networkEndpointGroups.get"]);
    COLLECTION.describe(manifest.read(members), Vec::new(), BATCH)
}

/// The id of each endpoint's instance, if it has one.
pub async fn members(api: &Api<'_>, group: Link<'_>) -> Result<Vec<Option<String>>, Failure> {
    if group.place.level != Level::Zonal {
        return Ok(vec![None]);
    }
    let request = api.request(COMPUTE, "POST", &format!("{}/listNetworkEndpoints", group.path())).json(&json!({}));
    let request = request.query("fields", "nextPageToken,items/networkEndpoint(instance,ipAddress)");
    let id = |entry: &Value| {
        Some(format!("{}/{}", group.place.name, last_segment(entry["networkEndpoint"]["instance"].as_str()?)))
    };
    api::list_if_exists(request, "items", |entry| Ok(Some(id(&entry)))).await
}
