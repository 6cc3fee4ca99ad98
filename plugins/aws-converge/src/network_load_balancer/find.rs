//! Finding the balancer, and putting it in the form of the spec.

use std::collections::BTreeSet;

use khost_aws::Whose;
use khost_sdk::{Error, Result, Value, json, try_join};

use super::{CROSS_ZONE, DEFAULT_SCHEME, DnsAlias, LOG_BUCKET, LOG_ENABLED, LOG_PREFIX, NetworkLoadBalancer, subnets};
use crate::aws::elbv2::types::{
    AvailabilityZone, Listener, LoadBalancer, LoadBalancerStateEnum, LoadBalancerTypeEnum, ProtocolEnum,
};
use crate::aws::{Answer, AwsResult, each_page, ec2, elbv2};
use crate::balancing;
use crate::resource::{Seen, Who, at_most_one, filled, given, vanished};
use crate::tags::{self, Tags, filter};

pub async fn observe(spec: &NetworkLoadBalancer, who: Who<'_>) -> Result<Seen> {
    let mut seen = Seen::wanting(spec.wanted(who));
    let Some((balancer, tags)) = locate(spec, who).await? else { return Ok(seen) };
    let state = balancer.state().and_then(|state| state.code());
    if state == Some(&LoadBalancerStateEnum::Failed) {
        let reason = balancer.state().and_then(|state| state.reason()).unwrap_or("no reason is given");
        return Err(Error::Other(format!(
            "AWS could not set up {}: {reason}; delete it and run again",
            name(&balancer)
        )));
    }
    seen.provisioning = state == Some(&LoadBalancerStateEnum::Provisioning);
    let (attributes, listeners, addresses) =
        try_join!(attributes(arn(&balancer)), listeners(arn(&balancer)), addresses(&balancer)).map_err(vanished)?;

    let port = |listener: &Listener| listener.port().unwrap_or_default().to_string();
    let zone = |zone: &AvailabilityZone| {
        let subnet = zone.subnet_id().unwrap_or_default();
        (subnet.to_owned(), mapping(zone, &seen.wanted["subnetMappings"][subnet]))
    };
    let mut actual = from_attributes(&attributes);
    actual["crossZoneLoadBalancing"] = (actual["crossZoneLoadBalancing"] == true).into();
    if actual["accessLog"].is_null() {
        actual["accessLog"] = json!({"enabled": false});
    }
    actual["scheme"] = balancer.scheme().map_or(DEFAULT_SCHEME, |scheme| scheme.as_str()).into();
    actual["ipAddressType"] = balancer.ip_address_type().map(|sort| sort.as_str()).into();
    actual["subnetMappings"] = balancer.availability_zones().iter().map(zone).collect();
    actual["securityGroups"] = sorted(balancer.security_groups());
    actual["listeners"] =
        listeners.iter().map(|l| (port(l), listener(l, &seen.wanted["listeners"][port(l)]))).collect();
    actual["tags"] = json!(tags);
    seen.actual = actual;
    let arns: Value = listeners.iter().map(|listener| (port(listener), listener.listener_arn())).collect();
    let next_subnets = subnets::next(spec, balancer.availability_zones()).await?;
    seen.state = json!({"own": tags::is_own(who, &tags), "listeners": arns, "nextSubnets": next_subnets});
    seen.outputs = json!({
        "id": arn(&balancer), "name": name(&balancer), "vpc": balancer.vpc_id(), "addresses": addresses,
        "dnsName": balancer.dns_name(), "hostedZoneId": balancer.canonical_hosted_zone_id(),
    });
    Ok(seen)
}

fn name(balancer: &LoadBalancer) -> &str {
    balancer.load_balancer_name().unwrap_or_default()
}

fn arn(balancer: &LoadBalancer) -> &str {
    balancer.load_balancer_arn().unwrap_or_default()
}

/// By its own tags, then its name, then the alias, and last by a Name tag that no cluster's tag goes with.
async fn locate(spec: &NetworkLoadBalancer, who: Who<'_>) -> Result<Option<(LoadBalancer, Tags)>> {
    let mut all = balancing::balancers().await?;
    let wanted_name = spec.name(who);
    let is_network = |balancer: &LoadBalancer| balancer.r#type() == Some(&LoadBalancerTypeEnum::Network);
    all.retain(|balancer| is_network(balancer) || name(balancer) == wanted_name);
    let tags = balancing::tags_of(all.iter().map(|balancer| arn(balancer).into()).collect()).await?;

    let is_unmarked = |tags: &Tags| tags::is_named(who, tags) && tags::whose(who, tags) == Whose::Nobodys;
    let is_aliased = |balancer: &LoadBalancer| spec.dns_alias.as_ref().is_some_and(|alias| points_at(alias, balancer));
    let ways: [&dyn Fn(&LoadBalancer) -> bool; 4] = [
        &|balancer| tags::is_own(who, &tags[arn(balancer)]),
        &|balancer| name(balancer) == wanted_name,
        &is_aliased,
        &|balancer| is_unmarked(&tags[arn(balancer)]),
    ];
    for way in ways {
        let found = all.iter().filter(|balancer| way(balancer)).collect();
        let Some(balancer) = at_most_one(found, "balancers that match", |balancer| name(balancer))? else { continue };
        let (what, tags) = (format!("the load balancer {}", name(balancer)), &tags[arn(balancer)]);
        if !is_network(balancer) {
            return Err(Error::Invalid(format!("{what} is not a network one; choose another `loadBalancerName`")));
        }
        let named = spec.load_balancer_name.as_deref() == Some(name(balancer))
            || is_aliased(balancer)
            || tags::is_named(who, tags) && who.group().is_some();
        let way_out = "choose other names, or set `loadBalancerName` to its name to take an untagged one over";
        tags::may_adopt(who, &what, tags, named, way_out)?;
        return Ok(Some((balancer.clone(), tags.clone())));
    }
    Ok(None)
}

