//! Target HTTPS proxies, between a forwarding rule and a URL map.

use crate::collection::{Collection, Home, kind};

pub const COLLECTION: Collection = Collection {
    kind: kind::HTTPS_PROXY,
    homes: &[Home::global("targetHttpsProxies"), Home::regional("regionTargetHttpsProxies")],
    holds: &["urlMap", "sslCertificates"],
    ..Collection::PLAIN
};
