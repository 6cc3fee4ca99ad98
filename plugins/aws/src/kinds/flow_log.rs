//! Flow logs. They hold nothing, and what they wrote stays.

use super::prelude::*;
use crate::api::ec2::send_batch;

pub const KIND: Kind = Kind {
    permits: || {
        // One that writes to S3 has a delivery of CloudWatch Logs' behind it.
        let operation = EC2.operation("DeleteFlowLogs").needing(&["ec2:DeleteFlowLogs", "logs:DeleteLogDelivery"]);
        vec![operation.subject("FlowLogId.*", "id")]
    },
    list: ec2_record::sifted::<FlowLog>,
    delete: |items| together(items, delete(items)),
    ..ec2_record::plain::<FlowLog>(FLOW_LOG)
};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct FlowLog {
    flow_log_id: String,
    resource_id: String,
    creation_time: Time,
    tag_set: Vec<Tag>,
}

impl Ec2Record for FlowLog {
    const LIST: List<'static> = List::new("DescribeFlowLogs", "flowLogSet").in_pages_of(1000);
    const ID_FILTER: Option<&str> = Some("flow-log-id");

    fn resource(&self) -> Resource {
        let watched = |prefix: &str| Some(&self.resource_id).filter(|id| id.starts_with(prefix));
        Resource::new(FLOW_LOG, &self.flow_log_id)
            .tagged(self.tag_set.plain())
            .made(self.creation_time.seconds())
            .refer(Names, VPC, watched("vpc-"))
            .refer(Names, SUBNET, watched("subnet-"))
            .refer(Names, INTERFACE, watched("eni-"))
    }

    fn raw(&self) -> Value {
        json!({"FlowLogId": self.flow_log_id, "ResourceId": self.resource_id})
    }
}

async fn delete(items: &[Item]) -> AwsResult<Progress> {
    send_batch(EC2.call("DeleteFlowLogs").numbered("FlowLogId", items.iter().map(|item| &item.key.id))).await?;
    Ok(Progress::Gone)
}
