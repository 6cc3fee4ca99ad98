//! Internet gateways.

use super::prelude::*;
use crate::api::ec2::{VpcAttachment, attached_vpc};

const ID: &str = "InternetGatewayId";

pub const KIND: Kind = Kind {
    permits: || {
        vec![by_id(EC2, "DetachInternetGateway", ID).parent("VpcId", "vpc"), by_id(EC2, "DeleteInternetGateway", ID)]
    },
    delete: |items| each(items, delete),
    ..ec2_record::few::<Gateway>(INTERNET_GATEWAY)
};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Gateway {
    internet_gateway_id: String,
    attachment_set: Vec<VpcAttachment>,
    tag_set: Vec<Tag>,
}

impl Ec2Record for Gateway {
    const LIST: List<'static> = List::new("DescribeInternetGateways", "internetGatewaySet").in_pages_of(1000);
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