fn points_at(alias: &DnsAlias, balancer: &LoadBalancer) -> bool {
    balancer.dns_name().is_some_and(|name| balancing::host(name) == balancing::host(&alias.dns_name))
        && alias.hosted_zone_id.as_deref().is_none_or(|zone| balancer.canonical_hosted_zone_id() == Some(zone))
}

async fn attributes(arn: &str) -> AwsResult<Tags> {
    let answer = elbv2().describe_load_balancer_attributes().load_balancer_arn(arn).send().await.aws()?;
    Ok(tags::collect(answer.attributes().iter().map(|attribute| (attribute.key(), attribute.value()))))
}

async fn listeners(arn: &str) -> AwsResult<Vec<Listener>> {
    let mut listeners = Vec::new();
    each_page(async |marker| {
        let page = elbv2().describe_listeners().load_balancer_arn(arn).set_marker(marker).send().await.aws()?;
        listeners.extend(page.listeners.unwrap_or_default());
        Ok(page.next_marker)
    })
    .await?;
    Ok(listeners)
}

/// Those that were chosen for it, and those of its network interfaces, which a cluster without DNS needs.
async fn addresses(balancer: &LoadBalancer) -> AwsResult<BTreeSet<String>> {
    let chosen = balancer.availability_zones().iter().flat_map(|zone| zone.load_balancer_addresses());
    let chosen = chosen.flat_map(|address| [address.ip_address(), address.private_ipv4_address()]);
    let mut addresses: BTreeSet<_> = chosen.filter_map(filled).collect();
    let description = format!("ELB {}", arn(balancer).split_once(":loadbalancer/").unwrap_or_default().1);
    each_page(async |token| {
        let request = ec2().describe_network_interfaces().filters(filter("description", &description));
        let page = request.set_next_token(token).send().await.aws()?;
        for interface in page.network_interfaces() {
            let public = interface.association().and_then(|association| association.public_ip());
            addresses.extend([interface.private_ip_address(), public].into_iter().filter_map(filled));
        }
        Ok(page.next_token)
    })
    .await?;
    Ok(addresses)
}

pub fn sorted(groups: &[String]) -> Value {
    json!(BTreeSet::from_iter(groups))
}

/// A log that is off keeps its bucket, which then means nothing.
pub fn from_attributes(attributes: &Tags) -> Value {
    let flag = |key: &str| attributes.get(key).map(|value| value.eq_ignore_ascii_case("true"));
    let place = |key: &str| filled(attributes.get(key).map(String::as_str)).filter(|_| flag(LOG_ENABLED) == Some(true));
    let log = |enabled| given(json!({"enabled": enabled, "bucket": place(LOG_BUCKET), "prefix": place(LOG_PREFIX)}));
    json!({"crossZoneLoadBalancing": flag(CROSS_ZONE), "accessLog": flag(LOG_ENABLED).map(log)})
}

fn mapping(zone: &AvailabilityZone, wanted: &Value) -> Value {
    // An empty list says that there is no address. No list says nothing, and is no ground for a replacement.
    let Some(addresses) = &zone.load_balancer_addresses else {
        return if wanted.is_null() { json!({}) } else { wanted.clone() };
    };
    let allocation = addresses.iter().find_map(|address| filled(address.allocation_id()));
    // AWS picks a private address where the spec does not, and that is no difference.
    let private = addresses.iter().find_map(|address| filled(address.private_ipv4_address()));
    let private = private.filter(|_| wanted.get("privateIpv4Address").is_some());
    given(json!({"allocationId": allocation, "privateIpv4Address": private}))
}

fn listener(listener: &Listener, wanted: &Value) -> Value {
    let group = listener.default_actions().first().and_then(|action| {
        let only = action.forward_config().map(|forward| forward.target_groups()).filter(|groups| groups.len() == 1);
        action.target_group_arn().or_else(|| only?[0].target_group_arn())
    });
    let is_tls = listener.protocol() == Some(&ProtocolEnum::Tls);
    let certificate = listener.certificates().first();
    given(json!({
        "protocol": listener.protocol().map(|protocol| protocol.as_str()),
        "targetGroup": group,
        "certificate": certificate.and_then(|certificate| certificate.certificate_arn()).filter(|_| is_tls),
        // AWS picks a policy where the spec does not.
        "sslPolicy": listener.ssl_policy().filter(|_| is_tls && wanted.get("sslPolicy").is_some()),
    }))
}
