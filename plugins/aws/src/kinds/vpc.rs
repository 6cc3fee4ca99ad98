//! VPCs. Their main route table, default security group and default ACL go with them.

use khost_aws_client::ec2::types::Vpc;
use khost_aws_client::{AwsResult, ec2};
use khost_sdk::{Item, Progress, json};

use super::dhcp_options;
use crate::finding::Finding;
use crate::kind::{Kind, Seen, by_id, operations};
use crate::listing::Listing;
use crate::reading::{everything, select, these};
use crate::writing::each;

pub const NAME: &str = "vpc";

pub const KIND: Kind = Kind {
    name: NAME,
    needs: &[dhcp_options::NAME],
    max_batch: 20,
    reads: || operations("ec2", &["DescribeVpcs"]),
    permits: || vec![by_id("ec2", "DeleteVpc", "VpcId")],
    list: |listing| Box::pin(list(listing)),
    look: |items| Box::pin(look(items)),
    delete: |items| Box::pin(each(items, delete)),
};

ec2_page!(Vpc, describe_vpcs, vpcs, 1000);

fn item(listing: &Listing, vpc: &Vpc) -> Item {
    listing
        .item(NAME, vpc.vpc_id(), tags!(vpc.tags()))
        .within(vpc.vpc_id())
        .blocking(dhcp_options::NAME, vpc.dhcp_options_id())
}

/// Those that the cluster's name owns.
pub async fn owned(listing: &Listing<'_>) -> AwsResult<Vec<Item>> {
    select(page, everything(), &|vpc| Some(item(listing, &vpc)).filter(Item::is_owned)).await
}

async fn list(listing: &Listing<'_>) -> AwsResult<Vec<Item>> {
    select(page, everything(), &|vpc| listing.relevant(item(listing, &vpc))).await
}

async fn look(items: &[&Item]) -> AwsResult<Vec<Seen>> {
    let seen = |vpc: Vpc| {
        let raw = json!({
            "VpcId": vpc.vpc_id(),
            "CidrBlock": vpc.cidr_block(),
            "DhcpOptionsId": vpc.dhcp_options_id(),
            "IsDefault": vpc.is_default(),
            "OwnerId": vpc.owner_id(),
            "State": vpc.state().map(|state| state.as_str()),
        });
        Some(Seen::new(vpc.vpc_id(), tags!(vpc.tags()), raw))
    };
    select(page, these("vpc-id", items), &seen).await
}

async fn delete(item: &Item) -> AwsResult<Progress> {
    ec2().delete_vpc().vpc_id(&item.key.id).send().await?;
    Ok(Progress::Gone)
}
