//! Network ACLs.

use crate::rules::kind::{NETWORK_ACL, SUBNET};
use khost_judge::Relation::UsedBy;
use khost_sdk::{Value, json};
use serde::Deserialize;

use crate::api::ec2::List;
use crate::api::{EC2, Tag, TagList};
use crate::ec2_record::{self, Ec2Record};
use crate::kind::{BASE, Kind, by_id};
use crate::resource::Resource;
use crate::writing::at_once;

pub const KIND: Kind = Kind {
    name: NETWORK_ACL,
    reads: || vec![Acl::LIST.operation()],
    permits: || vec![by_id(EC2, "DeleteNetworkAcl", "NetworkAclId")],
    list: |_| ec2_record::whole::<Acl>(),
    is_listed_whole: true,
    look: ec2_record::look::<Acl>,
    delete: |items| at_once(items, |id| EC2.call("DeleteNetworkAcl").with("NetworkAclId", id)),
    ..BASE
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
    const LIST: List = List::new("DescribeNetworkAcls", "networkAclSet").in_pages_of(1000);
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
