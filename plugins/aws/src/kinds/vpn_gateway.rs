//! VPN gateways. One that is attached to a VPC is named as its blocker, and never deleted.

use crate::rules::kind::VPN_GATEWAY;
use khost_sdk::{Value, json};
use serde::Deserialize;

use crate::api::ec2::{List, VpcAttachment, attached_vpc};
use crate::api::{Tag, TagList};
use crate::ec2_record::{self, Ec2Record};
use crate::kind::{BASE, Kind};
use crate::resource::Resource;

pub const KIND: Kind = Kind {
    name: VPN_GATEWAY,
    reads: || vec![Gateway::LIST.operation()],
    follow: ec2_record::whole_if_any_network::<Gateway>,
    look: ec2_record::look::<Gateway>,
    ..BASE
};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Gateway {
    vpn_gateway_id: String,
    state: String,
    attachments: Vec<VpcAttachment>,
    tag_set: Vec<Tag>,
}

impl Ec2Record for Gateway {
    const LIST: List = List::new("DescribeVpnGateways", "vpnGatewaySet");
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
