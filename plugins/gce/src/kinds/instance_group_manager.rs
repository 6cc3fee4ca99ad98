//! Managed instance groups.

use crate::collection::{Collection, Home, kind};

/// Deleting a manager deletes its group.
const GROUP: &[&str] = &["compute.instanceGroups.delete"];

pub const COLLECTION: Collection = Collection {
    kind: kind::MANAGER,
    homes: &[
        Home::zonal("instanceGroupManagers").needing(GROUP),
        Home::regional("instanceGroupManagers").needing(GROUP),
    ],
    holds: &["instanceTemplate", "versions/instanceTemplate", "targetPools"],
    ..Collection::PLAIN
};
