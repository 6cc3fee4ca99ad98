use khost_kit::prelude::*;

use super::{Collection, cinder, stored};
use crate::rules::kind::{SNAPSHOT, VOLUME};

pub const KIND: Collection = Collection {
    read: |record, snapshot| stored(record, snapshot).refer(Relation::Uses, VOLUME, record.ids("volume_id")),
    ..cinder(SNAPSHOT, "/snapshots", "snapshots")
};
