//! Instance templates. They hold nothing, not even their subnet.

use crate::collection::{Collection, Home, Record, Relation, Resource, kind};

pub const COLLECTION: Collection = Collection {
    kind: kind::TEMPLATE,
    homes: &[Home::global("instanceTemplates"), Home::regional("instanceTemplates")],
    fields: &[
        "properties/labels",
        "properties/metadata/items",
        "properties/tags/items",
        "properties/networkInterfaces/network",
        "properties/networkInterfaces/subnetwork",
        "properties/serviceAccounts/email",
    ],
    read,
    ..Collection::PLAIN
};

fn read(record: &Record, resource: &mut Resource) {
    record.read_machine(&mut resource.fact, "properties/", Relation::Names);
}
