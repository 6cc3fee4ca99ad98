//! The balancer for Terraform and CloudFormation.

use khost_sdk::{Value, json};

use super::{Listener, NetworkLoadBalancer, SubnetMapping, find};
use crate::render::{Sheet, block, list, pairs};
use crate::resource::Who;
use crate::tags;

/// In an order that does not depend on the spec's: CloudFormation takes another order for a change.
fn mappings(spec: &NetworkLoadBalancer) -> impl Iterator<Item = &SubnetMapping> {
    let mut mappings: Vec<_> = spec.subnet_mappings.iter().collect();
    mappings.sort_by_key(|mapping| &mapping.subnet);
    mappings.into_iter()
}

fn listeners<'a>(spec: &'a NetworkLoadBalancer, who: Who) -> Vec<(String, &'a Listener)> {
    let mut listeners: Vec<_> = spec.listeners().collect();
    listeners.sort_by_key(|listener| listener.port);
    listeners.into_iter().map(|listener| (format!("{}-{}", who.name, listener.port), listener)).collect()
}

fn security_groups(spec: &NetworkLoadBalancer) -> Option<Value> {
    Some(spec.security_groups()).filter(|groups| !groups.is_empty()).map(find::sorted)
}

pub fn terraform(spec: &NetworkLoadBalancer, who: Who, sheet: &mut Sheet) {
    let mapping = |mapping: &SubnetMapping| {
        block(json!({
            "subnet_id": mapping.subnet,
            "allocation_id": mapping.allocation_id,
            "private_ipv4_address": mapping.private_ipv4_address,
        }))
    };
    let log = spec.access_log.as_ref().filter(|log| log.enabled);
    let body = json!({
        "name": spec.name(who),
        "load_balancer_type": "network",
        "internal": spec.is_internal(),
        "ip_address_type": spec.ip_address_type,
        "security_groups": security_groups(spec),
        "enable_cross_zone_load_balancing": spec.cross_zone_load_balancing,
        "subnet_mapping": list(mappings(spec).map(mapping)),
        "access_logs": log.map(|log| block(json!({"enabled": true, "bucket": log.bucket, "prefix": log.prefix}))),
        "tags": tags::wanted(who, &spec.tags),
    });
    let balancer = sheet.add("aws_lb", who.name, body);
    sheet.outputs(&balancer, &[("id", "arn"), ("dnsName", "dns_name"), ("hostedZoneId", "zone_id")]);
    for (name, listener) in listeners(spec, who) {
        let body = json!({
            "load_balancer_arn": balancer.attribute("arn"),
            "port": listener.port,
            "protocol": listener.protocol(),
            "certificate_arn": listener.certificate,
            "ssl_policy": listener.ssl_policy,
            "default_action": block(json!({"type": "forward", "target_group_arn": listener.target_group})),
        });
        sheet.add("aws_lb_listener", &name, body);
    }
}

pub fn cloudformation(spec: &NetworkLoadBalancer, who: Who, sheet: &mut Sheet) {
    let mapping = |mapping: &SubnetMapping| {
        json!({
            "SubnetId": mapping.subnet,
            "AllocationId": mapping.allocation_id,
            "PrivateIPv4Address": mapping.private_ipv4_address,
        })
    };
    let body = json!({
        "Name": spec.name(who),
        "Type": "network",
        "Scheme": spec.scheme(),
        "IpAddressType": spec.ip_address_type,
        "SecurityGroups": security_groups(spec),
        "SubnetMappings": list(mappings(spec).map(mapping)),
        "LoadBalancerAttributes": pairs(&spec.attributes()),
        "Tags": pairs(&tags::wanted(who, &spec.tags)),
    });
    let balancer = sheet.add("AWS::ElasticLoadBalancingV2::LoadBalancer", who.name, body);
    sheet.outputs(&balancer, &[("id", "Ref"), ("dnsName", "DNSName"), ("hostedZoneId", "CanonicalHostedZoneID")]);
    for (name, listener) in listeners(spec, who) {
        let body = json!({
            "LoadBalancerArn": balancer.attribute("Ref"),
            "Port": listener.port,
            "Protocol": listener.protocol(),
            "Certificates": listener.certificate.as_ref().map(|arn| json!([{"CertificateArn": arn}])),
            "SslPolicy": listener.ssl_policy,
            "DefaultActions": [{"Type": "forward", "TargetGroupArn": listener.target_group}],
        });
        sheet.add("AWS::ElasticLoadBalancingV2::Listener", &name, body);
    }
}
