use khost_kit::prelude::*;

use super::{Collection, Resource, octavia, provisioned};
use crate::rules::Place;
use crate::rules::kind::{BALANCER, NETWORK, SUBNET};

pub const KIND: Collection = Collection {
    read,
    // The cascade takes every listener and pool, whoever made it.
    options: &[("cascade", "true")],
    bonds: Some(|balancer| [balancer.ids("listeners/id"), balancer.ids("pools/id")].concat()),
    ..octavia(BALANCER, "/v2/lbaas/loadbalancers", "loadbalancers")
};

fn read(record: &Record, balancer: Resource) -> Resource {
    let (network, subnet) = (record.text("vip_network_id"), record.text("vip_subnet_id"));
    let mut balancer = provisioned(record, balancer).within(network).at(record.texts("vip_address"));
    balancer.fact.detail.port = record.text("vip_port_id").into();
    balancer.fact.detail.places = vec![Place::new(subnet, record.text("vip_address"))];
    balancer.refer(Relation::Uses, NETWORK, [network]).refer(Relation::Uses, SUBNET, [subnet])
}
