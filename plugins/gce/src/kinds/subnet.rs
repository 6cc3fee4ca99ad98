//! Subnets.

use crate::rules::kind;

use crate::collection::{Collection, Home};

pub const COLLECTION: Collection = Collection {
    kind: kind::SUBNET,
    path: "subnetworks",
    // The description of one in another region may be the only sign of a namesake.
    homes: &[Home::regional("subnetworks").wide()],
    holds: &["network"],
    ..Collection::PLAIN
};
