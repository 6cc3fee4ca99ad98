//! Persistent disks, zonal and regional.

use crate::rules::{kind, served};
use khost_kit::judge::Relation;
use khost_kit::sdk::Data;

use crate::collection::{Collection, Home};
use crate::record::{Record, Resource};

pub const COLLECTION: Collection = Collection {
    kind: kind::DISK,
    path: "disks",
    homes: &[Home::zonal("disks"), Home::regional("disks")],
    fields: &["description", "labels", "sizeGb", "users"],
    read,
    ..Collection::PLAIN
};

fn read(record: &Record, resource: &mut Resource) {
    record.refer(&mut resource.fact, Relation::UsedBy, "users");
    // Google's gigabyte is 2^30 bytes.
    let bytes = record.number("sizeGb").and_then(|size| size.checked_mul(1 << 30));
    resource.handle.data = Some(Data { bytes, served: served(&resource.fact) });
}
