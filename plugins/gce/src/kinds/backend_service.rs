//! Backend services.

use crate::rules::kind;

use crate::collection::{Collection, Home};

pub const COLLECTION: Collection = Collection {
    kind: kind::BACKEND_SERVICE,
    path: "backendServices",
    homes: &[Home::global("backendServices"), Home::regional("regionBackendServices")],
    holds: &["healthChecks", "backends/group", "network"],
    ..Collection::PLAIN
};
