//! Load balancers. kOps has one kind for classic ones, known by name, and v2 ones, known by ARN.
//!
//! A balancer's interfaces outlive it, so it counts as being deleted until they are gone.

use std::collections::{BTreeMap, BTreeSet};

use khost_aws_client::ec2::types::NetworkInterface;
use khost_aws_client::{Answer, AwsResult, elb, elbv2};
use khost_sdk::{Field, Item, Operation, Progress, try_join, try_join_all};

use super::{
    classic_balancer, elastic_ip, internet_gateway, network_interface, security_group, subnet, target_group,
    v2_balancer, vpc,
};
use crate::finding::Finding;
use crate::kind::{Kind, Seen, Task, operations, pending};
use crate::listing::Listing;
use crate::reading::{any_of, each_found, select, unless_gone};
use crate::writing::each;

pub const NAME: &str = "load-balancer";
/// How the description of a balancer's interface starts.
pub const INTERFACE_PREFIX: &str = "ELB ";
/// The most that `DescribeTags` takes.
const IDS_A_CALL: usize = 20;

pub const KIND: Kind = Kind {
    name: NAME,
    needs: &[subnet::NAME, security_group::NAME, internet_gateway::NAME, elastic_ip::NAME, target_group::NAME],
    max_batch: 20,
    reads: || {
        [
            operations("elb", &["DescribeLoadBalancers", "DescribeTags"]),
            operations("elbv2", &["DescribeLoadBalancers", "DescribeTags"]),
            operations("ec2", &["DescribeNetworkInterfaces"]),
        ]
        .concat()
    },
    permits: || {
        vec![
            Operation::new("elb", "DeleteLoadBalancer").bind("LoadBalancerName", "name"),
            Operation::new("elbv2", "DeleteLoadBalancer").bind("LoadBalancerArn", "arn"),
        ]
    },
    list: |listing| Box::pin(list(listing)),
    look: |items| Box::pin(look(items)),
    delete: |items| Box::pin(each(items, delete)),
};

/// Tags by name or ARN.
pub type Tags = BTreeMap<String, Vec<Field>>;

/// The tags of those resources that still exist.
/// One that has just gone fails its call, whose others are then asked singly.
pub async fn tags_of(ids: Vec<String>, describe: fn(Vec<String>) -> Task<'static, Tags>) -> AwsResult<Tags> {
    let ask = async |ids: &[String]| match unless_gone(describe(ids.to_vec()).await)? {
        Some(tags) => Ok(vec![tags]),
        None => each_found(ids, async |id: &String| describe(vec![id.clone()]).await.map(Some)).await,
    };
    Ok(try_join_all(ids.chunks(IDS_A_CALL).map(ask)).await?.into_iter().flatten().flatten().collect())
}

/// Adds the edges of a balancer's interfaces.
pub fn placed<'a>(
    listing: &Listing,
    item: Item,
    vpc: Option<&str>,
    subnets: impl IntoIterator<Item = &'a str>,
    groups: &[String],
    public: bool,
) -> Item {
    item.within(vpc)
        .blocking(vpc::NAME, vpc)
        .blocking(subnet::NAME, subnets)
        .blocking(security_group::NAME, groups)
        .blocking(internet_gateway::NAME, listing.gateway_of(vpc).filter(|_| public))
}

fn is_classic(item: &Item) -> bool {
    item.selected("name").is_some()
}

async fn list(listing: &Listing<'_>) -> AwsResult<Vec<Item>> {
    let (classic, v2) = try_join!(classic_balancer::list(listing), v2_balancer::list(listing))?;
    let note_interfaces = |item: Item| {
        // Where they hold nothing of the cluster's, there is no reason to wait for them.
        if !item.blocks.iter().any(|key| listing.owns(&key.kind, &key.id)) {
            return item;
        }
        let short = item.key.id.split_once(":loadbalancer/").map_or(item.key.id.as_str(), |(_, short)| short);
        let description = format!("{INTERFACE_PREFIX}{short}");
        item.select("interfaces", description)
    };
    Ok(classic.into_iter().chain(v2).map(note_interfaces).collect())
}

/// The ids of those deleted balancers that still have an interface.
pub async fn lingering(items: &[&Item]) -> AwsResult<BTreeSet<String>> {
    let ids: BTreeMap<_, _> =
        items.iter().filter_map(|item| Some((item.selected("interfaces")?, &item.key.id))).collect();
    let pick = |interface: NetworkInterface| ids.get(interface.description()?).map(|&id| id.clone());
    Ok(BTreeSet::from_iter(select(network_interface::page, any_of("description", ids.keys().copied()), &pick).await?))
}

async fn look(items: &[&Item]) -> AwsResult<Vec<Seen>> {
    // Asking by name fails as a whole if one is gone, so the lists are read in full.
    let wanted = |classic| items.iter().any(|item| is_classic(item) == classic);
    let (mut seen, others) =
        try_join!(async { if wanted(true) { classic_balancer::look().await } else { Ok(Vec::new()) } }, async {
            if wanted(false) { v2_balancer::look().await } else { Ok(Vec::new()) }
        },)?;
    seen.extend(others);
    Ok(seen)
}

async fn delete(item: &Item) -> AwsResult<Progress> {
    if is_classic(item) {
        unless_gone(elb().delete_load_balancer().load_balancer_name(&item.key.id).send().await.aws())?;
    } else {
        unless_gone(elbv2().delete_load_balancer().load_balancer_arn(&item.key.id).send().await.aws())?;
    }
    Ok(if item.selected("interfaces").is_some() { pending() } else { Progress::Gone })
}
