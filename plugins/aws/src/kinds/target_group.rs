//! Target groups of v2 load balancers.

use super::balancer_tags::{self, V2};
use super::prelude::*;

const PAGING: Paging = Paging::by_next_marker("TargetGroups");

pub const KIND: Kind = Kind {
    name: TARGET_GROUP,
    reads: || ELBV2.operations(&["DescribeTargetGroups", "DescribeTags"]),
    permits: || vec![by_id(ELBV2, "DeleteTargetGroup", "TargetGroupArn")],
    list: |reading| Box::pin(list(reading)),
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
