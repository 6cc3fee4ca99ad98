//! Subnets.

use khost_ownership::google::kind;

use crate::collection::{Collection, Home};

pub const COLLECTION: Collection = Collection {
    kind: kind::SUBNET,
    path: "subnetworks",
    homes: &[Home::regional("subnetworks")],
    holds: &["network"],
    fields: &["description"],
    ..Collection::PLAIN
};
