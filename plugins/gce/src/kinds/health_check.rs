//! The health checks of backend services.

use crate::collection::{Collection, Home, kind};

pub const COLLECTION: Collection = Collection {
    kind: kind::HEALTH_CHECK,
    homes: &[Home::global("healthChecks"), Home::regional("regionHealthChecks")],
    ..Collection::PLAIN
};
