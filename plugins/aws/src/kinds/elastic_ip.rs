//! Elastic IPs.

use super::prelude::*;

/// An address of a Local or Wavelength Zone is not found without it.
const BORDER_GROUP: &str = "NetworkBorderGroup";

pub const KIND: Kind = Kind {
    permits: || vec![by_id(EC2, "ReleaseAddress", "AllocationId").allow(&[BORDER_GROUP])],
    delete: |items| each(items, delete),
    ..ec2_record::few::<Address>(ELASTIC_IP)
};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Address {
    allocation_id: String,
    public_ip: String,
    instance_id: String,
    network_interface_id: String,
    network_border_group: String,
    tag_set: Vec<Tag>,
}

impl Ec2Record for Address {
    const LIST: List<'static> = List::new("DescribeAddresses", "addressesSet");
    const ID_FILTER: Option<&str> = Some("allocation-id");

    fn resource(&self) -> Resource {
        Resource::new(ELASTIC_IP, &self.allocation_id)
            .and(|fact| fact.named(&self.public_ip).at([&self.public_ip]))
            .tagged(self.tag_set.plain())
            .with(Detail::Address { interface: given(&self.network_interface_id).map(String::from) })
            .refer(UsedBy, INSTANCE, [&self.instance_id])
            .refer(UsedBy, INTERFACE, [&self.network_interface_id])
            .select("border", [&self.network_border_group])
    }

    fn raw(&self) -> Value {
        json!({
            "AllocationId": self.allocation_id,
            "PublicIp": self.public_ip,
            "InstanceId": self.instance_id,
            "NetworkInterfaceId": self.network_interface_id,
        })
    }
}

async fn delete(item: &Item) -> AwsResult<Progress> {
    let call = EC2.call("ReleaseAddress").with("AllocationId", item.key.id.as_str());
    match selected(item, "border").fold(call, |call, group| call.with(BORDER_GROUP, group)).send().await {
        // So EC2 answers while one of its own services has the address.
        Err(error) if error.is(&["AuthFailure"]) => Ok(Progress::Blocked("a gateway or balancer still has it".into())),
        answer => answer.map(|_| Progress::Gone),
    }
}
