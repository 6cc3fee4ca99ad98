//! VPC endpoints. An interface endpoint's interfaces go with it.

use crate::rules::kind::{ENDPOINT, INTERFACE, SECURITY_GROUP, SUBNET};
use khost_judge::Relation::{Names, Uses};
use khost_sdk::v0_2::{Item, Progress};
use khost_sdk::{Value, json};
use serde::Deserialize;

use crate::api::ec2::{Group, List, send_batch};
use crate::api::{AwsResult, EC2, Tag, TagList, Time};
use crate::ec2_record::{self, Ec2Record};
use crate::kind::{BASE, Kind, by_id};
use crate::resource::Resource;
use crate::writing::{pending, together};

pub const KIND: Kind = Kind {
    name: ENDPOINT,
    reads: || vec![Endpoint::LIST.operation()],
    permits: || vec![by_id(EC2, "DeleteVpcEndpoints", "VpcEndpointId.*")],
    list: |_| ec2_record::whole::<Endpoint>(),
    is_listed_whole: true,
    look: ec2_record::look::<Endpoint>,
    // EC2 allows only one of these calls in three seconds.
    delete: |items| together(items, |items| Box::pin(delete(items))),
    ..BASE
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
    const LIST: List = List::new("DescribeVpcEndpoints", "vpcEndpointSet").in_pages_of(1000);
    const ID_FILTER: Option<&str> = None;

    fn resource(&self) -> Resource {
        Resource::new(ENDPOINT, &self.vpc_endpoint_id)
            .named(&self.service_name)
            .tagged(self.tag_set.plain())
            .made(self.creation_timestamp)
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
