//! Target HTTP proxies, between a forwarding rule and a URL map.

use crate::rules::kind;

use crate::collection::{Collection, Home};

pub const COLLECTION: Collection = Collection {
    kind: kind::HTTP_PROXY,
    path: "targetHttpProxies",
    homes: &[Home::global("targetHttpProxies"), Home::regional("regionTargetHttpProxies")],
    holds: &["urlMap"],
    ..Collection::PLAIN
};
