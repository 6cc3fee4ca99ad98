//! Firewall rules. Deleting one also takes a permission on its network.

use crate::rules::kind;

use crate::collection::{Collection, Home};
use crate::record::Record;
use crate::resource::Resource;

pub const COLLECTION: Collection = Collection {
    kind: kind::FIREWALL_RULE,
    path: "firewalls",
    homes: &[Home::global("firewalls").needing(&["compute.networks.updatePolicy"])],
    holds: &["network"],
    fields: &["targetTags"],
    read,
};

fn read(record: &Record, resource: &mut Resource) {
    resource.fact.detail.network_tags = record.texts("targetTags").into_iter().map(String::from).collect();
}
