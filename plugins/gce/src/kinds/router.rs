//! Cloud Routers, with their NAT.

use crate::collection::{Collection, Home, Record, Resource, kind};

const NAT_SOURCES: &str = "nats/sourceSubnetworkIpRangesToNat";

pub const COLLECTION: Collection = Collection {
    kind: kind::ROUTER,
    // One in another region shows a namesake that has no machines just now.
    homes: &[Home::regional("routers").wide()],
    holds: &["network", "nats/subnetworks/name", "nats/natIps"],
    fields: &[NAT_SOURCES],
    read,
    ..Collection::PLAIN
};

fn read(record: &Record, resource: &mut Resource) {
    let is_for_all = |sources: &&str| sources.starts_with("ALL_SUBNETWORKS");
    resource.fact.detail.serves_all_subnets = record.texts(NAT_SOURCES).iter().any(is_for_all);
}
