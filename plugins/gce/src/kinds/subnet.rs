//! Subnets.

use crate::collection::{Collection, Home, kind};

pub const COLLECTION: Collection = Collection {
    kind: kind::SUBNET,
    // The description of one in another region may be the only sign of a namesake.
    homes: &[Home::regional("subnetworks").wide()],
    holds: &["network"],
    ..Collection::PLAIN
};
