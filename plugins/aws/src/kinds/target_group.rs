//! Target groups of v2 load balancers.

use super::balancer_tags::{self, V2};
use super::prelude::*;

const PAGING: Paging = Paging::by_next_marker("TargetGroups");

pub const KIND: Kind = Kind {
    name: TARGET_GROUP,
    reads: || ELBV2.operations(&["DescribeTargetGroups", "DescribeTags", "DescribeTargetHealth"]),
    permits: || vec![by_id(ELBV2, "DeleteTargetGroup", "TargetGroupArn")],
    list: |reading| Box::pin(list(reading)),
    details: |reading, groups| Box::pin(each_found(groups, async |group| with_health(reading, group).await)),
    look: |arns| Box::pin(look(arns)),
    delete: |items| at_once(items, |arn| ELBV2.call("DeleteTargetGroup").with("TargetGroupArn", arn)),
    ..BASE
};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Group {
    target_group_arn: String,
    target_group_name: String,
    port: Option<u64>,
    protocol: String,
    vpc_id: String,
    load_balancer_arns: Vec<String>,
}

impl Group {
    fn resource(&self) -> Resource {
        Resource::new(TARGET_GROUP, &self.target_group_arn)
            .named(&self.target_group_name)
            .with_unread_tags()
            .within(&self.vpc_id)
            .refer(UsedBy, BALANCER, self.load_balancer_arns.iter())
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Targets {
    target_health_descriptions: Vec<Target>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Target {
    target_health: Health,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Health {
    state: String,
}

async fn with_health(reading: &Reading<'_>, group: Resource) -> AwsResult<Resource> {
    let call = ELBV2.call("DescribeTargetHealth").with("TargetGroupArn", group.id());
    let targets = reading.unless_denied(call.xml::<Targets>().await)?.map(|it| it.target_health_descriptions);
    let has_healthy_target = targets.map(|all| all.iter().any(|target| target.target_health.state == "healthy"));
    Ok(group.with(Detail::TargetGroup { has_healthy_target }))
}

async fn list(reading: &Reading<'_>) -> Found {
    let pick = |group: Group| Some(group.resource());
    V2.complete(reading, ELBV2.call("DescribeTargetGroups").xml_list(PAGING, &pick).await?).await
}

async fn look(arns: &[&str]) -> Found {
    let pick = |group: Group| {
        Some(group.resource().raw(json!({
            "TargetGroupArn": group.target_group_arn,
            "TargetGroupName": group.target_group_name,
            "Port": group.port,
            "Protocol": group.protocol,
            "VpcId": group.vpc_id,
            "LoadBalancerArns": group.load_balancer_arns,
        })))
    };
    let describe = async |arns: &[&str]| {
        ELBV2.call("DescribeTargetGroups").numbered("TargetGroupArns.member", arns).xml_list(PAGING, &pick).await
    };
    balancer_tags::look(arns, describe, &V2).await
}
