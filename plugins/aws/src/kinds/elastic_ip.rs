//! Elastic IPs. An untagged one is reached from a tag on a subnet or volume, or from an untagged NAT gateway.

use std::collections::BTreeMap;

use khost_aws_client::ec2::types::Address;
use khost_aws_client::{Answer, AwsResult, Mark, ec2};
use khost_sdk::{Evidence, Item, Progress, json, try_join, try_join_all};

use super::{instance, nat_gateway, network_interface, subnet, volume};
use crate::finding::Finding;
use crate::kind::{Kind, Seen, by_id, operations};
use crate::listing::Listing;
use crate::reading::{Query, text, these};
use crate::writing::each;

pub const NAME: &str = "elastic-ip";
const SUBNET_TAG: &str = "AssociatedElasticIp";
const VOLUME_TAG: &str = "kubernetes.io/master-ip";

pub const KIND: Kind = Kind {
    name: NAME,
    needs: &[],
    max_batch: 20,
    reads: || {
        operations(
            "ec2",
            &["DescribeAddresses", "DescribeNatGateways", "DescribeSubnets", "DescribeRouteTables", "DescribeVolumes"],
        )
    },
    permits: || vec![by_id("ec2", "ReleaseAddress", "AllocationId")],
    list: |listing| Box::pin(list(listing)),
    look: |items| Box::pin(look(items)),
    delete: |items| Box::pin(each(items, delete)),
};

async fn addresses(query: Query) -> AwsResult<Vec<Address>> {
    let request = ec2().describe_addresses().set_filters((!query.is_empty()).then_some(query));
    Ok(request.send().await?.addresses.unwrap_or_default())
}

async fn list(listing: &Listing<'_>) -> AwsResult<Vec<Item>> {
    let (addresses, gateways, subnets, volumes) = try_join!(
        addresses(Query::new()),
        nat_gateway::survey(listing),
        subnet::survey(listing),
        volume::having_tag(listing, VOLUME_TAG)
    )?;
    let mut namers = BTreeMap::<&str, Vec<&Item>>::new();
    for item in subnets.iter().chain(&volumes) {
        if let Some(ip) = item.tag(SUBNET_TAG).or(item.tag(VOLUME_TAG)) {
            namers.entry(ip).or_default().push(item);
        }
    }
    let mut users = BTreeMap::<&str, Vec<User>>::new();
    // A gateway that has ended, and that nothing leads to any more, tells nothing.
    let telling =
        gateways.iter().filter(|(record, gateway)| !(nat_gateway::has_ended(record) && gateway.is_unclaimed()));
    for (record, gateway) in telling {
        for address in record.nat_gateway_addresses() {
            let user =
                User { gateway, live: !nat_gateway::has_ended(record), interface: address.network_interface_id() };
            users.entry(text(address.allocation_id())).or_default().push(user);
        }
    }
    let pick = |address: &Address| {
        let namers = namers.get(text(address.public_ip())).map_or(&[][..], Vec::as_slice);
        // An ended gateway says nothing about an address that has been put to another use since.
        let current =
            |user: &&User| user.live || address.network_interface_id().is_none_or(|id| user.interface == Some(id));
        let user = users
            .get(address.allocation_id()?)
            .into_iter()
            .flatten()
            .filter(current)
            .max_by_key(|user| (user.live, user.gateway.created));
        item(listing, address, namers, user)
    };
    Ok(addresses.iter().filter_map(pick).collect())
}

/// A NAT gateway that has or had an address.
struct User<'a> {
    gateway: &'a Item,
    live: bool,
    interface: Option<&'a str>,
}

fn item(listing: &Listing, address: &Address, namers: &[&Item], user: Option<&User>) -> Option<Item> {
    let gateway = user.map(|user| user.gateway);
    let vpc = gateway.into_iter().chain(namers.iter().copied()).find_map(Finding::vpc);
    let mut item = listing.item(NAME, address.allocation_id(), tags!(address.tags())).within(vpc.as_deref());
    if item.label == item.key.id {
        item.label = text(address.public_ip()).into();
    }
    if gateway.is_none() {
        item = item.after(instance::NAME, address.instance_id().filter(|id| !id.is_empty()));
        item = item.after(network_interface::NAME, address.network_interface_id().filter(|id| !id.is_empty()));
    }
    let referrers = || gateway.into_iter().chain(namers.iter().copied());
    if !item.is_unclaimed() || !referrers().any(Item::is_owned) {
        return listing.relevant(item);
    }
    if let Some(lender) = referrers().find(|referrer| !referrer.is_owned()) {
        return Some(item.kept(format!("it is also used by {}, which is not the cluster's", lender.key.id)));
    }
    if let Some(gateway) = gateway.filter(|gateway| listing.mark(&gateway.tags) != Mark::Untagged) {
        let why =
            format!("it is borrowed: {} has the cluster's tags, and kOps would have tagged this too", gateway.key.id);
        return Some(item.kept(why));
    }
    // The gateway has to go first, so what led to the gateway must outlast the address as well.
    let earlier = gateway.into_iter().flat_map(|gateway| &gateway.evidence).filter_map(|evidence| match evidence {
        Evidence::Via(key) => Some(key),
        _ => None,
    });
    Some(item.reached_from(referrers().map(|referrer| &referrer.key).chain(earlier).cloned()))
}

async fn look(items: &[&Item]) -> AwsResult<Vec<Seen>> {
    let seen = |address: &Address| {
        let raw = json!({
            "AllocationId": address.allocation_id(),
            "PublicIp": address.public_ip(),
            "InstanceId": address.instance_id(),
            "NetworkInterfaceId": address.network_interface_id(),
        });
        Seen::new(address.allocation_id(), tags!(address.tags()), raw)
    };
    let pages = try_join_all(these("allocation-id", items).into_iter().map(addresses)).await?;
    Ok(pages.iter().flatten().map(seen).collect())
}

async fn delete(item: &Item) -> AwsResult<Progress> {
    match ec2().release_address().allocation_id(&item.key.id).send().await.aws() {
        // So EC2 answers while one of its own services has the address.
        Err(error) if error.is(&["AuthFailure"]) => Ok(Progress::Blocked("a gateway or balancer still has it".into())),
        answer => answer.map(|_| Progress::Gone),
    }
}
