//! Making the balancer, and changing only what differs.

use serde::Deserialize;

use super::subnets::{self, Placement};
use super::{DEFAULT_TLS_POLICY, Listener, NetworkLoadBalancer};
use crate::aws::elbv2::types::{
    Action, ActionTypeEnum, Certificate, LoadBalancerAttribute, LoadBalancerTypeEnum, SubnetMapping,
};
use crate::aws::{Answer, AwsError, AwsResult, elbv2};
use crate::resource::{Seen, Who, text};
use crate::{balancing, tags};

/// Listeners and attributes follow in the next step, as for any balancer that lacks them.
pub async fn create(spec: &NetworkLoadBalancer, who: Who<'_>) -> AwsResult<()> {
    let request = elbv2()
        .create_load_balancer()
        .name(spec.name(who))
        .r#type(LoadBalancerTypeEnum::Network)
        .scheme(spec.scheme().into())
        .set_ip_address_type(spec.ip_address_type.as_deref().map(Into::into))
        .set_subnet_mappings(mappings(subnets::wanted(spec)))
        .set_security_groups(spec.security_groups.clone().filter(|groups| !groups.is_empty()))
        .set_tags(balancing::to_tags(&tags::wanted(who, &spec.tags)));
    request.send().await.aws().map(drop)
}

pub async fn update(spec: &NetworkLoadBalancer, seen: &Seen) -> AwsResult<()> {
    let arn = seen.id();
    balancing::retag(seen).await?;
    if seen.differs("securityGroups") {
        let request = elbv2().set_security_groups().load_balancer_arn(arn);
        request.set_security_groups(spec.security_groups.clone()).send().await.aws()?;
    }
    if let Some(sort) = spec.ip_address_type.as_deref().filter(|_| seen.differs("ipAddressType")) {
        elbv2().set_ip_address_type().load_balancer_arn(arn).ip_address_type(sort.into()).send().await.aws()?;
    }
    if seen.differs("subnetMappings") {
        let next = Vec::<Placement>::deserialize(&seen.state["nextSubnets"]);
        let next = next.map_err(|error| AwsError::refusal("", "", error.to_string()))?;
        elbv2().set_subnets().load_balancer_arn(arn).set_subnet_mappings(mappings(next)).send().await.aws()?;
    }
    if seen.differs("listeners") {
        listeners(spec, seen).await?;
    }
    // Last, so that a bucket that refuses the logs does not keep the balancer from serving.
    if seen.differs("crossZoneLoadBalancing") || seen.differs("accessLog") {
        let attribute = |(key, value)| LoadBalancerAttribute::builder().key(key).value(value).build();
        let attributes = spec.attributes().into_iter().map(attribute).collect();
        let request = elbv2().modify_load_balancer_attributes().load_balancer_arn(arn);
        request.set_attributes(Some(attributes)).send().await.aws()?;
    }
    Ok(())
}

fn mappings(placements: Vec<Placement>) -> Option<Vec<SubnetMapping>> {
    let mappings = placements.into_iter().map(|placement| {
        let builder = SubnetMapping::builder().subnet_id(placement.subnet).set_allocation_id(placement.allocation);
        builder.set_private_ipv4_address(placement.private_address).build()
    });
    Some(mappings.collect())
}

/// Removals come last, so that a new listener that AWS refuses has cost no old one.
async fn listeners(spec: &NetworkLoadBalancer, seen: &Seen) -> AwsResult<()> {
    let arns = &seen.state["listeners"];
    for listener in spec.listeners() {
        let port = listener.port.to_string();
        let actual = &seen.actual["listeners"][&port];
        let (action, certificates) = (forward(listener), certificates(listener));
        if actual.is_null() {
            let request = elbv2().create_listener().load_balancer_arn(seen.id()).port(listener.port);
            let request = request.protocol(listener.protocol().into()).default_actions(action);
            request.set_certificates(certificates).set_ssl_policy(listener.ssl_policy.clone()).send().await.aws()?;
        } else if *actual != listener.wanted() {
            let protocol = (actual["protocol"] != listener.protocol()).then(|| listener.protocol().into());
            // A change to TLS must name a policy.
            let gains_tls = protocol.is_some() && listener.certificate.is_some();
            let policy = listener.ssl_policy.clone().or(gains_tls.then(|| DEFAULT_TLS_POLICY.into()));
            let request = elbv2().modify_listener().set_listener_arn(text(&arns[&port]));
            let request = request.set_protocol(protocol).default_actions(action);
            request.set_certificates(certificates).set_ssl_policy(policy).send().await.aws()?;
        }
    }
    for (port, arn) in arns.as_object().into_iter().flatten() {
        if seen.wanted["listeners"].get(port).is_none() {
            elbv2().delete_listener().set_listener_arn(text(arn)).send().await.aws()?;
        }
    }
    Ok(())
}

fn forward(listener: &Listener) -> Action {
    Action::builder().r#type(ActionTypeEnum::Forward).set_target_group_arn(text(&listener.target_group)).build()
}

fn certificates(listener: &Listener) -> Option<Vec<Certificate>> {
    listener.certificate.as_ref().map(|arn| vec![Certificate::builder().certificate_arn(arn).build()])
}
