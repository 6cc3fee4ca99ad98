//! Legacy HTTP health checks, which target pools use.

use crate::rules::kind;

use crate::collection::{Collection, Home};

pub const COLLECTION: Collection = Collection {
    kind: kind::HTTP_HEALTH_CHECK,
    path: "httpHealthChecks",
    homes: &[Home::global("httpHealthChecks")],
    ..Collection::PLAIN
};
