//! Unmanaged instance groups. The list has the managed ones too, which go with their managers.

use crate::collection::{Collection, Home, Members, Record, Resource, kind};

pub const COLLECTION: Collection = Collection {
    kind: kind::INSTANCE_GROUP,
    homes: &[Home::zonal("instanceGroups")],
    holds: &["network", "subnetwork"],
    fields: &["size"],
    read,
    members: Some(Members {
        verb: "listInstances",
        permissions: &["compute.instanceGroups.get", "compute.instanceGroups.list"],
        instance: "instance",
        fields: "instance",
    }),
    ..Collection::PLAIN
};

fn read(record: &Record, resource: &mut Resource) {
    resource.fact.detail.has_unknown_members = record.number("size").is_some_and(|size| size > 0);
}
