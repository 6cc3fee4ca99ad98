//! URL maps, which route requests to backend services.

use crate::collection::{Collection, Home, kind};

pub const COLLECTION: Collection = Collection {
    kind: kind::URL_MAP,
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
