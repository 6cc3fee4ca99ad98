//! VPCs. Their main route table, default security group and default ACL go with them.

use super::prelude::*;

pub const KIND: Kind = Kind {
    permits: || vec![by_id(EC2, "DeleteVpc", "VpcId")],
    delete: |items| at_once(items, |id| EC2.call("DeleteVpc").with("VpcId", id)),
    ..ec2_record::few::<Vpc>(VPC)
};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Vpc {
    vpc_id: String,
    cidr_block: String,
    dhcp_options_id: String,
    is_default: bool,
    owner_id: String,
    state: String,
    tag_set: Vec<Tag>,
}

impl Ec2Record for Vpc {
    const LIST: List<'static> = List::new("DescribeVpcs", "vpcSet").in_pages_of(1000);
    const ID_FILTER: Option<&str> = Some("vpc-id");

    fn resource(&self) -> Resource {
        Resource::new(VPC, &self.vpc_id)
            .tagged(self.tag_set.plain())
            .within(&self.vpc_id)
            .refer(Uses, DHCP_OPTIONS, [&self.dhcp_options_id])
            .in_state(&self.state, &["deleting"], &[])
    }

    fn raw(&self) -> Value {
        json!({
            "VpcId": self.vpc_id,
            "CidrBlock": self.cidr_block,
            "DhcpOptionsId": self.dhcp_options_id,
            "IsDefault": self.is_default,
            "OwnerId": self.owner_id,
            "State": self.state,
        })
    }
}
