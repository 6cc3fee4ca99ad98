//! Cloud Routers, with their NAT.

use khost_ownership::google::kind;

use crate::collection::{Collection, Home};

pub const COLLECTION: Collection = Collection {
    kind: kind::ROUTER,
    path: "routers",
    // One in another region shows a namesake that has no machines just now.
    homes: &[Home::regional("routers").wide()],
    holds: &["network", "nats/subnetworks/name", "nats/natIps"],
    fields: &["description"],
    ..Collection::PLAIN
};
