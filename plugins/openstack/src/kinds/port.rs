//! Neutron's ports, among which are routers' interfaces.

use khost_kit::prelude::*;

use super::{Collection, Resource, common, neutron};
use crate::rules::Place;
use crate::rules::kind::{INTERFACE, NETWORK, PORT, ROUTER, SECURITY_GROUP, SERVER, SUBNET};

/// The `device_owner` of a router's interface.
const INTERFACES: [&str; 3] =
    ["network:router_interface", "network:router_interface_distributed", "network:ha_router_replicated_interface"];
/// And of what Neutron removes by itself, with the subnet or the interface.
const PLUMBING: [&str; 4] =
    ["network:dhcp", "network:distributed", "network:router_centralized_snat", "network:router_ha_interface"];

pub const KIND: Collection = Collection {
    filters: &["id", "network_id"],
    read,
    // Neutron lets an administrator delete a port under its server.
    bonds: Some(|port| port.ids("device_id")),
    ..neutron(PORT, "/v2.0/ports", "ports")
};

fn read(record: &Record, port: Resource) -> Resource {
    let (owner, device, network) = (record.text("device_owner"), record.text("device_id"), record.text("network_id"));
    let mut port = common(record, port).within(network).implicit(PLUMBING.contains(&owner));
    port = port.refer(Relation::Uses, NETWORK, [network]);
    port = port.refer(Relation::Uses, SUBNET, record.ids("fixed_ips/subnet_id"));
    port = port.refer(Relation::Uses, SECURITY_GROUP, record.ids("security_groups"));
    let addresses = record.values("fixed_ips").into_iter().cloned().map(Record);
    port.fact.detail.places = addresses.map(|it| Place::new(it.text("subnet_id"), it.text("ip_address"))).collect();
    port.fact.detail.owner = owner.into();
    if INTERFACES.contains(&owner) {
        port.fact.key.kind = INTERFACE;
        let port = port.labelled(record.text("fixed_ips/ip_address")).select("router", [device]);
        port.remembering(network).refer(Relation::Uses, ROUTER, [device])
    } else if owner.starts_with("compute:") {
        port.refer(Relation::UsedBy, SERVER, [device])
    } else {
        port
    }
}
