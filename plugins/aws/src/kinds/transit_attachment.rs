//! A VPC's attachments to transit gateways. They are named as blockers and never deleted.

use crate::rules::kind::{SUBNET, TRANSIT_ATTACHMENT};
use khost_judge::Relation::Uses;
use khost_sdk::{Value, json};
use serde::Deserialize;

use crate::api::ec2::List;
use crate::api::{Tag, TagList, Time};
use crate::ec2_record::{self, Ec2Record};
use crate::kind::{BASE, Kind};
use crate::resource::Resource;

pub const KIND: Kind = Kind {
    name: TRANSIT_ATTACHMENT,
    reads: || vec![Attachment::LIST.operation()],
    follow: ec2_record::whole_if_any_network::<Attachment>,
    look: ec2_record::look::<Attachment>,
    ..BASE
};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Attachment {
    transit_gateway_attachment_id: String,
    vpc_id: String,
    state: String,
    creation_time: Time,
    subnet_ids: Vec<String>,
    tag_set: Vec<Tag>,
}

impl Ec2Record for Attachment {
    const LIST: List =
        List::new("DescribeTransitGatewayVpcAttachments", "transitGatewayVpcAttachments").in_pages_of(1000);
    const ID_FILTER: Option<&str> = None;

    fn resource(&self) -> Resource {
        Resource::new(TRANSIT_ATTACHMENT, &self.transit_gateway_attachment_id)
            .tagged(self.tag_set.plain())
            .made(self.creation_time)
            .within(&self.vpc_id)
            .refer(Uses, SUBNET, self.subnet_ids.iter())
            .in_state(&self.state, &["deleting"], &["deleted", "failed", "rejected"])
    }

    fn raw(&self) -> Value {
        json!({"TransitGatewayAttachmentId": self.transit_gateway_attachment_id, "VpcId": self.vpc_id})
    }
}
