//! CloudFormation stacks. A stack is deleted first, and deletes its members alongside khost.

use khost_aws_client::cloudformation::types::{Stack, StackStatus};
use khost_aws_client::{AwsResult, cloudformation, each_page};
use khost_sdk::{Error, Item, Key, Operation, Progress, json};

use super::{
    autoscaling_config, autoscaling_group, dhcp_options, egress_only_gateway, eventbridge_rule, iam_instance_profile,
    iam_role, instance, internet_gateway, load_balancer, nat_gateway, oidc_provider, route_table, security_group,
    sqs_queue, subnet, target_group, volume, vpc,
};
use crate::finding::Finding;
use crate::kind::{Kind, Seen, by_id, pending, stamp};
use crate::listing::Listing;
use crate::reading::{each_found, text};
use crate::writing::each;

pub const NAME: &str = "cloud-formation";
/// The types of member whose physical id is an item's id.
const MEMBER_KINDS: [(&str, &str); 21] = [
    ("AutoScaling::AutoScalingGroup", autoscaling_group::NAME),
    ("AutoScaling::LaunchConfiguration", autoscaling_config::NAME),
    ("EC2::DHCPOptions", dhcp_options::NAME),
    ("EC2::EgressOnlyInternetGateway", egress_only_gateway::NAME),
    ("EC2::Instance", instance::NAME),
    ("EC2::InternetGateway", internet_gateway::NAME),
    ("EC2::LaunchTemplate", autoscaling_config::NAME),
    ("EC2::NatGateway", nat_gateway::NAME),
    ("EC2::RouteTable", route_table::NAME),
    ("EC2::SecurityGroup", security_group::NAME),
    ("EC2::Subnet", subnet::NAME),
    ("EC2::VPC", vpc::NAME),
    ("EC2::Volume", volume::NAME),
    ("ElasticLoadBalancing::LoadBalancer", load_balancer::NAME),
    ("ElasticLoadBalancingV2::LoadBalancer", load_balancer::NAME),
    ("ElasticLoadBalancingV2::TargetGroup", target_group::NAME),
    ("Events::Rule", eventbridge_rule::NAME),
    ("IAM::InstanceProfile", iam_instance_profile::NAME),
    ("IAM::OIDCProvider", oidc_provider::NAME),
    ("IAM::Role", iam_role::NAME),
    ("SQS::Queue", sqs_queue::NAME),
];

pub const KIND: Kind = Kind {
    name: NAME,
    needs: &[],
    max_batch: 20,
    reads: || {
        vec![
            Operation::new("cloudformation", "DescribeStacks")
                .needing(&["cloudformation:DescribeStacks", "cloudformation:ListStacks"]),
            Operation::new("cloudformation", "ListStackResources"),
        ]
    },
    permits: || vec![by_id("cloudformation", "DeleteStack", "StackName")],
    list: |listing| Box::pin(list(listing)),
    look: |items| Box::pin(look(items)),
    delete: |items| Box::pin(each(items, delete)),
};

/// The stack with this id, or every stack. Deleted ones are left out.
async fn stacks<R>(id: Option<&str>, pick: &dyn Fn(Stack) -> Option<R>) -> AwsResult<Vec<R>> {
    let mut picked = Vec::new();
    each_page(async |token| {
        let page = cloudformation()
            .describe_stacks()
            .set_stack_name(id.map(String::from))
            .set_next_token(token)
            .send()
            .await?;
        let stacks = page.stacks.unwrap_or_default().into_iter();
        picked
            .extend(stacks.filter(|stack| stack.stack_status() != Some(&StackStatus::DeleteComplete)).filter_map(pick));
        Ok(page.next_token)
    })
    .await?;
    Ok(picked)
}

async fn list(listing: &Listing<'_>) -> AwsResult<Vec<Item>> {
    let pick = |stack: Stack| {
        // A nested stack goes with its parent.
        let name = stack.stack_name().filter(|_| text(stack.parent_id()).is_empty())?;
        let item = listing.item(NAME, stack.stack_id(), tags!(stack.tags())).labelled(name).made(stack.creation_time());
        listing.relevant(if name == listing.cluster { item.named("the cluster's name") } else { item })
    };
    each_found(stacks(None, &pick).await?, async |item: Item| {
        let recreates = if item.is_owned() && !listing.is_census() { members(&item.key.id).await? } else { Vec::new() };
        Ok(Some(Item { recreates, ..item }))
    })
    .await
}

/// These wait until the stack's deletion is accepted, so a protected stack keeps them, and a protected one the stack.
async fn members(id: &str) -> AwsResult<Vec<Key>> {
    let mut keys = Vec::new();
    each_page(async |token| {
        let page = cloudformation().list_stack_resources().stack_name(id).set_next_token(token).send().await?;
        keys.extend(page.stack_resource_summaries().iter().filter_map(|member| {
            let sort = member.resource_type()?.strip_prefix("AWS::")?;
            let (_, kind) = MEMBER_KINDS.iter().find(|(name, _)| *name == sort)?;
            Some(Key::new(kind, member.physical_resource_id()?))
        }));
        Ok(page.next_token)
    })
    .await?;
    Ok(keys)
}

async fn look(items: &[&Item]) -> AwsResult<Vec<Seen>> {
    let seen = |stack: Stack| {
        let status = stack.stack_status();
        let raw = json!({
            "StackId": stack.stack_id(),
            "StackName": stack.stack_name(),
            "StackStatus": status.map(|status| status.as_str()),
            "CreationTime": stamp(stack.creation_time()),
        });
        let mut seen = Seen::new(stack.stack_id(), tags!(stack.tags()), raw)
            .ending(status == Some(&StackStatus::DeleteInProgress));
        if status == Some(&StackStatus::DeleteFailed) {
            let reason = stack.stack_status_reason().unwrap_or("see the stack's events");
            seen.progress = Progress::Failed(Error::Other(format!("CloudFormation could not delete it: {reason}")));
        }
        Some(seen)
    };
    each_found(items, async |item: &&Item| Ok(stacks(Some(&item.key.id), &seen).await?.pop())).await
}

async fn delete(item: &Item) -> AwsResult<Progress> {
    cloudformation().delete_stack().stack_name(&item.key.id).send().await?;
    Ok(pending())
}
