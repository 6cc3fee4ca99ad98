//! Forwarding rules: the front of each load balancer. A DNS record may lead to one in any region.

use crate::collection::{Collection, Home, Record, Resource, kind};

pub const COLLECTION: Collection = Collection {
    kind: kind::FORWARDING_RULE,
    // An endpoint of Private Service Connect takes a permission of its own.
    homes: &[
        Home::regional("forwardingRules").wide().needing(&["compute.forwardingRules.pscDelete"]),
        Home::global("globalForwardingRules").needing(&["compute.globalForwardingRules.pscDelete"]),
    ],
    holds: &["target", "backendService", "network", "subnetwork"],
    fields: &["IPAddress", "labels"],
    read,
    ..Collection::PLAIN
};

fn read(record: &Record, resource: &mut Resource) {
    record.read_addresses(&mut resource.fact, &["IPAddress"]);
}
