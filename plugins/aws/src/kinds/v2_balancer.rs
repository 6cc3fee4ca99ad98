//! Network and application load balancers, one half of the kind `load-balancer`.

use khost_aws_client::elbv2::types::LoadBalancerSchemeEnum;
use khost_aws_client::{AwsResult, each_page, elbv2};
use khost_sdk::{Item, json};

use super::{elastic_ip, load_balancer};
use crate::finding::Finding;
use crate::kind::{Seen, Task, stamp};
use crate::listing::Listing;
use crate::reading::text;

pub fn describe_tags(arns: Vec<String>) -> Task<'static, load_balancer::Tags> {
    Box::pin(async {
        let answer = elbv2().describe_tags().set_resource_arns(Some(arns)).send().await?;
        Ok(answer
            .tag_descriptions()
            .iter()
            .map(|entry| (text(entry.resource_arn()).into(), tags!(entry.tags())))
            .collect())
    })
}

pub async fn list(listing: &Listing<'_>) -> AwsResult<Vec<Item>> {
    let mut items = Vec::new();
    each_page(async |token| {
        let page = elbv2().describe_load_balancers().set_marker(token).send().await?;
        let arns = page.load_balancers().iter().filter_map(|balancer| balancer.load_balancer_arn.clone()).collect();
        let mut tags = load_balancer::tags_of(arns, describe_tags).await?;
        items.extend(page.load_balancers().iter().filter_map(|balancer| {
            let arn = balancer.load_balancer_arn()?;
            let zones = balancer.availability_zones().iter();
            let addresses = zones.clone().flat_map(|zone| zone.load_balancer_addresses());
            let item = listing
                .item(load_balancer::NAME, arn, tags.remove(arn)?)
                .labelled(text(balancer.load_balancer_name()))
                .select("arn", arn)
                .made(balancer.created_time())
                .blocking(elastic_ip::NAME, addresses.filter_map(|address| address.allocation_id()));
            let subnets = zones.filter_map(|zone| zone.subnet_id());
            let public = balancer.scheme() != Some(&LoadBalancerSchemeEnum::Internal);
            listing.relevant(load_balancer::placed(
                listing,
                item,
                balancer.vpc_id(),
                subnets,
                balancer.security_groups(),
                public,
            ))
        }));
        Ok(page.next_marker)
    })
    .await?;
    Ok(items)
}

pub async fn look() -> AwsResult<Vec<Seen>> {
    let mut seen = Vec::new();
    each_page(async |token| {
        let page = elbv2().describe_load_balancers().set_marker(token).send().await?;
        seen.extend(page.load_balancers().iter().map(|balancer| {
            let raw = json!({
                "LoadBalancerArn": balancer.load_balancer_arn(),
                "LoadBalancerName": balancer.load_balancer_name(),
                "DNSName": balancer.dns_name(),
                "Type": balancer.r#type().map(|sort| sort.as_str()),
                "Scheme": balancer.scheme().map(|scheme| scheme.as_str()),
                "VpcId": balancer.vpc_id(),
                "SecurityGroups": balancer.security_groups(),
                "CreatedTime": stamp(balancer.created_time()),
            });
            Seen::new(balancer.load_balancer_arn(), Vec::new(), raw)
        }));
        Ok(page.next_marker)
    })
    .await?;
    Ok(seen)
}
