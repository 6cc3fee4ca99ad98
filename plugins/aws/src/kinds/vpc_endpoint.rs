//! VPC endpoints. kOps makes none, so they are only ever blockers, deleted if the user names them.

use khost_aws_client::ec2::types::VpcEndpoint;
use khost_aws_client::{AwsError, AwsResult, ec2};
use khost_sdk::{Item, Progress, json};

use super::{network_interface, vpc};
use crate::finding::Finding;
use crate::kind::{Kind, Seen, by_id, operations, pending};
use crate::listing::Listing;
use crate::reading::{everything, select, text};
use crate::writing::each;

pub const NAME: &str = "vpc-endpoint";

pub const KIND: Kind = Kind {
    name: NAME,
    needs: &[],
    max_batch: 20,
    reads: || operations("ec2", &["DescribeVpcEndpoints"]),
    permits: || vec![by_id("ec2", "DeleteVpcEndpoints", "VpcEndpointId.*")],
    list: |listing| Box::pin(list(listing)),
    look: |items| Box::pin(look(items)),
    delete: |items| Box::pin(each(items, delete)),
};

ec2_page!(VpcEndpoint, describe_vpc_endpoints, vpc_endpoints, 1000);

/// EC2 writes these states in either case.
fn is(endpoint: &VpcEndpoint, state: &str) -> bool {
    endpoint.state().is_some_and(|actual| actual.as_str().eq_ignore_ascii_case(state))
}

async fn list(listing: &Listing<'_>) -> AwsResult<Vec<Item>> {
    let pick = |endpoint: VpcEndpoint| {
        listing.own_vpc(endpoint.vpc_id())?;
        let item = listing.blocker(NAME, text(endpoint.vpc_endpoint_id()), tags!(endpoint.tags()))?;
        let item = item.labelled(text(endpoint.service_name())).made(endpoint.creation_timestamp());
        let item = item.blocking(network_interface::NAME, endpoint.network_interface_ids());
        (!is(&endpoint, "deleted") && !is(&endpoint, "deleting")).then(|| item.blocking(vpc::NAME, endpoint.vpc_id()))
    };
    select(page, if listing.vpc.is_some() { everything() } else { Vec::new() }, &pick).await
}

async fn look(_: &[&Item]) -> AwsResult<Vec<Seen>> {
    let seen = |endpoint: VpcEndpoint| {
        let raw = json!({"VpcEndpointId": endpoint.vpc_endpoint_id(), "ServiceName": endpoint.service_name()});
        let seen = Seen::new(endpoint.vpc_endpoint_id(), tags!(endpoint.tags()), raw);
        (!is(&endpoint, "deleted")).then(|| seen.ending(is(&endpoint, "deleting")))
    };
    select(page, everything(), &seen).await
}

async fn delete(item: &Item) -> AwsResult<Progress> {
    let answer = ec2().delete_vpc_endpoints().vpc_endpoint_ids(&item.key.id).send().await?;
    // This call reports a refusal inside a successful answer.
    match answer.unsuccessful().iter().find_map(|failure| failure.error()) {
        Some(error) => Err(AwsError { code: text(error.code()).into(), ..AwsError::other(text(error.message())) }),
        None => Ok(pending()),
    }
}
