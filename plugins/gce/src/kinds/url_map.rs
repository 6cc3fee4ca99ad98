//! URL maps, which route requests to backend services.

use crate::rules::kind;

use crate::collection::{Collection, Home};

pub const COLLECTION: Collection = Collection {
    kind: kind::URL_MAP,
    path: "urlMaps",
    homes: &[Home::global("urlMaps"), Home::regional("regionUrlMaps")],
    holds: &[
        "defaultService",
        "defaultRouteAction/weightedBackendServices/backendService",
        "pathMatchers/defaultService",
        "pathMatchers/defaultRouteAction/weightedBackendServices/backendService",
        "pathMatchers/pathRules/service",
        "pathMatchers/pathRules/routeAction/weightedBackendServices/backendService",
        "pathMatchers/routeRules/service",
        "pathMatchers/routeRules/routeAction/weightedBackendServices/backendService",
    ],
    ..Collection::PLAIN
};
