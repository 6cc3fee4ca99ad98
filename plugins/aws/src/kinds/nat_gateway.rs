//! NAT gateways. A deleted one stays listed for about an hour, and still leads to its address.

use super::prelude::*;

pub const KIND: Kind = Kind {
    permits: || vec![by_id(EC2, "DeleteNatGateway", "NatGatewayId")],
    delete: |items| slowly(items, |item| EC2.call("DeleteNatGateway").with("NatGatewayId", item.key.id.as_str())),
    ..ec2_record::few::<Gateway>(NAT_GATEWAY)
};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Gateway {
    nat_gateway_id: String,
    subnet_id: String,
    vpc_id: String,
    state: String,
    create_time: Time,
    nat_gateway_address_set: Vec<Address>,
    tag_set: Vec<Tag>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Address {
    allocation_id: String,
    network_interface_id: String,
    public_ip: String,
    private_ip: String,
}

impl Ec2Record for Gateway {
    const LIST: List<'static> = List::new("DescribeNatGateways", "natGatewaySet").in_pages_of(1000);
    const ID_FILTER: Option<&str> = Some("nat-gateway-id");

    fn resource(&self) -> Resource {
        let addresses = || self.nat_gateway_address_set.iter();
        Resource::new(NAT_GATEWAY, &self.nat_gateway_id)
            .tagged(self.tag_set.plain())
            .made(self.create_time.seconds())
            .within(&self.vpc_id)
            .refer(Uses, SUBNET, [&self.subnet_id])
            .refer(Uses, ELASTIC_IP, addresses().map(|address| &address.allocation_id))
            .refer(Names, INTERFACE, addresses().map(|address| &address.network_interface_id))
            .in_state(&self.state, &["deleting"], &["deleted", "failed"])
    }

    fn raw(&self) -> Value {
        let addresses = self.nat_gateway_address_set.iter().map(|address| {
            json!({"AllocationId": address.allocation_id, "PublicIp": address.public_ip, "PrivateIp": address.private_ip})
        });
        json!({
            "NatGatewayId": self.nat_gateway_id,
            "SubnetId": self.subnet_id,
            "VpcId": self.vpc_id,
            "NatGatewayAddresses": Value::from_iter(addresses),
            "CreateTime": self.create_time.stamp(),
            "State": self.state,
        })
    }
}
