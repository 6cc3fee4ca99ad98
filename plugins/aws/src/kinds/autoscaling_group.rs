//! Auto Scaling groups. Deleting one by force stops it launching and ends its instances.

use std::collections::BTreeMap;

use khost_aws_client::autoscaling::types::AutoScalingGroup;
use khost_aws_client::{Answer, AwsResult, autoscaling, each_page};
use khost_sdk::{Error, Item, Key, Progress, Value, json, try_join_all};

use super::{autoscaling_config, instance, subnet};
use crate::finding::Finding;
use crate::kind::{Kind, Seen, by_id, operations, pending, stamp};
use crate::listing::Listing;
use crate::reading::{everything, select, text};
use crate::writing::each;

pub const NAME: &str = "autoscaling-group";
/// The tag by which an instance names its group.
pub const MEMBER_TAG: &str = "aws:autoscaling:groupName";
const NAMES_A_CALL: usize = 50;

pub const KIND: Kind = Kind {
    name: NAME,
    needs: &[],
    // Alone, a group goes as soon as its own members have been checked.
    max_batch: 1,
    reads: || {
        [
            operations("autoscaling", &["DescribeAutoScalingGroups"]),
            operations("ec2", &["DescribeSubnets", "DescribeInstanceAttribute"]),
        ]
        .concat()
    },
    permits: || vec![by_id("autoscaling", "DeleteAutoScalingGroup", "AutoScalingGroupName").fix("ForceDelete", "true")],
    list: |listing| Box::pin(list(listing)),
    look: |items| Box::pin(look(items)),
    delete: |items| Box::pin(each(items, delete)),
};

/// Keeps what `pick` makes of each group that has one of these names, or of every group.
pub async fn groups<R>(names: Option<Vec<String>>, pick: &dyn Fn(AutoScalingGroup) -> Option<R>) -> AwsResult<Vec<R>> {
    let mut picked = Vec::new();
    each_page(async |token| {
        let request = autoscaling().describe_auto_scaling_groups().set_auto_scaling_group_names(names.clone());
        let page = request.max_records(100).set_next_token(token).send().await?;
        picked.extend(page.auto_scaling_groups.unwrap_or_default().into_iter().filter_map(pick));
        Ok(page.next_token)
    })
    .await?;
    Ok(picked)
}

/// A group has a status only while it is being deleted.
fn is_ending(group: &AutoScalingGroup) -> bool {
    !text(group.status()).is_empty()
}

async fn list(listing: &Listing<'_>) -> AwsResult<Vec<Item>> {
    // A group names no VPC, and only a choice between VPCs needs to know it.
    let queries = if listing.chosen_vpc.is_some() { everything() } else { Vec::new() };
    let vpcs = BTreeMap::from_iter(select(subnet::page, queries, &|subnet| subnet.subnet_id.zip(subnet.vpc_id)).await?);
    let pick = |group: AutoScalingGroup| {
        let name = group.auto_scaling_group_name()?;
        let mixed =
            group.mixed_instances_policy().and_then(|policy| policy.launch_template()?.launch_template_specification());
        let template = group.launch_template().or(mixed).and_then(|template| template.launch_template_id());
        let vpc = text(group.vpc_zone_identifier()).split(',').find_map(|subnet| vpcs.get(subnet));
        let mut item = listing
            .item(NAME, name, tags!(group.tags()))
            .labelled(name)
            .incarnated(group.created_time())
            .within(vpc.map(String::as_str))
            .blocking(autoscaling_config::NAME, template.or(group.launch_configuration_name()));
        item.recreates =
            group.instances().iter().map(|member| Key::new(instance::NAME, text(member.instance_id()))).collect();
        listing.relevant(item)
    };
    groups(None, &pick).await
}

async fn look(items: &[&Item]) -> AwsResult<Vec<Seen>> {
    let seen = |group: AutoScalingGroup| {
        let members = group.instances().iter().map(|member| json!({"InstanceId": member.instance_id()}));
        let raw = json!({
            "AutoScalingGroupName": group.auto_scaling_group_name(),
            "AutoScalingGroupARN": group.auto_scaling_group_arn(),
            "MinSize": group.min_size(),
            "MaxSize": group.max_size(),
            "DesiredCapacity": group.desired_capacity(),
            "VPCZoneIdentifier": group.vpc_zone_identifier(),
            "Instances": Value::from_iter(members),
            "CreatedTime": stamp(group.created_time()),
        });
        let seen = Seen::new(group.auto_scaling_group_name(), tags!(group.tags()), raw);
        Some(seen.incarnation(stamp(group.created_time())).ending(is_ending(&group)))
    };
    let calls = items
        .chunks(NAMES_A_CALL)
        .map(|chunk| groups(Some(chunk.iter().map(|item| item.key.id.clone()).collect()), &seen));
    Ok(try_join_all(calls).await?.into_iter().flatten().collect())
}

async fn delete(item: &Item) -> AwsResult<Progress> {
    // Auto Scaling would end these too: it pays no heed to termination protection.
    let protected = instance::protected(item.recreates.iter().map(|member| member.id.as_str())).await?;
    if !protected.is_empty() {
        let members = protected.join(", ");
        let advice = format!("it would end {members}, despite termination protection; lift that yourself to go on");
        return Ok(Progress::Failed(Error::Protected(advice)));
    }
    let request = autoscaling().delete_auto_scaling_group().auto_scaling_group_name(&item.key.id).force_delete(true);
    match request.send().await.aws() {
        // The refusal may only mean that an earlier request was accepted.
        Err(error) if error.is(&["ScalingActivityInProgress", "ResourceInUse"]) => match look(&[item]).await?.pop() {
            Some(Seen { progress: Progress::Blocked(_), .. }) => Err(error),
            _ => Ok(pending()),
        },
        answer => answer.map(|_| pending()),
    }
}
