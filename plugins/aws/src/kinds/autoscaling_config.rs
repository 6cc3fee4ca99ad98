//! What scaling groups launch from. kOps has one kind for launch templates and launch configurations.

use std::collections::BTreeMap;

use khost_aws_client::autoscaling::types::AutoScalingGroup;
use khost_aws_client::{AwsResult, Mark, autoscaling, ec2};
use khost_sdk::{Item, Operation, Progress, try_join};

use super::{autoscaling_group, launch_configuration, launch_template, security_group};
use crate::finding::Finding;
use crate::kind::{Kind, Seen, operations};
use crate::listing::Listing;
use crate::writing::each;

pub const NAME: &str = "autoscaling-config";

pub const KIND: Kind = Kind {
    name: NAME,
    needs: &[security_group::NAME],
    max_batch: 20,
    reads: || {
        [
            operations("ec2", &["DescribeLaunchTemplates", "DescribeLaunchTemplateVersions"]),
            operations("autoscaling", &["DescribeLaunchConfigurations", "DescribeAutoScalingGroups"]),
        ]
        .concat()
    },
    permits: || {
        vec![
            Operation::new("ec2", "DeleteLaunchTemplate").bind("LaunchTemplateId", "template"),
            Operation::new("autoscaling", "DeleteLaunchConfiguration").bind("LaunchConfigurationName", "configuration"),
        ]
    },
    list: |listing| Box::pin(list(listing)),
    look: |items| Box::pin(look(items)),
    delete: |items| Box::pin(each(items, delete)),
};

fn is_template(item: &Item) -> bool {
    item.selected("template").is_some()
}

async fn list(listing: &Listing<'_>) -> AwsResult<Vec<Item>> {
    let (templates, configurations) = try_join!(launch_template::list(listing), launch_configuration::list(listing))?;
    // A reference to the cluster's security group counts for less than being in use by somebody else's scaling group.
    let lent = |group: AutoScalingGroup| {
        let template = group.launch_template().and_then(|template| template.launch_template_id());
        let config = template.or(group.launch_configuration_name())?;
        let item = listing.item(autoscaling_group::NAME, group.auto_scaling_group_name(), tags!(group.tags()));
        (!item.is_owned()).then(|| (config.to_owned(), item.key.id))
    };
    let lent = BTreeMap::from_iter(autoscaling_group::groups(None, &lent).await?);
    let judged = |item: Item| match lent.get(&item.key.id) {
        Some(group) if listing.mark(&item.tags) == Mark::Untagged => {
            item.kept(format!("the scaling group {group} uses it, and is not the cluster's"))
        }
        _ => item,
    };
    Ok(templates.into_iter().chain(configurations).map(judged).collect())
}

async fn look(items: &[&Item]) -> AwsResult<Vec<Seen>> {
    let (templates, configurations): (Vec<_>, Vec<_>) = items.iter().partition(|item| is_template(item));
    let (mut seen, others) = try_join!(launch_template::look(&templates), launch_configuration::look(&configurations))?;
    seen.extend(others);
    Ok(seen)
}

async fn delete(item: &Item) -> AwsResult<Progress> {
    if is_template(item) {
        ec2().delete_launch_template().launch_template_id(&item.key.id).send().await?;
    } else {
        autoscaling().delete_launch_configuration().launch_configuration_name(&item.key.id).send().await?;
    }
    Ok(Progress::Gone)
}
