//! Persistent disks, zonal and regional.

use khost_kit::judge::{Life, Relation};
use khost_kit::sdk::{Data, Error, Progress, Watch};

use crate::collection::{Collection, Home};
use crate::record::{Record, Resource};
use crate::rules::{kind, served};

/// The batch of those that end with their instances.
pub const AUTO_DELETE: &str = "auto-delete";

pub const COLLECTION: Collection = Collection {
    kind: kind::DISK,
    homes: &[Home::zonal("disks"), Home::regional("disks")],
    fields: &["labels", "sizeGb", "status", "users"],
    read,
    stands,
    ..Collection::PLAIN
};

fn read(record: &Record, resource: &mut Resource) {
    record.refer(&mut resource.fact, Relation::UsedBy, "users");
    if record.text("status") == "DELETING" {
        resource.fact.life = Life::Ending;
    }
    // Google's gigabyte is 2^30 bytes.
    let bytes = record.number("sizeGb").and_then(|size| size.checked_mul(1 << 30));
    resource.handle.data = Some(Data { bytes, served: served(&resource.fact) });
}

/// One that was to end with its instance, and is there without it, has been saved by hand.
fn stands(watch: &Watch, found: &Resource) -> Option<Progress> {
    let is_alone = found.fact.life == Life::Live && found.fact.references.is_empty();
    let why = || Error::Protected("it was to end with its instance, and someone has set it to stay".into());
    (is_alone && watch.item.batch.as_deref() == Some(AUTO_DELETE)).then(|| Progress::Failed(why()))
}
