//! Security groups. The rules that name them are items of their own.

use khost_aws_client::ec2::types::SecurityGroup;
use khost_aws_client::{AwsResult, ec2};
use khost_sdk::{Item, Progress, json};

use super::vpc;
use crate::finding::Finding;
use crate::kind::{Kind, Seen, by_id, operations};
use crate::listing::Listing;
use crate::reading::{select, these};
use crate::writing::each;

pub const NAME: &str = "security-group";

pub const KIND: Kind = Kind {
    name: NAME,
    needs: &[],
    max_batch: 20,
    reads: || operations("ec2", &["DescribeSecurityGroups"]),
    permits: || vec![by_id("ec2", "DeleteSecurityGroup", "GroupId")],
    list: |listing| Box::pin(list(listing)),
    look: |items| Box::pin(look(items)),
    delete: |items| Box::pin(each(items, delete)),
};

ec2_page!(SecurityGroup, describe_security_groups, security_groups, 1000);

async fn list(listing: &Listing<'_>) -> AwsResult<Vec<Item>> {
    let pick = |group: SecurityGroup| {
        let name = group.group_name().filter(|&name| name != "default")?;
        let item = listing.item(NAME, group.group_id(), tags!(group.tags())).labelled(name);
        listing.relevant(item.within(group.vpc_id()).blocking(vpc::NAME, group.vpc_id()))
    };
    select(page, [listing.loosely_tagged(), listing.nearby()].concat(), &pick).await
}

async fn look(items: &[&Item]) -> AwsResult<Vec<Seen>> {
    let seen = |group: SecurityGroup| {
        let raw = json!({
            "GroupId": group.group_id(),
            "GroupName": group.group_name(),
            "Description": group.description(),
            "VpcId": group.vpc_id(),
        });
        Some(Seen::new(group.group_id(), tags!(group.tags()), raw))
    };
    select(page, these("group-id", items), &seen).await
}

async fn delete(item: &Item) -> AwsResult<Progress> {
    ec2().delete_security_group().group_id(&item.key.id).send().await?;
    Ok(Progress::Gone)
}
