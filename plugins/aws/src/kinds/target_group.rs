//! Target groups of v2 load balancers.

use khost_aws_client::{AwsResult, each_page, elbv2};
use khost_sdk::{Item, Progress, json};

use super::{load_balancer, v2_balancer};
use crate::finding::Finding;
use crate::kind::{Kind, Seen, by_id, operations};
use crate::listing::Listing;
use crate::reading::text;
use crate::writing::each;

pub const NAME: &str = "target-group";

pub const KIND: Kind = Kind {
    name: NAME,
    needs: &[],
    max_batch: 20,
    reads: || operations("elbv2", &["DescribeTargetGroups", "DescribeTags"]),
    permits: || vec![by_id("elbv2", "DeleteTargetGroup", "TargetGroupArn")],
    list: |listing| Box::pin(list(listing)),
    look: |items| Box::pin(look(items)),
    delete: |items| Box::pin(each(items, delete)),
};

async fn list(listing: &Listing<'_>) -> AwsResult<Vec<Item>> {
    let mut items = Vec::new();
    each_page(async |token| {
        let page = elbv2().describe_target_groups().set_marker(token).send().await?;
        let arns = page.target_groups().iter().filter_map(|group| group.target_group_arn.clone()).collect();
        let mut tags = load_balancer::tags_of(arns, v2_balancer::describe_tags).await?;
        items.extend(page.target_groups().iter().filter_map(|group| {
            let arn = group.target_group_arn()?;
            let item = listing.item(NAME, arn, tags.remove(arn)?).labelled(text(group.target_group_name()));
            listing.relevant(item.within(group.vpc_id()).after(load_balancer::NAME, group.load_balancer_arns()))
        }));
        Ok(page.next_marker)
    })
    .await?;
    Ok(items)
}

/// Asking by ARN fails as a whole if one is gone, so the list is read in full.
async fn look(_: &[&Item]) -> AwsResult<Vec<Seen>> {
    let mut seen = Vec::new();
    each_page(async |token| {
        let page = elbv2().describe_target_groups().set_marker(token).send().await?;
        seen.extend(page.target_groups().iter().map(|group| {
            let raw = json!({
                "TargetGroupArn": group.target_group_arn(),
                "TargetGroupName": group.target_group_name(),
                "Port": group.port(),
                "Protocol": group.protocol().map(|protocol| protocol.as_str()),
                "VpcId": group.vpc_id(),
                "LoadBalancerArns": group.load_balancer_arns(),
            });
            Seen::new(group.target_group_arn(), Vec::new(), raw)
        }));
        Ok(page.next_marker)
    })
    .await?;
    Ok(seen)
}

async fn delete(item: &Item) -> AwsResult<Progress> {
    elbv2().delete_target_group().target_group_arn(&item.key.id).send().await?;
    Ok(Progress::Gone)
}
