//! Subnets.

use super::prelude::*;

pub const KIND: Kind = Kind {
    permits: || vec![by_id(EC2, "DeleteSubnet", "SubnetId")],
    delete: |items| at_once(items, |id| EC2.call("DeleteSubnet").with("SubnetId", id)),
    ..ec2_record::few::<Subnet>(SUBNET)
};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Subnet {
    subnet_id: String,
    vpc_id: String,
    availability_zone: String,
    cidr_block: String,
    map_public_ip_on_launch: bool,
    state: String,
    tag_set: Vec<Tag>,
}

impl Ec2Record for Subnet {
    const LIST: List<'static> = List::new("DescribeSubnets", "subnetSet").in_pages_of(1000);
    const ID_FILTER: Option<&str> = Some("subnet-id");

    fn resource(&self) -> Resource {
        Resource::new(SUBNET, &self.subnet_id).tagged(self.tag_set.plain()).within(&self.vpc_id)
    }

    fn raw(&self) -> Value {
        json!({
            "SubnetId": self.subnet_id,
            "VpcId": self.vpc_id,
            "AvailabilityZone": self.availability_zone,
            "CidrBlock": self.cidr_block,
            "MapPublicIpOnLaunch": self.map_public_ip_on_launch,
            "State": self.state,
        })
    }
}
