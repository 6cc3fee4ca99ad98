//! A VPC's attachments to transit gateways. They are named as blockers and never deleted.

use super::prelude::*;

pub const KIND: Kind = Kind {
    follow: ec2_record::whole_if_any_network::<Attachment>,
    ..ec2_record::plain::<Attachment>(TRANSIT_ATTACHMENT)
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
    const LIST: List<'static> =
        List::new("DescribeTransitGatewayVpcAttachments", "transitGatewayVpcAttachments").in_pages_of(1000);
    const ID_FILTER: Option<&str> = None;

    fn resource(&self) -> Resource {
        Resource::new(TRANSIT_ATTACHMENT, &self.transit_gateway_attachment_id)
            .tagged(self.tag_set.plain())
            .made(self.creation_time.seconds())
            .within(&self.vpc_id)
            .refer(Uses, SUBNET, self.subnet_ids.iter())
            .in_state(&self.state, &["deleting"], &["deleted", "failed", "rejected"])
    }

    fn raw(&self) -> Value {
        json!({"TransitGatewayAttachmentId": self.transit_gateway_attachment_id, "VpcId": self.vpc_id})
    }
}
