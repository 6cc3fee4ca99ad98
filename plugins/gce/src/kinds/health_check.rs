//! The health checks of backend services.

use crate::rules::kind;

use crate::collection::{Collection, Home};

pub const COLLECTION: Collection = Collection {
    kind: kind::HEALTH_CHECK,
    path: "healthChecks",
    homes: &[Home::global("healthChecks"), Home::regional("regionHealthChecks")],
    ..Collection::PLAIN
};
