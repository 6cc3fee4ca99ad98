//! Target TCP proxies, between a forwarding rule and a backend service.

use crate::rules::kind;

use crate::collection::{Collection, Home};

pub const COLLECTION: Collection = Collection {
    kind: kind::TCP_PROXY,
    path: "targetTcpProxies",
    homes: &[Home::global("targetTcpProxies"), Home::regional("regionTargetTcpProxies")],
    holds: &["service"],
    ..Collection::PLAIN
};
