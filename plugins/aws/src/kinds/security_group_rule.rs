//! Rules of one security group that name another.

use std::collections::BTreeMap;

use super::prelude::*;
use crate::api::ec2::{Group, any_of};

const REVOKE_INGRESS: &str = "RevokeSecurityGroupIngress";
const REVOKE_EGRESS: &str = "RevokeSecurityGroupEgress";

pub const KIND: Kind = Kind {
    permits: || vec![permit(REVOKE_INGRESS), permit(REVOKE_EGRESS)],
    max_batch: 100,
    is_listed_whole: true,
    delete: |items| together(items, delete(items)),
    ..ec2_record::plain::<Rule>(GROUP_RULE)
};

fn permit(action: &str) -> Permit {
    by_id(EC2, action, "SecurityGroupRuleId.*").parent("GroupId", "group")
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Rule {
    security_group_rule_id: String,
    group_id: String,
    is_egress: bool,
    ip_protocol: String,
    from_port: Option<i64>,
    to_port: Option<i64>,
    referenced_group_info: Group,
    tag_set: Vec<Tag>,
}

impl Ec2Record for Rule {
    const LIST: List<'static> = List::new("DescribeSecurityGroupRules", "securityGroupRuleSet").in_pages_of(1000);
    const ID_FILTER: Option<&str> = Some("security-group-rule-id");

    fn resource(&self) -> Resource {
        let direction = if self.is_egress { "egress" } else { "ingress" };
        Resource::new(GROUP_RULE, &self.security_group_rule_id)
            .tagged(self.tag_set.plain())
            .refer(Uses, SECURITY_GROUP, [&self.referenced_group_info.group_id])
            .refer(Names, SECURITY_GROUP, [&self.group_id])
            .select("group", [&self.group_id])
            .select("direction", [direction])
            .batched(format!("{}/{direction}", self.group_id))
    }

    fn raw(&self) -> Value {
        json!({
            "SecurityGroupRuleId": self.security_group_rule_id,
            "GroupId": self.group_id,
            "IsEgress": self.is_egress,
            "IpProtocol": self.ip_protocol,
            "FromPort": self.from_port,
            "ToPort": self.to_port,
            "ReferencedGroupInfo": {"GroupId": self.referenced_group_info.group_id},
        })
    }
}

/// The rules of these groups that name another group.
pub async fn of_groups(groups: Vec<Resource>) -> Found {
    let names: BTreeMap<_, _> = groups.iter().map(|group| (group.id(), &group.fact.name)).collect();
    let pick = |rule: Rule| {
        let name = names.get(rule.group_id.as_str())?;
        let peer = given(&rule.referenced_group_info.group_id).filter(|&peer| peer != rule.group_id)?;
        let way = if rule.is_egress { "egress to" } else { "ingress from" };
        Some(rule.resource().labelled(&format!("{name} {way} {peer}")))
    };
    Rule::LIST.select(any_of("group-id", names.keys().copied()), &pick).await
}

async fn delete(items: &[Item]) -> AwsResult<Progress> {
    let shared = |name| items.first().and_then(|item| item.selected(name));
    let action = if shared("direction") == Some("egress") { REVOKE_EGRESS } else { REVOKE_INGRESS };
    let call = EC2.call(action).with("GroupId", shared("group").unwrap_or_default());
    call.numbered("SecurityGroupRuleId", items.iter().map(|item| &item.key.id)).send().await?;
    Ok(Progress::Gone)
}
