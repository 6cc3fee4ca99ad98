//! The commands of the AWS CLI that give a resource the tag that keeps it.

use crate::rules::kind;
use khost_sdk::{Item, Scope, json};

use crate::resource::ARN;

/// None for what takes no tags, and for stacks and buckets, where the command replaces every tag.
pub fn command(scope: &Scope, item: &Item) -> Option<Vec<String>> {
    let id = item.key.id.as_str();
    let arn = item.selected(ARN).unwrap_or(id);
    let (key, value) = scope.keep_tag();
    let (pair, entry) = (&format!("Key={key},Value={value}"), &format!("{key}={value}"));
    let group_tag = json!([{"ResourceId": id, "ResourceType": "auto-scaling-group", "Key": key, "Value": value, "PropagateAtLaunch": false}]);
    let (command, values): (&str, &[&str]) = match item.key.kind.as_str() {
        kind::LAUNCH_CONFIG if item.selected("template").is_none() => return None,
        kind::BUCKET | kind::MOUNT_TARGET | kind::RECORD | kind::STACK | kind::STACK_MEMBER => return None,
        kind::BALANCER if item.selected(ARN).is_none() => ("elb add-tags --load-balancer-names", &[id, "--tags", pair]),
        kind::BALANCER | kind::TARGET_GROUP => ("elbv2 add-tags --resource-arns", &[id, "--tags", pair]),
        kind::CAPABILITY | kind::EKS_CLUSTER | kind::FARGATE_PROFILE | kind::NODE_GROUP => {
            ("eks tag-resource --resource-arn", &[arn, "--tags", entry])
        }
        kind::ACCESS_POINT | kind::FILE_SYSTEM => ("efs tag-resource --resource-id", &[id, "--tags", pair]),
        kind::EVENT_RULE => ("events tag-resource --resource-arn", &[arn, "--tags", pair]),
        kind::KEY_PAIR => ("ec2 create-tags --resources", &[item.incarnation.as_deref()?, "--tags", pair]),
        kind::LOG_GROUP => ("logs tag-resource --resource-arn", &[arn, "--tags", entry]),
        kind::OIDC_PROVIDER => {
            ("iam tag-open-id-connect-provider --open-id-connect-provider-arn", &[id, "--tags", pair])
        }
        kind::PROFILE => ("iam tag-instance-profile --instance-profile-name", &[id, "--tags", pair]),
        kind::QUEUE => ("sqs tag-queue --queue-url", &[id, "--tags", entry]),
        kind::ROLE => ("iam tag-role --role-name", &[id, "--tags", pair]),
        kind::SCALING_GROUP => ("autoscaling create-or-update-tags --tags", &[&group_tag.to_string()]),
        kind::UNSUPPORTED => ("resourcegroupstaggingapi tag-resources --resource-arn-list", &[id, "--tags", entry]),
        kind::USER => ("iam tag-user --user-name", &[id, "--tags", pair]),
        kind::ZONE => {
            ("route53 change-tags-for-resource --resource-type hostedzone --resource-id", &[id, "--add-tags", pair])
        }
        _ => ("ec2 create-tags --resources", &[id, "--tags", pair]),
    };
    let region = ["--region", scope.setting("region")?];
    let words = ["aws"].into_iter().chain(command.split(' ')).chain(values.iter().copied()).chain(region);
    Some(words.map(String::from).collect())
}
