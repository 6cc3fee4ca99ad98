//! Reserved addresses. Those of other regions are read too, since a DNS record may lead to one.

use crate::collection::{Collection, Home, Record, Relation, Resource, kind};

pub const COLLECTION: Collection = Collection {
    kind: kind::ADDRESS,
    homes: &[
        Home::regional("addresses").wide().needing(&["compute.addresses.deleteInternal"]),
        Home::global("globalAddresses").needing(&["compute.globalAddresses.deleteInternal"]),
    ],
    holds: &["network", "subnetwork"],
    fields: &["address", "addressType", "labels", "users"],
    read,
    ..Collection::PLAIN
};

fn read(record: &Record, resource: &mut Resource) {
    let fact = &mut resource.fact;
    fact.detail.is_internal = record.text("addressType") == "INTERNAL";
    // A forwarding rule gives its address as a number, so the edge comes from this side.
    record.refer(fact, Relation::UsedBy, "users");
    if !fact.references.iter().any(|it| matches!(it.to.kind, kind::FORWARDING_RULE | kind::INSTANCE)) {
        record.read_addresses(fact, &["address"]);
    }
}
