//! Network interfaces, those that services keep too.

use std::net::IpAddr;

use super::prelude::*;
use crate::api::ec2::{Group, Operator, any_of};

pub const KIND: Kind = Kind {
    permits: || vec![by_id(EC2, "DeleteNetworkInterface", "NetworkInterfaceId")],
    max_batch: 50,
    list: ec2_record::marked::<Interface>,
    follow: |wave| Box::pin(follow(wave)),
    delete: |items| at_once(items, |id| EC2.call("DeleteNetworkInterface").with("NetworkInterfaceId", id)),
    ..ec2_record::plain::<Interface>(INTERFACE)
};

/// An instance's record holds its interfaces in the same form.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Interface {
    pub network_interface_id: String,
    pub subnet_id: String,
    pub private_ip_address: String,
    pub association: Association,
    pub attachment: Attachment,
    pub group_set: Vec<Group>,
    vpc_id: String,
    description: String,
    interface_type: String,
    status: String,
    requester_managed: bool,
    operator: Operator,
    private_ip_addresses_set: Vec<PrivateAddress>,
    ipv6_addresses_set: Vec<Ipv6Address>,
    tag_set: Vec<Tag>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Association {
    pub public_ip: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Attachment {
    instance_id: String,
    device_index: Option<u64>,
    pub delete_on_termination: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct PrivateAddress {
    private_ip_address: String,
    association: Association,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Ipv6Address {
    ipv6_address: String,
}

impl Interface {
    pub fn public_addresses(&self) -> impl Iterator<Item = &str> {
        let links = self.private_ip_addresses_set.iter().map(|address| &address.association);
        links.chain([&self.association]).filter_map(|link| given(&link.public_ip))
    }

    pub fn addresses(&self) -> impl Iterator<Item = &str> {
        let private = self.private_ip_addresses_set.iter().map(|address| &address.private_ip_address);
        let ipv6 = self.ipv6_addresses_set.iter().map(|address| &address.ipv6_address);
        private.chain([&self.private_ip_address]).chain(ipv6).map(String::as_str).chain(self.public_addresses())
    }
}

impl Ec2Record for Interface {
    const LIST: List<'static> =
        List::new("DescribeNetworkInterfaces", "networkInterfaceSet").in_pages_of(1000).with_managed();
    const ID_FILTER: Option<&str> = Some("network-interface-id");

    fn resource(&self) -> Resource {
        let instance = &self.attachment.instance_id;
        let name = self.tag_set.iter().find(|tag| tag.key == "Name").and_then(|tag| given(&tag.value));
        // Its instance stands for an untagged first interface. If it outlives that, it is judged by itself.
        let is_first = !instance.is_empty() && self.attachment.device_index == Some(0);
        Resource::new(INTERFACE, &self.network_interface_id)
            .implicit(is_first && !self.attachment.delete_on_termination && self.tag_set.is_empty())
            .labelled(name.unwrap_or(&self.description))
            .tagged(self.tag_set.plain())
            .within(&self.vpc_id)
            .and(|fact| fact.at(self.addresses()))
            .with(Detail::Interface {
                description: self.description.clone(),
                sort: self.interface_type.clone(),
                managed: self.requester_managed || self.operator.managed,
                public: self.public_addresses().next().is_some(),
            })
            .refer(Uses, SUBNET, [&self.subnet_id])
            .refer(Uses, SECURITY_GROUP, self.group_set.iter().map(|group| &group.group_id))
            .refer(UsedBy, INSTANCE, [instance])
            .refer(PartOf, INSTANCE, self.attachment.delete_on_termination.then_some(instance))
    }

    fn raw(&self) -> Value {
        json!({
            "NetworkInterfaceId": self.network_interface_id,
            "Description": self.description,
            "SubnetId": self.subnet_id,
            "VpcId": self.vpc_id,
            "PrivateIpAddress": self.private_ip_address,
            "Status": self.status,
        })
    }
}

async fn follow(wave: &Wave<'_>) -> Found {
    let (mut nearby, elsewhere) = try_join!(ec2_record::nearby::<Interface>(wave), with_addresses(wave))?;
    nearby.extend(elsewhere);
    Ok(nearby)
}

async fn with_addresses(wave: &Wave<'_>) -> Found {
    if wave.addresses.is_empty() {
        return Ok(Vec::new());
    }
    let is_ipv6 = |address: &&str| address.parse::<IpAddr>().is_ok_and(|address| address.is_ipv6());
    let (ipv6, ipv4): (Vec<_>, Vec<_>) = wave.addresses.iter().map(String::as_str).partition(is_ipv6);
    let selections = [
        any_of("private-ip-address", ipv4.clone()),
        any_of("association.public-ip", ipv4),
        any_of("ipv6-addresses.ipv6-address", ipv6),
    ];
    Interface::LIST.search(&[], selections.concat(), &|interface: Interface| wave.keep(interface.resource())).await
}

/// Those of these descriptions that some interface has.
pub async fn descriptions_in_use(descriptions: Vec<&str>) -> AwsResult<Vec<String>> {
    let pick = |interface: Interface| Some(interface.description);
    Interface::LIST.select(any_of("description", descriptions), &pick).await
}
