//! Target HTTPS proxies, between a forwarding rule and a URL map.

use crate::rules::kind;

use crate::collection::{Collection, Home};

pub const COLLECTION: Collection = Collection {
    kind: kind::HTTPS_PROXY,
    path: "targetHttpsProxies",
    homes: &[Home::global("targetHttpsProxies"), Home::regional("regionTargetHttpsProxies")],
    holds: &["urlMap", "sslCertificates"],
    ..Collection::PLAIN
};
