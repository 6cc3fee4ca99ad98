//! Network and application load balancers, one half of the kind `load-balancer`.

use super::balancer_tags::{self, V2};
use super::prelude::*;

const PAGING: Paging = Paging::by_next_marker("LoadBalancers");

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Balancer {
    load_balancer_arn: String,
    load_balancer_name: String,
    #[serde(rename = "DNSName")]
    host: String,
    r#type: String,
    scheme: String,
    vpc_id: String,
    availability_zones: Vec<Zone>,
    security_groups: Vec<String>,
    created_time: Time,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Zone {
    subnet_id: String,
    load_balancer_addresses: Vec<Address>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Address {
    allocation_id: String,
    ip_address: String,
    #[serde(rename = "PrivateIPv4Address")]
    private: String,
    #[serde(rename = "IPv6Address")]
    ipv6: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Settings {
    attributes: Vec<Tag>,
}

impl Balancer {
    fn resource(&self) -> Resource {
        let arn = &self.load_balancer_arn;
        let addresses = || self.availability_zones.iter().flat_map(|zone| zone.load_balancer_addresses.iter());
        let fixed = addresses().flat_map(|address| [&address.ip_address, &address.private, &address.ipv6]);
        Resource::new(BALANCER, arn)
            .named(&self.load_balancer_name)
            .with_unread_tags()
            .made(self.created_time.seconds())
            .within(&self.vpc_id)
            .and(|fact| fact.at(fixed.chain([&self.host])))
            .with(Detail::Balancer { public: self.scheme != "internal" })
            .refer(Uses, SUBNET, self.availability_zones.iter().map(|zone| &zone.subnet_id))
            .refer(Uses, SECURITY_GROUP, self.security_groups.iter())
            .refer(Uses, ELASTIC_IP, addresses().map(|address| &address.allocation_id))
            .select(ARN, [arn])
            .select("interfaces", arn.split_once(":loadbalancer/").map(|(_, short)| format!("ELB {short}")))
    }
}

pub async fn list(reading: &Reading<'_>) -> Found {
    let pick = |balancer: Balancer| Some(balancer.resource());
    V2.complete(reading, ELBV2.call("DescribeLoadBalancers").xml_list(PAGING, &pick).await?).await
}

pub async fn with_protection(balancer: Resource) -> AwsResult<Resource> {
    let call = ELBV2.call("DescribeLoadBalancerAttributes").with("LoadBalancerArn", balancer.id());
    let is_on = |setting: &Tag| setting.key == "deletion_protection.enabled" && setting.value == "true";
    let is_protected = call.xml::<Settings>().await?.attributes.iter().any(is_on);
    Ok(balancer.protected_if(is_protected, "deletion protection is on"))
}

pub async fn look(arns: &[&str]) -> Found {
    let pick = |balancer: Balancer| {
        Some(balancer.resource().raw(json!({
            "LoadBalancerArn": balancer.load_balancer_arn,
            "LoadBalancerName": balancer.load_balancer_name,
            "DNSName": balancer.host,
            "Type": balancer.r#type,
            "Scheme": balancer.scheme,
            "VpcId": balancer.vpc_id,
            "SecurityGroups": balancer.security_groups,
            "CreatedTime": balancer.created_time.stamp(),
        })))
    };
    let describe = async |arns: &[&str]| {
        ELBV2.call("DescribeLoadBalancers").numbered("LoadBalancerArns.member", arns).xml_list(PAGING, &pick).await
    };
    balancer_tags::look(arns, describe, &V2).await
}
