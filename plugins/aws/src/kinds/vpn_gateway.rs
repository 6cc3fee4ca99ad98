//! VPN gateways. One that is attached to a VPC is named as its blocker, and never deleted.

use super::prelude::*;
use crate::api::ec2::{VpcAttachment, attached_vpc};

pub const KIND: Kind =
    Kind { follow: ec2_record::whole_if_any_network::<Gateway>, ..ec2_record::plain::<Gateway>(VPN_GATEWAY) };

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Gateway {
    vpn_gateway_id: String,
    state: String,
    attachments: Vec<VpcAttachment>,
    tag_set: Vec<Tag>,
}

impl Ec2Record for Gateway {
    const LIST: List<'static> = List::new("DescribeVpnGateways", "vpnGatewaySet");
    const ID_FILTER: Option<&str> = None;

    fn resource(&self) -> Resource {
        Resource::new(VPN_GATEWAY, &self.vpn_gateway_id)
            .tagged(self.tag_set.plain())
            .within(attached_vpc(&self.attachments))
            .in_state(&self.state, &["deleting"], &["deleted"])
    }

    fn raw(&self) -> Value {
        json!({"VpnGatewayId": self.vpn_gateway_id, "State": self.state})
    }
}
