//! Legacy HTTP health checks, which target pools use.

use crate::collection::{Collection, Home, kind};

pub const COLLECTION: Collection =
    Collection { kind: kind::HTTP_HEALTH_CHECK, homes: &[Home::global("httpHealthChecks")], ..Collection::PLAIN };
