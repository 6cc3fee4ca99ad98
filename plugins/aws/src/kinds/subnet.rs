//! Subnets.

use std::collections::BTreeSet;

use khost_aws_client::ec2::types::Subnet;
use khost_aws_client::{AwsResult, ec2};
use khost_sdk::{Item, Progress, json};

use super::{route_table, vpc};
use crate::finding::Finding;
use crate::kind::{Kind, Seen, by_id, operations};
use crate::listing::Listing;
use crate::reading::{everything, select, these};
use crate::writing::each;

pub const NAME: &str = "subnet";

pub const KIND: Kind = Kind {
    name: NAME,
    needs: &[],
    max_batch: 20,
    reads: || operations("ec2", &["DescribeSubnets", "DescribeRouteTables"]),
    permits: || vec![by_id("ec2", "DeleteSubnet", "SubnetId")],
    list: |listing| Box::pin(list(listing)),
    look: |items| Box::pin(look(items)),
    delete: |items| Box::pin(each(items, delete)),
};

ec2_page!(Subnet, describe_subnets, subnets, 1000);

fn item(listing: &Listing, subnet: &Subnet) -> Item {
    listing
        .item(NAME, subnet.subnet_id(), tags!(subnet.tags()))
        .within(subnet.vpc_id())
        .blocking(vpc::NAME, subnet.vpc_id())
}

async fn list(listing: &Listing<'_>) -> AwsResult<Vec<Item>> {
    // Asked here and not through `needs`, since so many kinds wait for this one.
    let tables = route_table::list(listing).await?;
    let routed: BTreeSet<_> = tables
        .iter()
        .filter(|table| table.is_owned())
        .flat_map(|table| &table.blocked_by)
        .map(|key| key.id.as_str())
        .collect();
    let pick = |subnet: Subnet| {
        let item = item(listing, &subnet);
        if routed.contains(item.key.id.as_str()) { Some(item) } else { listing.relevant(item) }
    };
    select(page, everything(), &pick).await
}

/// Those that have the cluster's tag or are in its VPC.
pub async fn survey(listing: &Listing<'_>) -> AwsResult<Vec<Item>> {
    select(page, everything(), &|subnet| listing.relevant(item(listing, &subnet))).await
}

async fn look(items: &[&Item]) -> AwsResult<Vec<Seen>> {
    let seen = |subnet: Subnet| {
        let raw = json!({
            "SubnetId": subnet.subnet_id(),
            "VpcId": subnet.vpc_id(),
            "AvailabilityZone": subnet.availability_zone(),
            "CidrBlock": subnet.cidr_block(),
            "MapPublicIpOnLaunch": subnet.map_public_ip_on_launch(),
            "State": subnet.state().map(|state| state.as_str()),
        });
        Some(Seen::new(subnet.subnet_id(), tags!(subnet.tags()), raw))
    };
    select(page, these("subnet-id", items), &seen).await
}

async fn delete(item: &Item) -> AwsResult<Progress> {
    ec2().delete_subnet().subnet_id(&item.key.id).send().await?;
    Ok(Progress::Gone)
}
