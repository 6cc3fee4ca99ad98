//! Managed instance groups.

use khost_ownership::google::kind;

use crate::collection::{Collection, Home};

pub const COLLECTION: Collection = Collection {
    kind: kind::MANAGER,
    path: "instanceGroupManagers",
    homes: &[Home::zonal("instanceGroupManagers"), Home::regional("instanceGroupManagers")],
    holds: &["instanceTemplate", "versions/instanceTemplate", "targetPools"],
    ..Collection::PLAIN
};
