//! Backend services.

use crate::collection::{Collection, Home, kind};

pub const COLLECTION: Collection = Collection {
    kind: kind::BACKEND_SERVICE,
    homes: &[Home::global("backendServices"), Home::regional("regionBackendServices")],
    holds: &["healthChecks", "backends/group", "network"],
    ..Collection::PLAIN
};
