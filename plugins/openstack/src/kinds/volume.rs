use khost_kit::prelude::*;

use super::{Collection, cinder, stored};
use crate::rules::kind::{SERVER, VOLUME};

pub const KIND: Collection = Collection {
    read: |record, volume| stored(record, volume).refer(Relation::UsedBy, SERVER, record.ids("attachments/server_id")),
    ..cinder(VOLUME, "/volumes", "volumes")
};
