use khost_kit::prelude::*;

use super::{Collection, common, neutron};
use crate::rules::kind::{NETWORK, SUBNET};

pub const KIND: Collection = Collection {
    read: |record, network| {
        common(record, network).within(record.text("id")).refer(Relation::UsedBy, SUBNET, record.ids("subnets"))
    },
    // It would take its subnets, whoever made them.
    cuts_off: true,
    ..neutron(NETWORK, "/v2.0/networks", "networks")
};
