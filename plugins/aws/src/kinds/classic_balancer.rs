//! Classic load balancers, one half of the kind `load-balancer`.

use super::balancer_tags::{self, CLASSIC};
use super::prelude::*;

const PAGING: Paging = Paging::by_next_marker("LoadBalancerDescriptions");

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Balancer {
    load_balancer_name: String,
    #[serde(rename = "DNSName")]
    host: String,
    #[serde(rename = "VPCId")]
    vpc: String,
    scheme: String,
    subnets: Vec<String>,
    security_groups: Vec<String>,
    created_time: Time,
}

impl Balancer {
    fn resource(&self) -> Resource {
        let name = &self.load_balancer_name;
        Resource::new(BALANCER, name)
            .with_unread_tags()
            .incarnated(self.created_time)
            .within(&self.vpc)
            .and(|fact| fact.at([&self.host]))
            .with(Detail::Balancer { public: self.scheme != "internal" })
            .refer(Uses, SUBNET, self.subnets.iter())
            .refer(Uses, SECURITY_GROUP, self.security_groups.iter())
            .select("name", [name])
            .select("interfaces", [format!("ELB {name}")])
    }
}

pub async fn list(reading: &Reading<'_>) -> Found {
    let pick = |balancer: Balancer| Some(balancer.resource());
    CLASSIC.complete(reading, ELB.call("DescribeLoadBalancers").xml_list(PAGING, &pick).await?).await
}

pub async fn look(names: &[&str]) -> Found {
    let pick = |balancer: Balancer| {
        Some(balancer.resource().raw(json!({
            "LoadBalancerName": balancer.load_balancer_name,
            "DNSName": balancer.host,
            "Scheme": balancer.scheme,
            "VPCId": balancer.vpc,
            "Subnets": balancer.subnets,
            "SecurityGroups": balancer.security_groups,
            "CreatedTime": balancer.created_time.stamp(),
        })))
    };
    let describe = async |names: &[&str]| {
        ELB.call("DescribeLoadBalancers").numbered("LoadBalancerNames.member", names).xml_list(PAGING, &pick).await
    };
    balancer_tags::look(names, describe, &CLASSIC).await
}
