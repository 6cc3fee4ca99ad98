//! Network ACLs. kOps makes none, so they are only ever blockers, deleted if the user names them.

use khost_aws_client::ec2::types::NetworkAcl;
use khost_aws_client::{AwsResult, ec2};
use khost_sdk::{Item, Progress, json};

use super::{subnet, vpc};
use crate::finding::Finding;
use crate::kind::{Kind, Seen, by_id, operations};
use crate::listing::Listing;
use crate::reading::{any_of, select, text};
use crate::writing::each;

pub const NAME: &str = "network-acl";

pub const KIND: Kind = Kind {
    name: NAME,
    needs: &[],
    max_batch: 20,
    reads: || operations("ec2", &["DescribeNetworkAcls"]),
    permits: || vec![by_id("ec2", "DeleteNetworkAcl", "NetworkAclId")],
    list: |listing| Box::pin(list(listing)),
    look: |items| Box::pin(look(items)),
    delete: |items| Box::pin(each(items, delete)),
};

ec2_page!(NetworkAcl, describe_network_acls, network_acls, 1000);

async fn list(listing: &Listing<'_>) -> AwsResult<Vec<Item>> {
    let pick = |acl: NetworkAcl| {
        let item = listing.blocker(NAME, text(acl.network_acl_id()), tags!(acl.tags()))?.within(acl.vpc_id());
        let subnets = acl.associations().iter().filter_map(|association| association.subnet_id());
        (acl.is_default() != Some(true)).then(|| item.blocking(vpc::NAME, acl.vpc_id()).after(subnet::NAME, subnets))
    };
    select(page, any_of("vpc-id", listing.vpc_id()), &pick).await
}

async fn look(items: &[&Item]) -> AwsResult<Vec<Seen>> {
    let seen = |acl: NetworkAcl| {
        let raw = json!({"NetworkAclId": acl.network_acl_id(), "VpcId": acl.vpc_id()});
        Some(Seen::new(acl.network_acl_id(), tags!(acl.tags()), raw))
    };
    let vpcs: Vec<_> = items.iter().filter_map(|item| item.vpc()).collect();
    select(page, any_of("vpc-id", vpcs.iter().map(String::as_str)), &seen).await
}

async fn delete(item: &Item) -> AwsResult<Progress> {
    ec2().delete_network_acl().network_acl_id(&item.key.id).send().await?;
    Ok(Progress::Gone)
}
