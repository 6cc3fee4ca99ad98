//! Target HTTP proxies, between a forwarding rule and a URL map.

use crate::collection::{Collection, Home, kind};

pub const COLLECTION: Collection = Collection {
    kind: kind::HTTP_PROXY,
    homes: &[Home::global("targetHttpProxies"), Home::regional("regionTargetHttpProxies")],
    holds: &["urlMap"],
    ..Collection::PLAIN
};
