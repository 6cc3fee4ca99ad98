//! Target TCP proxies, between a forwarding rule and a backend service.

use crate::collection::{Collection, Home, kind};

pub const COLLECTION: Collection = Collection {
    kind: kind::TCP_PROXY,
    homes: &[Home::global("targetTcpProxies"), Home::regional("regionTargetTcpProxies")],
    holds: &["service"],
    ..Collection::PLAIN
};
