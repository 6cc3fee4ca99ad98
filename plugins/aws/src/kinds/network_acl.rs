//! Network ACLs.

use super::prelude::*;

pub const KIND: Kind = Kind {
    permits: || vec![by_id(EC2, "DeleteNetworkAcl", "NetworkAclId")],
    delete: |items| at_once(items, |id| EC2.call("DeleteNetworkAcl").with("NetworkAclId", id)),
    ..ec2_record::few::<Acl>(NETWORK_ACL)
};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Acl {
    network_acl_id: String,
    vpc_id: String,
    default: bool,
    association_set: Vec<Association>,
    tag_set: Vec<Tag>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Association {
    subnet_id: String,
}

impl Ec2Record for Acl {
    const LIST: List<'static> = List::new("DescribeNetworkAcls", "networkAclSet").in_pages_of(1000);
    const ID_FILTER: Option<&str> = None;

    fn resource(&self) -> Resource {
        Resource::new(NETWORK_ACL, &self.network_acl_id)
            .tagged(self.tag_set.plain())
            .within(&self.vpc_id)
            .refer(UsedBy, SUBNET, self.association_set.iter().map(|association| &association.subnet_id))
            .implicit(self.default)
    }

    fn raw(&self) -> Value {
        json!({"NetworkAclId": self.network_acl_id, "VpcId": self.vpc_id})
    }
}
