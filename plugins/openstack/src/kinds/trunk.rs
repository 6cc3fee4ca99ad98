use khost_kit::prelude::*;

use super::{Collection, common, neutron};
use crate::rules::kind::{PORT, TRUNK};

pub const KIND: Collection = Collection {
    optional: true,
    read: |record, trunk| {
        common(record, trunk).refer(
            Relation::Uses,
            PORT,
            [record.ids("port_id"), record.ids("sub_ports/port_id")].concat(),
        )
    },
    ..neutron(TRUNK, "/v2.0/trunks", "trunks")
};
