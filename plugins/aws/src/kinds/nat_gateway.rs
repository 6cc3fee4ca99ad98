//! NAT gateways. An untagged one is reached from a route or from a subnet's tag.

use std::collections::{BTreeMap, BTreeSet};

use khost_aws_client::ec2::types::{NatGateway, NatGatewayState};
use khost_aws_client::{AwsResult, ec2};
use khost_sdk::{Item, Key, Progress, Value, json, try_join};

use super::{elastic_ip, internet_gateway, route_table, subnet, vpc};
use crate::finding::Finding;
use crate::kind::{Kind, Seen, by_id, operations, pending, stamp};
use crate::listing::Listing;
use crate::reading::{everything, select, text, these};
use crate::writing::each;

pub const NAME: &str = "nat-gateway";
const GATEWAY_TAG: &str = "AssociatedNatgateway";

pub const KIND: Kind = Kind {
    name: NAME,
    needs: &[subnet::NAME, internet_gateway::NAME, elastic_ip::NAME],
    max_batch: 20,
    reads: || operations("ec2", &["DescribeNatGateways", "DescribeSubnets", "DescribeRouteTables"]),
    permits: || vec![by_id("ec2", "DeleteNatGateway", "NatGatewayId")],
    list: |listing| Box::pin(list(listing)),
    look: |items| Box::pin(look(items)),
    delete: |items| Box::pin(each(items, delete)),
};

ec2_page!(NatGateway, describe_nat_gateways, nat_gateways, 1000, set_filter);

/// A deleted gateway stays listed for about an hour, and a failed one holds nothing.
pub fn has_ended(gateway: &NatGateway) -> bool {
    matches!(gateway.state(), Some(NatGatewayState::Deleted | NatGatewayState::Failed))
}

/// Each gateway of the region with the verdict on it. Ended ones count, since they still lead to their addresses.
pub async fn survey(listing: &Listing<'_>) -> AwsResult<Vec<(NatGateway, Item)>> {
    let (gateways, subnets, tables) = try_join!(
        select(page, everything(), &Some),
        subnet::survey(listing),
        route_table::leading_to(listing, "nat-")
    )?;
    // By gateway: the cluster's items that lead to it, and one item that shows it to be borrowed.
    let (mut leads, mut lenders) = (BTreeMap::<&str, Vec<Key>>::new(), BTreeMap::new());
    for subnet in &subnets {
        match subnet.tag(GATEWAY_TAG) {
            Some(id) if subnet.is_owned() => leads.entry(id).or_default().push(subnet.key.clone()),
            Some(id) => drop(lenders.insert(id, &subnet.key.id)),
            None => {}
        }
    }
    for routes in &tables {
        for id in &routes.gateways {
            match &routes.referrer {
                // On a route table, this tag is how kOps marks a gateway that it was given.
                Some(key) if routes.table.tag(GATEWAY_TAG).is_none() => leads.entry(id).or_default().push(key.clone()),
                _ => drop(lenders.insert(id.as_str(), &routes.table.key.id)),
            }
        }
    }
    let judged = |gateway: NatGateway| {
        let id = text(gateway.nat_gateway_id());
        let item = item(listing, &gateway);
        let item = match lenders.get(id) {
            None => item.reached_from(leads.get(id).cloned().unwrap_or_default()),
            Some(lender) if item.is_unclaimed() && leads.contains_key(id) => {
                item.kept(format!("{lender} shows that it is borrowed"))
            }
            Some(_) => item,
        };
        (gateway, item)
    };
    Ok(gateways.into_iter().map(judged).collect())
}

fn item(listing: &Listing, gateway: &NatGateway) -> Item {
    let addresses = gateway.nat_gateway_addresses().iter().filter_map(|address| address.allocation_id());
    let public = addresses.clone().next().is_some();
    listing
        .item(NAME, gateway.nat_gateway_id(), tags!(gateway.tags()))
        .made(gateway.create_time())
        .within(gateway.vpc_id())
        .blocking(vpc::NAME, gateway.vpc_id())
        .blocking(subnet::NAME, gateway.subnet_id())
        .blocking(elastic_ip::NAME, addresses)
        .blocking(internet_gateway::NAME, listing.gateway_of(gateway.vpc_id()).filter(|_| public))
}

async fn list(listing: &Listing<'_>) -> AwsResult<Vec<Item>> {
    let (gateways, tables) = try_join!(survey(listing), route_table::leading_to(listing, "nat-"))?;
    let routed: BTreeSet<_> =
        tables.iter().filter(|routes| routes.referrer.is_some()).flat_map(|routes| &routes.gateways).collect();
    let pick = |(gateway, item): (NatGateway, Item)| match gateway.state() {
        _ if has_ended(&gateway) => None,
        Some(NatGatewayState::Deleting) if !item.is_owned() => None,
        _ if item.is_unclaimed() && routed.contains(&item.key.id) => {
            Some(item.kept("the cluster routes through it, but it is borrowed"))
        }
        _ if routed.contains(&item.key.id) => Some(item),
        _ => listing.relevant(item),
    };
    Ok(gateways.into_iter().filter_map(pick).collect())
}

async fn look(items: &[&Item]) -> AwsResult<Vec<Seen>> {
    let seen = |gateway: NatGateway| {
        let addresses = gateway.nat_gateway_addresses().iter().map(|address| {
            json!({
                "AllocationId": address.allocation_id(),
                "PublicIp": address.public_ip(),
                "PrivateIp": address.private_ip(),
            })
        });
        let raw = json!({
            "NatGatewayId": gateway.nat_gateway_id(),
            "SubnetId": gateway.subnet_id(),
            "VpcId": gateway.vpc_id(),
            "NatGatewayAddresses": Value::from_iter(addresses),
            "CreateTime": stamp(gateway.create_time()),
            "State": gateway.state().map(|state| state.as_str()),
        });
        let seen = Seen::new(gateway.nat_gateway_id(), tags!(gateway.tags()), raw);
        (!has_ended(&gateway)).then(|| seen.ending(gateway.state() == Some(&NatGatewayState::Deleting)))
    };
    select(page, these("nat-gateway-id", items), &seen).await
}

async fn delete(item: &Item) -> AwsResult<Progress> {
    ec2().delete_nat_gateway().nat_gateway_id(&item.key.id).send().await?;
    Ok(pending())
}
