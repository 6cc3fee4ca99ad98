//! Internet gateways.

use crate::rules::kind::INTERNET_GATEWAY;
use khost_sdk::v0_2::{Item, Progress};
use khost_sdk::{Value, json};
use serde::Deserialize;

use crate::api::ec2::{List, VpcAttachment, attached_vpc};
use crate::api::{AwsResult, EC2, Tag, TagList};
use crate::ec2_record::{self, Ec2Record};
use crate::kind::{BASE, Kind, by_id};
use crate::resource::Resource;
use crate::writing::each;

const ID: &str = "InternetGatewayId";

pub const KIND: Kind = Kind {
    name: INTERNET_GATEWAY,
    reads: || vec![Gateway::LIST.operation()],
    permits: || {
        vec![by_id(EC2, "DetachInternetGateway", ID).parent("VpcId", "vpc"), by_id(EC2, "DeleteInternetGateway", ID)]
    },
    list: |_| ec2_record::whole::<Gateway>(),
    is_listed_whole: true,
    look: ec2_record::look::<Gateway>,
    delete: |items| each(items, delete),
    ..BASE
};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Gateway {
    internet_gateway_id: String,
    attachment_set: Vec<VpcAttachment>,
    tag_set: Vec<Tag>,
}

impl Ec2Record for Gateway {
    const LIST: List = List::new("DescribeInternetGateways", "internetGatewaySet").in_pages_of(1000);
    const ID_FILTER: Option<&str> = Some("internet-gateway-id");

    fn resource(&self) -> Resource {
        let vpc = attached_vpc(&self.attachment_set);
        let gateway = Resource::new(INTERNET_GATEWAY, &self.internet_gateway_id);
        gateway.tagged(self.tag_set.plain()).within(vpc).select("vpc", [vpc])
    }

    fn raw(&self) -> Value {
        let attachments: Value = self.attachment_set.iter().map(|link| json!({"VpcId": link.vpc_id})).collect();
        json!({ID: self.internet_gateway_id, "Attachments": attachments})
    }
}

async fn delete(item: &Item) -> AwsResult<Progress> {
    let id = item.key.id.as_str();
    if let Some(vpc) = item.selected("vpc") {
        match EC2.call("DetachInternetGateway").with(ID, id).with("VpcId", vpc).send().await {
            Err(error) if !error.is(&["Gateway.NotAttached"]) && !error.is_not_found() => return Err(error),
            _ => {}
        }
    }
    EC2.call("DeleteInternetGateway").with(ID, id).send().await?;
    Ok(Progress::Gone)
}
