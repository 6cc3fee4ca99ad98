//! VPC peering connections. They join another network, so they are named as blockers and never deleted.

use super::prelude::*;

pub const KIND: Kind =
    Kind { follow: ec2_record::whole_if_any_network::<Peering>, ..ec2_record::plain::<Peering>(PEERING) };

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Peering {
    vpc_peering_connection_id: String,
    accepter_vpc_info: Side,
    requester_vpc_info: Side,
    status: Status,
    tag_set: Vec<Tag>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Side {
    vpc_id: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Status {
    code: String,
}

impl Ec2Record for Peering {
    const LIST: List<'static> = List::new("DescribeVpcPeeringConnections", "vpcPeeringConnectionSet").in_pages_of(1000);
    const ID_FILTER: Option<&str> = None;

    fn resource(&self) -> Resource {
        Resource::new(PEERING, &self.vpc_peering_connection_id)
            .tagged(self.tag_set.plain())
            .refer(Uses, VPC, [&self.accepter_vpc_info.vpc_id, &self.requester_vpc_info.vpc_id])
            .in_state(&self.status.code, &["deleting"], &["deleted", "expired", "failed", "rejected"])
    }

    fn raw(&self) -> Value {
        json!({"VpcPeeringConnectionId": self.vpc_peering_connection_id, "Status": {"Code": self.status.code}})
    }
}
