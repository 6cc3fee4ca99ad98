//! Whether a record's targets are the cluster's.

use std::net::Ipv4Addr;

use khost_aws::Whose;
use khost_judge::dns::PLACEHOLDER;
use khost_judge::record::is_balancer_host;
use khost_sdk::{Result, try_join_all};

use crate::aws::{Answer, each_page, ec2};
use crate::balancing::{self, host};
use crate::elastic_ip;
use crate::resource::Who;
use crate::tags::{self, Tags, filter};

/// Those of the targets that are no balancer, address or machine of the cluster.
pub async fn strangers(who: Who<'_>, targets: Vec<String>) -> Result<Vec<String>> {
    let is_own = |tags: &Tags| matches!(tags::whose(who, tags), Whose::Ours(_));
    let unless_own = async |target: String| -> Result<Option<String>> {
        let bearers = bearers(&target).await?;
        let is_own = target == PLACEHOLDER || !bearers.is_empty() && bearers.iter().all(is_own);
        Ok((!is_own).then_some(target))
    };
    Ok(try_join_all(targets.into_iter().map(unless_own)).await?.into_iter().flatten().collect())
}

/// The tags of all that has this host name or address. A private address repeats from one network to the next.
async fn bearers(target: &str) -> Result<Vec<Tags>> {
    if is_balancer_host(target) {
        return balancers(&host(target)).await;
    }
    let Ok(address) = target.parse::<Ipv4Addr>() else { return Ok(Vec::new()) };
    if let Some(elastic) = elastic_ip::addresses().await?.iter().find(|it| it.public_ip() == Some(target)) {
        return Ok(vec![tags::from_ec2(elastic.tags())]);
    }
    let field = if address.is_private() { "private-ip-address" } else { "ip-address" };
    let mut machines = Vec::new();
    each_page(async |token| {
        let page =
            ec2().describe_instances().filters(filter(field, target)).set_next_token(token).send().await.aws()?;
        let instances = page.reservations().iter().flat_map(|reservation| reservation.instances());
        machines.extend(instances.map(|instance| tags::from_ec2(instance.tags())));
        Ok(page.next_token)
    })
    .await?;
    Ok(machines)
}

async fn balancers(wanted: &str) -> Result<Vec<Tags>> {
    let is_wanted = |name: Option<&str>| name.is_some_and(|name| host(name) == wanted);
    let found = balancing::balancers().await?.into_iter().filter(|it| is_wanted(it.dns_name()));
    let mut tags = balancing::tags_of(found.filter_map(|it| it.load_balancer_arn).collect()).await?;
    if tags.is_empty() {
        let found = balancing::classic_balancers().await?.into_iter().filter(|it| is_wanted(it.dns_name()));
        tags = balancing::classic_tags_of(found.filter_map(|it| it.load_balancer_name).collect()).await?;
    }
    Ok(tags.into_values().collect())
}
