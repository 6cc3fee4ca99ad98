//! Security groups. The rules that name them are items of their own.

use super::prelude::*;
use super::security_group_rule;
use crate::api::ec2::Group;

pub const KIND: Kind = Kind {
    permits: || vec![by_id(EC2, "DeleteSecurityGroup", "GroupId")],
    list: ec2_record::marked::<SecurityGroup>,
    follow: ec2_record::nearby::<SecurityGroup>,
    details: |_, groups| Box::pin(security_group_rule::of_groups(groups)),
    details_kind: Some(security_group_rule::KIND.name),
    delete: |items| at_once(items, |id| EC2.call("DeleteSecurityGroup").with("GroupId", id)),
    ..ec2_record::plain::<SecurityGroup>(SECURITY_GROUP)
};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct SecurityGroup {
    group_id: String,
    group_name: String,
    group_description: String,
    vpc_id: String,
    ip_permissions: Vec<Permission>,
    ip_permissions_egress: Vec<Permission>,
    tag_set: Vec<Tag>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Permission {
    groups: Vec<Group>,
}

impl Ec2Record for SecurityGroup {
    const LIST: List<'static> = List::new("DescribeSecurityGroups", "securityGroupInfo").in_pages_of(1000);
    const ID_FILTER: Option<&str> = Some("group-id");

    fn resource(&self) -> Resource {
        let rules = self.ip_permissions.iter().chain(self.ip_permissions_egress.iter());
        let named = rules.flat_map(|rule| rule.groups.iter()).map(|group| &group.group_id);
        Resource::new(SECURITY_GROUP, &self.group_id)
            .named(&self.group_name)
            .tagged(self.tag_set.plain())
            .within(&self.vpc_id)
            .refer(Names, SECURITY_GROUP, named.filter(|&id| *id != self.group_id))
            .implicit(self.group_name == "default")
    }

    fn raw(&self) -> Value {
        json!({
            "GroupId": self.group_id,
            "GroupName": self.group_name,
            "Description": self.group_description,
            "VpcId": self.vpc_id,
        })
    }
}
