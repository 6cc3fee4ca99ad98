//! Load balancers: classic ones, known by name, and v2 ones, known by ARN, as one kind.
//!
//! A balancer's interfaces outlive it, so it counts as being deleted until they are gone.

use std::collections::BTreeMap;

use super::prelude::*;
use super::{classic_balancer, network_interface, v2_balancer};

/// In a deleted balancer's ticket, this follows the description of its interfaces.
const RELEASING: &str = "#releasing its interfaces";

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
    tickets: |tickets| Box::pin(lingering(tickets)),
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

async fn lingering(tickets: &[&str]) -> AwsResult<BTreeMap<String, Progress>> {
    let descriptions: Vec<_> = tickets.iter().filter_map(|ticket| ticket.strip_suffix(RELEASING)).collect();
    let in_use = network_interface::descriptions_in_use(descriptions.clone()).await?;
    let answer = |description: &str| {
        let ticket = format!("{description}{RELEASING}");
        (
            ticket.clone(),
            if in_use.iter().any(|it| it == description) { Progress::Pending(ticket) } else { Progress::Gone },
        )
    };
    Ok(descriptions.into_iter().map(answer).collect())
}

async fn delete(item: &Item) -> AwsResult<Progress> {
    let call = match item.selected(ARN) {
        Some(arn) => ELBV2.call("DeleteLoadBalancer").with("LoadBalancerArn", arn),
        None => ELB.call("DeleteLoadBalancer").with("LoadBalancerName", item.key.id.as_str()),
    };
    match call.send().await {
        Err(error) if !error.is(&["LoadBalancerNotFound"]) => return Err(error),
        _ => {}
    }
    // Where its interfaces hold nothing that is to go, there is no reason to wait for them.
    let awaited = item.selected("interfaces").filter(|_| !item.blocks.is_empty());
    Ok(awaited.map_or(Progress::Gone, |description| Progress::Pending(format!("{description}{RELEASING}"))))
}
