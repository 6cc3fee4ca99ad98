//! Network endpoint groups, which lead to pods or nodes. One holds its network.

use crate::collection::{Collection, Home, Members, Record, Resource, kind};
use crate::link::Level;

pub const COLLECTION: Collection = Collection {
    kind: kind::ENDPOINT_GROUP,
    homes: &[Home::zonal("networkEndpointGroups").needing(&["compute.instances.use"])],
    holds: &["network", "subnetwork"],
    fields: &["size"],
    read,
    members: Some(Members {
        verb: "listNetworkEndpoints",
        permissions: &["compute.networkEndpointGroups.get"],
        instance: "networkEndpoint/instance",
        fields: "networkEndpoint(instance,ipAddress)",
    }),
    ..Collection::PLAIN
};

fn read(record: &Record, resource: &mut Resource) {
    // A regional group leads to a service, and has no size.
    let is_regional = record.link().place.level == Level::Regional;
    resource.fact.detail.has_unknown_members = is_regional || record.number("size").is_some_and(|size| size > 0);
}
