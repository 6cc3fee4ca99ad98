//! Egress-only internet gateways, for IPv6. They are deleted without a detach.

use super::prelude::*;
use crate::api::ec2::{VpcAttachment, attached_vpc};

const DELETE: &str = "DeleteEgressOnlyInternetGateway";
const ID: &str = "EgressOnlyInternetGatewayId";

pub const KIND: Kind = Kind {
    permits: || vec![by_id(EC2, DELETE, ID)],
    delete: |items| at_once(items, |id| EC2.call(DELETE).with(ID, id)),
    ..ec2_record::few::<Gateway>(EGRESS_GATEWAY)
};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Gateway {
    egress_only_internet_gateway_id: String,
    attachment_set: Vec<VpcAttachment>,
    tag_set: Vec<Tag>,
}

impl Ec2Record for Gateway {
    const LIST: List<'static> =
        List::new("DescribeEgressOnlyInternetGateways", "egressOnlyInternetGatewaySet").in_pages_of(255);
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
