//! Load balancers: classic ones, known by name, and v2 ones, known by ARN, as one kind.
//!
//! A balancer's interfaces outlive it, so it counts as being deleted until they are gone.

use std::collections::{BTreeMap, BTreeSet};

use crate::rules::kind::BALANCER;
use khost_sdk::try_join;
use khost_sdk::v0_2::{Item, Progress};

use super::{classic_balancer, network_interface, v2_balancer};
use crate::api::{AwsResult, ELB, ELBV2, each_found, unless_gone};
use crate::kind::{BASE, Found, Kind};
use crate::reading::Reading;
use crate::resource::{ARN, Resource};
use crate::writing::{each, pending};

pub const KIND: Kind = Kind {
    name: BALANCER,
    reads: || {
        let classic = ELB.operations(&["DescribeLoadBalancers", "DescribeTags"]);
        let v2 = ELBV2.operations(&["DescribeLoadBalancers", "DescribeTags", "DescribeLoadBalancerAttributes"]);
        [classic, v2].concat()
    },
    permits: || {
        vec![
            ELB.operation("DeleteLoadBalancer").subject("LoadBalancerName", "name"),
            ELBV2.operation("DeleteLoadBalancer").subject("LoadBalancerArn", ARN),
        ]
    },
    list: |reading| Box::pin(list(reading)),
    is_listed_whole: true,
    details: |reading, balancers| Box::pin(protections(reading, balancers)),
    look: |ids| Box::pin(look(ids)),
    delete: |items| each(items, delete),
    ..BASE
};

async fn list(reading: &Reading<'_>) -> Found {
    let (classic, v2) = try_join!(classic_balancer::list(reading), v2_balancer::list(reading))?;
    Ok(classic.into_iter().chain(v2).collect())
}

/// A classic balancer has no protection.
async fn protections(reading: &Reading<'_>, mut balancers: Vec<Resource>) -> Found {
    balancers.retain(|balancer| !reading.brief && balancer.handle.selected(ARN).is_some());
    Ok(reading.unless_denied(each_found(balancers, v2_balancer::with_protection).await)?.unwrap_or_default())
}

async fn look(ids: &[&str]) -> Found {
    let (arns, names): (Vec<_>, Vec<_>) = ids.iter().partition(|id| id.starts_with("arn:"));
    let (classic, v2) = try_join!(classic_balancer::look(&names), v2_balancer::look(&arns))?;
    Ok(classic.into_iter().chain(v2).collect())
}

/// The ids of those deleted balancers that still have an interface.
pub async fn lingering(items: &[&Item]) -> AwsResult<BTreeSet<String>> {
    let ids: BTreeMap<_, _> =
        items.iter().filter_map(|item| Some((item.selected("interfaces")?, &item.key.id))).collect();
    let in_use = network_interface::descriptions_in_use(ids.keys().copied().collect()).await?;
    Ok(in_use.iter().filter_map(|description| ids.get(description.as_str())).map(|&id| id.clone()).collect())
}

async fn delete(item: &Item) -> AwsResult<Progress> {
    let call = match item.selected(ARN) {
        Some(arn) => ELBV2.call("DeleteLoadBalancer").with("LoadBalancerArn", arn),
        None => ELB.call("DeleteLoadBalancer").with("LoadBalancerName", item.key.id.as_str()),
    };
    unless_gone(call.send().await)?;
    // Where its interfaces hold nothing that is to go, there is no reason to wait for them.
    let is_awaited = item.selected("interfaces").is_some() && !item.blocks.is_empty();
    Ok(if is_awaited { pending() } else { Progress::Gone })
}
