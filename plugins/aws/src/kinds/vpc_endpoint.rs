//! VPC endpoints. An interface endpoint's interfaces go with it.

use super::prelude::*;
use crate::api::ec2::{Group, send_batch};

pub const KIND: Kind = Kind {
    permits: || vec![by_id(EC2, "DeleteVpcEndpoints", "VpcEndpointId.*")],
    // EC2 allows only one of these calls in three seconds.
    delete: |items| together(items, delete(items)),
    ..ec2_record::few::<Endpoint>(ENDPOINT)
};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Endpoint {
    vpc_endpoint_id: String,
    vpc_id: String,
    service_name: String,
    state: String,
    creation_timestamp: Time,
    subnet_id_set: Vec<String>,
    group_set: Vec<Group>,
    network_interface_id_set: Vec<String>,
    tag_set: Vec<Tag>,
}

impl Ec2Record for Endpoint {
    const LIST: List<'static> = List::new("DescribeVpcEndpoints", "vpcEndpointSet").in_pages_of(1000);
    const ID_FILTER: Option<&str> = None;

    fn resource(&self) -> Resource {
        Resource::new(ENDPOINT, &self.vpc_endpoint_id)
            .named(&self.service_name)
            .tagged(self.tag_set.plain())
            .made(self.creation_timestamp.seconds())
            .within(&self.vpc_id)
            .refer(Uses, SUBNET, self.subnet_id_set.iter())
            .refer(Uses, SECURITY_GROUP, self.group_set.iter().map(|group| &group.group_id))
            .refer(Names, INTERFACE, self.network_interface_id_set.iter())
            .in_state(&self.state, &["deleting"], &["deleted"])
    }

    fn raw(&self) -> Value {
        json!({"VpcEndpointId": self.vpc_endpoint_id, "ServiceName": self.service_name})
    }
}

async fn delete(items: &[Item]) -> AwsResult<Progress> {
    send_batch(EC2.call("DeleteVpcEndpoints").numbered("VpcEndpointId", items.iter().map(|item| &item.key.id))).await?;
    Ok(pending())
}
