//! Subnets.

use crate::rules::kind::SUBNET;
use khost_sdk::{Value, json};
use serde::Deserialize;

use crate::api::ec2::List;
use crate::api::{EC2, Tag, TagList};
use crate::ec2_record::{self, Ec2Record};
use crate::kind::{BASE, Kind, by_id};
use crate::resource::Resource;
use crate::writing::at_once;

pub const KIND: Kind = Kind {
    name: SUBNET,
    reads: || vec![Subnet::LIST.operation()],
    permits: || vec![by_id(EC2, "DeleteSubnet", "SubnetId")],
    list: |_| ec2_record::whole::<Subnet>(),
    is_listed_whole: true,
    look: ec2_record::look::<Subnet>,
    delete: |items| at_once(items, |id| EC2.call("DeleteSubnet").with("SubnetId", id)),
    ..BASE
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
    const LIST: List = List::new("DescribeSubnets", "subnetSet").in_pages_of(1000);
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
