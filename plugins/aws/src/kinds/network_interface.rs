//! Network interfaces, but for those that go with an instance, a NAT gateway or a balancer.

use std::collections::BTreeSet;

use khost_aws_client::ec2::types::{NatGateway, NetworkInterface};
use khost_aws_client::{AwsResult, ec2};
use khost_sdk::{Item, Progress, json, try_join};

use super::{elastic_ip, instance, internet_gateway, load_balancer, nat_gateway, security_group, subnet, vpc};
use crate::finding::Finding;
use crate::kind::{Kind, Seen, by_id, operations};
use crate::listing::Listing;
use crate::reading::{everything, select, text, these};
use crate::writing::each;

pub const NAME: &str = "network-interface";

pub const KIND: Kind = Kind {
    name: NAME,
    needs: &[subnet::NAME, security_group::NAME, internet_gateway::NAME, elastic_ip::NAME],
    max_batch: 50,
    reads: || operations("ec2", &["DescribeNetworkInterfaces", "DescribeNatGateways"]),
    permits: || vec![by_id("ec2", "DeleteNetworkInterface", "NetworkInterfaceId")],
    list: |listing| Box::pin(list(listing)),
    look: |items| Box::pin(look(items)),
    delete: |items| Box::pin(each(items, delete)),
};

ec2_page!(NetworkInterface, describe_network_interfaces, network_interfaces, 1000);

fn item(listing: &Listing, interface: &NetworkInterface) -> Option<Item> {
    let attachment = interface.attachment();
    let instance = attachment.and_then(|attachment| attachment.instance_id()).filter(|id| !id.is_empty());
    let public = interface.association().and_then(|link| link.public_ip()).is_some_and(|address| !address.is_empty());
    let mut item = listing
        .item(NAME, interface.network_interface_id(), tags!(interface.tag_set()))
        .within(interface.vpc_id())
        .after(instance::NAME, instance)
        .blocking(vpc::NAME, interface.vpc_id())
        .blocking(subnet::NAME, interface.subnet_id())
        .blocking(security_group::NAME, interface.groups().iter().filter_map(|group| group.group_id()))
        .blocking(internet_gateway::NAME, listing.gateway_of(interface.vpc_id()).filter(|_| public));
    let description = text(interface.description());
    if item.label == item.key.id && !description.is_empty() {
        item.label = description.into();
    }
    // An untagged first interface is no blocker in its own right: its instance stands for it.
    let part_of_instance = attachment.filter(|_| instance.is_some()).is_some_and(|attachment| {
        attachment.delete_on_termination() == Some(true) || attachment.device_index() == Some(0) && item.is_unclaimed()
    });
    let part_of_balancer =
        interface.requester_managed() == Some(true) && description.starts_with(load_balancer::INTERFACE_PREFIX);
    (!part_of_instance && !part_of_balancer).then_some(item)
}

async fn list(listing: &Listing<'_>) -> AwsResult<Vec<Item>> {
    let of_gateway = |gateway: NatGateway| gateway.nat_gateway_addresses;
    let pick = |interface| item(listing, &interface);
    let queries = [listing.tagged(), listing.nearby()].concat();
    let (mut items, addresses) = try_join!(
        listing.with_holders((NAME, "network-interface-id"), page, queries, &pick),
        select(nat_gateway::page, everything(), &of_gateway),
    )?;
    let of_gateways: BTreeSet<_> =
        addresses.iter().flatten().filter_map(|address| address.network_interface_id()).collect();
    items.retain(|item| !of_gateways.contains(item.key.id.as_str()));
    Ok(items)
}

async fn look(items: &[&Item]) -> AwsResult<Vec<Seen>> {
    let seen = |interface: NetworkInterface| {
        let raw = json!({
            "NetworkInterfaceId": interface.network_interface_id(),
            "Description": interface.description(),
            "SubnetId": interface.subnet_id(),
            "VpcId": interface.vpc_id(),
            "PrivateIpAddress": interface.private_ip_address(),
            "Status": interface.status().map(|status| status.as_str()),
        });
        Some(Seen::new(interface.network_interface_id(), tags!(interface.tag_set()), raw))
    };
    select(page, these("network-interface-id", items), &seen).await
}

async fn delete(item: &Item) -> AwsResult<Progress> {
    ec2().delete_network_interface().network_interface_id(&item.key.id).send().await?;
    Ok(Progress::Gone)
}
