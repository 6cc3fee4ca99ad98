//! Managed instance groups.

use crate::rules::kind;

use crate::collection::{Collection, Home};

/// Deleting a manager deletes its group.
const GROUP: &[&str] = &["compute.instanceGroups.delete"];

pub const COLLECTION: Collection = Collection {
    kind: kind::MANAGER,
    path: "instanceGroupManagers",
    homes: &[
        Home::zonal("instanceGroupManagers").needing(GROUP),
        Home::regional("instanceGroupManagers").needing(GROUP),
    ],
    holds: &["instanceTemplate", "versions/instanceTemplate", "targetPools"],
    ..Collection::PLAIN
};
