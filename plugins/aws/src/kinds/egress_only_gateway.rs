//! Egress-only internet gateways, for IPv6. They are deleted without a detach.

use crate::rules::kind::EGRESS_GATEWAY;
use khost_sdk::{Value, json};
use serde::Deserialize;

use crate::api::ec2::{List, VpcAttachment, attached_vpc};
use crate::api::{EC2, Tag, TagList};
use crate::ec2_record::{self, Ec2Record};
use crate::kind::{BASE, Kind, by_id};
use crate::resource::Resource;
use crate::writing::at_once;

const DELETE: &str = "DeleteEgressOnlyInternetGateway";
const ID: &str = "EgressOnlyInternetGatewayId";

pub const KIND: Kind = Kind {
    name: EGRESS_GATEWAY,
    reads: || vec![Gateway::LIST.operation()],
    permits: || vec![by_id(EC2, DELETE, ID)],
    list: |_| ec2_record::whole::<Gateway>(),
    is_listed_whole: true,
    look: ec2_record::look::<Gateway>,
    delete: |items| at_once(items, |id| EC2.call(DELETE).with(ID, id)),
    ..BASE
};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Gateway {
    egress_only_internet_gateway_id: String,
    attachment_set: Vec<VpcAttachment>,
    tag_set: Vec<Tag>,
}

impl Ec2Record for Gateway {
    const LIST: List = List::new("DescribeEgressOnlyInternetGateways", "egressOnlyInternetGatewaySet").in_pages_of(255);
    const ID_FILTER: Option<&str> = None;

    fn resource(&self) -> Resource {
        Resource::new(EGRESS_GATEWAY, &self.egress_only_internet_gateway_id)
            .tagged(self.tag_set.plain())
            .within(attached_vpc(&self.attachment_set))
    }

    fn raw(&self) -> Value {
        let attachments: Value = self.attachment_set.iter().map(|link| json!({"VpcId": link.vpc_id})).collect();
        json!({ID: self.egress_only_internet_gateway_id, "Attachments": attachments})
    }
}
