//! Classic load balancers, one half of the kind `load-balancer`.

use khost_aws_client::{AwsResult, each_page, elb};
use khost_sdk::{Item, json};

use super::load_balancer;
use crate::finding::Finding;
use crate::kind::{Seen, Task, stamp};
use crate::listing::Listing;
use crate::reading::text;

fn describe_tags(names: Vec<String>) -> Task<'static, load_balancer::Tags> {
    Box::pin(async {
        let answer = elb().describe_tags().set_load_balancer_names(Some(names)).send().await?;
        Ok(answer
            .tag_descriptions()
            .iter()
            .map(|entry| (text(entry.load_balancer_name()).into(), tags!(entry.tags())))
            .collect())
    })
}

pub async fn list(listing: &Listing<'_>) -> AwsResult<Vec<Item>> {
    let mut items = Vec::new();
    each_page(async |token| {
        let page = elb().describe_load_balancers().set_marker(token).send().await?;
        let balancers = page.load_balancer_descriptions();
        let names = balancers.iter().filter_map(|balancer| balancer.load_balancer_name.clone()).collect();
        let mut tags = load_balancer::tags_of(names, describe_tags).await?;
        items.extend(balancers.iter().filter_map(|balancer| {
            let name = balancer.load_balancer_name()?;
            let item = listing
                .item(load_balancer::NAME, name, tags.remove(name)?)
                .select("name", name)
                .incarnated(balancer.created_time());
            let (subnets, public) =
                (balancer.subnets().iter().map(String::as_str), balancer.scheme() != Some("internal"));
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
        let page = elb().describe_load_balancers().set_marker(token).send().await?;
        seen.extend(page.load_balancer_descriptions().iter().map(|balancer| {
            let (name, created) = (balancer.load_balancer_name(), stamp(balancer.created_time()));
            let raw = json!({
                "LoadBalancerName": name,
                "DNSName": balancer.dns_name(),
                "Scheme": balancer.scheme(),
                "VPCId": balancer.vpc_id(),
                "Subnets": balancer.subnets(),
                "SecurityGroups": balancer.security_groups(),
                "CreatedTime": created,
            });
            Seen::new(name, Vec::new(), raw).incarnation(created)
        }));
        Ok(page.next_marker)
    })
    .await?;
    Ok(seen)
}
