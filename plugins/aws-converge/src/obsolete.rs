//! Deleting what a spec has left behind. The host's teardown calls this, under its permits.

use khost_sdk::{Claim, Description, Error, Evidence, Item, Operation, Progress, Watch};

use crate::aws::{Answer, AwsResult, autoscaling, elb, elbv2};
use crate::tags::{Tags, fields};

pub const LAUNCH_CONFIGURATION: &str = "launch-configuration";
pub const CLASSIC_BALANCER: &str = "classic-load-balancer";
pub const NETWORK_BALANCER: &str = "network-load-balancer";
pub const TARGET_GROUP: &str = "target-group";

pub fn declare(description: Description) -> Description {
    let kinds = [
        (LAUNCH_CONFIGURATION, "autoscaling", "DeleteLaunchConfiguration", "LaunchConfigurationName"),
        (CLASSIC_BALANCER, "elb", "DeleteLoadBalancer", "LoadBalancerName"),
        (NETWORK_BALANCER, "elbv2", "DeleteLoadBalancer", "LoadBalancerArn"),
        (TARGET_GROUP, "elbv2", "DeleteTargetGroup", "TargetGroupArn"),
    ];
    kinds.into_iter().fold(description, |description, (kind, service, write, field)| {
        description.kind(kind, 1, vec![Operation::new(service, write).subject(field, "id")])
    })
}

/// `tags` are for the user's protection rules.
pub fn item(kind: &str, id: &str, claim: Claim, why: impl Into<String>, tags: &Tags) -> Item {
    Item { tags: fields(tags), ..Item::new(kind, id, claim, Evidence::Note(why.into())) }
}

pub async fn delete(item: &Item) -> Progress {
    let id = &item.key.id;
    let answer = match item.key.kind.as_str() {
        LAUNCH_CONFIGURATION => {
            autoscaling().delete_launch_configuration().launch_configuration_name(id).send().await.aws().map(drop)
        }
        CLASSIC_BALANCER => elb().delete_load_balancer().load_balancer_name(id).send().await.aws().map(drop),
        NETWORK_BALANCER => elbv2().delete_load_balancer().load_balancer_arn(id).send().await.aws().map(drop),
        _ => elbv2().delete_target_group().target_group_arn(id).send().await.aws().map(drop),
    };
    match answer {
        Ok(()) => Progress::Pending(String::new()),
        Err(error) if error.is_not_found() => Progress::Gone,
        // A listener that was just moved may hold its old group a little longer. Other users do not go away.
        Err(error) if error.is(&["ResourceInUse"]) && item.key.kind == TARGET_GROUP => {
            Progress::Blocked(error.to_string())
        }
        Err(error) if error.is(&["ResourceInUse", "OperationNotPermitted"]) => {
            Progress::Failed(Error::Protected(error.to_string()))
        }
        Err(error) => Progress::Failed(error.into()),
    }
}

pub async fn poll(watch: &Watch) -> Progress {
    match (exists(&watch.item).await, &watch.ticket) {
        (Ok(true), Some(ticket)) => Progress::Pending(ticket.clone()),
        (Ok(true), None) => Progress::Present(watch.item.tags.clone()),
        (Err(error), _) if !error.is_not_found() => Progress::Failed(error.into()),
        _ => Progress::Gone,
    }
}

async fn exists(item: &Item) -> AwsResult<bool> {
    let id = &item.key.id;
    let count = match item.key.kind.as_str() {
        LAUNCH_CONFIGURATION => {
            let request = autoscaling().describe_launch_configurations().launch_configuration_names(id);
            request.send().await.aws()?.launch_configurations().len()
        }
        CLASSIC_BALANCER => {
            let request = elb().describe_load_balancers().load_balancer_names(id);
            request.send().await.aws()?.load_balancer_descriptions().len()
        }
        NETWORK_BALANCER => {
            elbv2().describe_load_balancers().load_balancer_arns(id).send().await.aws()?.load_balancers().len()
        }
        _ => elbv2().describe_target_groups().target_group_arns(id).send().await.aws()?.target_groups().len(),
    };
    Ok(count > 0)
}
