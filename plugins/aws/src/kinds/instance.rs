//! Instances, in every state but terminated.

use std::collections::BTreeSet;

use khost_aws_client::ec2::types::{Instance, InstanceAttributeName};
use khost_aws_client::{AwsResult, ec2};
use khost_sdk::{Item, Key, Progress, Value, json};

use super::{
    autoscaling_group, elastic_ip, iam_instance_profile, internet_gateway, security_group, subnet, volume, vpc,
};
use crate::finding::Finding;
use crate::kind::{Kind, Seen, Task, by_id, operations, pending, stamp};
use crate::listing::Listing;
use crate::reading::{Query, each_found, filter, select, these};
use crate::writing::together;

pub const NAME: &str = "instance";
const ENDING: &str = "shutting-down";
const LIVE: [&str; 5] = ["pending", "running", "stopping", "stopped", ENDING];

pub const KIND: Kind = Kind {
    name: NAME,
    needs: &[
        subnet::NAME,
        security_group::NAME,
        internet_gateway::NAME,
        volume::NAME,
        elastic_ip::NAME,
        autoscaling_group::NAME,
    ],
    max_batch: 200,
    reads: || operations("ec2", &["DescribeInstances"]),
    permits: || vec![by_id("ec2", "TerminateInstances", "InstanceId.*")],
    list: |listing| Box::pin(list(listing)),
    look: |items| Box::pin(look(items)),
    delete: |items| together(items, |items| Box::pin(delete(items))),
};

fn page(mut query: Query, token: Option<String>) -> Task<'static, (Vec<Instance>, Option<String>)> {
    query.push(filter("instance-state-name", &LIVE));
    Box::pin(async {
        let request = ec2().describe_instances().set_filters(Some(query)).max_results(1000);
        let page = request.set_next_token(token).send().await?;
        let reservations = page.reservations.unwrap_or_default().into_iter();
        Ok((reservations.flat_map(|reservation| reservation.instances.unwrap_or_default()).collect(), page.next_token))
    })
}

fn state(instance: &Instance) -> &str {
    instance.state().and_then(|state| state.name()).map_or("", |name| name.as_str())
}

fn item(listing: &Listing, instance: &Instance) -> Option<Item> {
    let interfaces = || instance.network_interfaces().iter();
    let subnets = interfaces().filter_map(|interface| interface.subnet_id()).chain(instance.subnet_id());
    let groups = interfaces().flat_map(|interface| interface.groups()).chain(instance.security_groups());
    let mapped = interfaces().filter_map(|interface| interface.association()?.public_ip());
    let public = mapped.chain(instance.public_ip_address()).any(|address| !address.is_empty());
    let item = listing
        .item(NAME, instance.instance_id(), tags!(instance.tags()))
        .made(instance.launch_time())
        .within(instance.vpc_id())
        .blocking(vpc::NAME, instance.vpc_id())
        .blocking(subnet::NAME, BTreeSet::from_iter(subnets))
        .blocking(security_group::NAME, BTreeSet::from_iter(groups.filter_map(|group| group.group_id())))
        .blocking(internet_gateway::NAME, listing.gateway_of(instance.vpc_id()).filter(|_| public));
    // A scaling group need not pass its tags on.
    let group = item.tag(autoscaling_group::MEMBER_TAG).filter(|name| listing.owns(autoscaling_group::NAME, name));
    let group = group.map(|name| Key::new(autoscaling_group::NAME, name));
    let item = item.reached_from(group);
    if !item.is_owned() {
        return (state(instance) != ENDING).then_some(item);
    }
    // IAM would let the profile go first, and leave an instance that stays without its credentials.
    let profile = instance.iam_instance_profile().and_then(|profile| profile.arn()?.rsplit('/').next());
    Some(item.blocking(iam_instance_profile::NAME, profile))
}

async fn list(listing: &Listing<'_>) -> AwsResult<Vec<Item>> {
    let queries = [listing.tagged(), listing.nearby()].concat();
    listing.with_holders((NAME, "instance-id"), page, queries, &|instance| item(listing, &instance)).await
}

async fn look(items: &[&Item]) -> AwsResult<Vec<Seen>> {
    let seen = |instance: Instance| {
        Some(
            Seen::new(instance.instance_id(), tags!(instance.tags()), raw(&instance))
                .ending(state(&instance) == ENDING),
        )
    };
    select(page, these("instance-id", items), &seen).await
}

fn raw(instance: &Instance) -> Value {
    let interfaces = instance.network_interfaces().iter().map(|interface| {
        let public = interface.association().and_then(|link| link.public_ip()).filter(|address| !address.is_empty());
        json!({
            "NetworkInterfaceId": interface.network_interface_id(),
            "PrivateIpAddress": interface.private_ip_address(),
            "Association": public.map(|address| json!({"PublicIp": address})),
        })
    });
    let groups = instance
        .security_groups()
        .iter()
        .map(|group| json!({"GroupId": group.group_id(), "GroupName": group.group_name()}));
    json!({
        "InstanceId": instance.instance_id(),
        "ImageId": instance.image_id(),
        "InstanceType": instance.instance_type().map(|size| size.as_str()),
        "KeyName": instance.key_name(),
        "LaunchTime": stamp(instance.launch_time()),
        "State": {"Name": state(instance)},
        "Placement": {"AvailabilityZone": instance.placement().and_then(|place| place.availability_zone())},
        "IamInstanceProfile": instance.iam_instance_profile().map(|profile| json!({"Arn": profile.arn()})),
        "VpcId": instance.vpc_id(),
        "SubnetId": instance.subnet_id(),
        "PrivateDnsName": instance.private_dns_name(),
        "PrivateIpAddress": instance.private_ip_address(),
        "PublicDnsName": instance.public_dns_name(),
        "PublicIpAddress": instance.public_ip_address(),
        "Ipv6Address": instance.ipv6_address(),
        "NetworkInterfaces": Value::from_iter(interfaces),
        "SecurityGroups": Value::from_iter(groups),
    })
}

/// Those of these instances that have termination protection. No list shows it, so each takes a call.
pub async fn protected<'a>(ids: impl IntoIterator<Item = &'a str>) -> AwsResult<Vec<&'a str>> {
    each_found(ids, async |id| {
        let request = ec2().describe_instance_attribute().instance_id(id);
        let answer = request.attribute(InstanceAttributeName::DisableApiTermination).send().await?;
        Ok(answer.disable_api_termination().and_then(|setting| setting.value()?.then_some(id)))
    })
    .await
}

async fn delete(items: &[Item]) -> AwsResult<Progress> {
    let ids = items.iter().map(|item| item.key.id.clone()).collect();
    ec2().terminate_instances().set_instance_ids(Some(ids)).send().await?;
    Ok(pending())
}
