//! Routes. Deleting one also takes a permission on its network.

use crate::collection::{Collection, Home, Record, Relation, Resource, kind};

pub const COLLECTION: Collection = Collection {
    kind: kind::ROUTE,
    homes: &[Home::global("routes").needing(&["compute.networks.updatePolicy"])],
    holds: &["network", "nextHopIlb"],
    fields: &["nextHopInstance", "nextHopNetwork", "nextHopPeering", "nextHopHub", "warnings/code"],
    read,
    ..Collection::PLAIN
};

fn read(record: &Record, resource: &mut Resource) {
    let fact = &mut resource.fact;
    record.refer(fact, Relation::Names, "nextHopInstance");
    fact.detail.is_hop_missing = record.texts("warnings/code").contains(&"NEXT_HOP_INSTANCE_NOT_FOUND");
    // Google makes these, and removes them with their network, subnet or peering.
    let has_own_hop = ["nextHopNetwork", "nextHopPeering", "nextHopHub"].iter().any(|hop| !record.text(hop).is_empty());
    fact.implicit = has_own_hop || record.name().starts_with("default-route-");
}
