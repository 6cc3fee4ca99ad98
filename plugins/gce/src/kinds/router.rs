//! Cloud Routers, with their NAT.

use khost_ownership::google::kind;

use crate::collection::{Collection, Home};

pub const COLLECTION: Collection = Collection {
    kind: kind::ROUTER,
    path: "routers",
    homes: &[Home::regional("routers")],
    holds: &["network", "nats/subnetworks/name", "nats/natIps"],
    fields: &["description"],
    ..Collection::PLAIN
};
