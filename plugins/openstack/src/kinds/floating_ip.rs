use khost_kit::prelude::*;

use super::{Collection, Resource, common, neutron};
use crate::rules::kind::FLOATING_IP;

pub const KIND: Collection = Collection {
    optional: true,
    read,
    bonds: Some(|address| address.ids("port_id")),
    ..neutron(FLOATING_IP, "/v2.0/floatingips", "floatingips")
};

fn read(record: &Record, resource: Resource) -> Resource {
    let address = record.text("floating_ip_address");
    let mut resource = common(record, resource).named(address).at([address]);
    resource.fact.detail.port = record.text("port_id").into();
    let forwards = !record.values("port_forwardings").is_empty();
    resource.protected_if(forwards, "it has port forwardings, which no installer makes")
}
