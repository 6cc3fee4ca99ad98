use khost_kit::prelude::*;

use super::{Collection, Resource, common, neutron};
use crate::rules::kind::{NETWORK, SUBNET};

pub const KIND: Collection = Collection { read, ..neutron(SUBNET, "/v2.0/subnets", "subnets") };

fn read(record: &Record, subnet: Resource) -> Resource {
    let network = record.text("network_id");
    let mut subnet = common(record, subnet).within(network).refer(Relation::Uses, NETWORK, [network]);
    subnet.fact.detail.range = record.text("cidr").into();
    subnet
}
