//! Egress-only internet gateways, for IPv6. They are deleted without a detach.

use khost_aws_client::ec2::types::EgressOnlyInternetGateway;
use khost_aws_client::{AwsResult, ec2};
use khost_sdk::{Item, Progress, Value, json};

use super::vpc;
use crate::finding::Finding;
use crate::kind::{Kind, Seen, by_id, operations};
use crate::listing::Listing;
use crate::reading::{everything, select};
use crate::writing::each;

pub const NAME: &str = "egress-only-internet-gateway";

pub const KIND: Kind = Kind {
    name: NAME,
    needs: &[],
    max_batch: 20,
    reads: || operations("ec2", &["DescribeEgressOnlyInternetGateways"]),
    permits: || vec![by_id("ec2", "DeleteEgressOnlyInternetGateway", "EgressOnlyInternetGatewayId")],
    list: |listing| Box::pin(list(listing)),
    look: |items| Box::pin(look(items)),
    delete: |items| Box::pin(each(items, delete)),
};

ec2_page!(EgressOnlyInternetGateway, describe_egress_only_internet_gateways, egress_only_internet_gateways, 255);

async fn list(listing: &Listing<'_>) -> AwsResult<Vec<Item>> {
    let pick = |gateway: EgressOnlyInternetGateway| {
        let vpc = gateway.attachments().iter().find_map(|attachment| attachment.vpc_id());
        let item = listing.item(NAME, gateway.egress_only_internet_gateway_id(), tags!(gateway.tags()));
        listing.relevant(item.within(vpc).blocking(vpc::NAME, vpc))
    };
    select(page, everything(), &pick).await
}

/// There is no filter on the id.
async fn look(_: &[&Item]) -> AwsResult<Vec<Seen>> {
    let seen = |gateway: EgressOnlyInternetGateway| {
        let id = gateway.egress_only_internet_gateway_id();
        let attachments: Value = gateway.attachments().iter().map(|link| json!({"VpcId": link.vpc_id()})).collect();
        let raw = json!({"EgressOnlyInternetGatewayId": id, "Attachments": attachments});
        Some(Seen::new(id, tags!(gateway.tags()), raw))
    };
    select(page, everything(), &seen).await
}

async fn delete(item: &Item) -> AwsResult<Progress> {
    ec2().delete_egress_only_internet_gateway().egress_only_internet_gateway_id(&item.key.id).send().await?;
    Ok(Progress::Gone)
}
