//! Firewall rules. Deleting one also takes a permission on its network.

use crate::collection::{Collection, Home, Record, Resource, kind};

pub const COLLECTION: Collection = Collection {
    kind: kind::FIREWALL_RULE,
    homes: &[Home::global("firewalls").needing(&["compute.networks.updatePolicy"])],
    holds: &["network"],
    fields: &["targetTags"],
    read,
    ..Collection::PLAIN
};

fn read(record: &Record, resource: &mut Resource) {
    resource.fact.detail.network_tags = record.ids("targetTags");
}
