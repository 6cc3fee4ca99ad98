//! Instances, in every state but terminated.

use super::network_interface::Interface;
use super::prelude::*;
use crate::api::ec2::{Filter, Group, Operator, Selection, any_of, filter, narrowed};

const LIST: List = List::new("DescribeInstances", "reservationSet").in_pages_of(1000).with_managed();
const ENDING: &str = "shutting-down";
const SKIP_SHUTDOWN: &str = "SkipOsShutdown";

pub const KIND: Kind = Kind {
    name: INSTANCE,
    reads: || vec![LIST.operation(), EC2.operation("DescribeInstanceAttribute")],
    permits: || vec![by_id(EC2, "TerminateInstances", "InstanceId.*").allow(&[SKIP_SHUTDOWN])],
    max_batch: 200,
    list: |reading| Box::pin(async { select(reading.marked(), &|one| reading.keep(one.resource())).await }),
    follow: |wave| Box::pin(follow(wave)),
    details: |reading, instances| Box::pin(protections(reading, instances)),
    look: |ids| Box::pin(look(ids)),
    delete: |items| together(items, delete(items)),
    ..BASE
};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Reservation {
    instances_set: Vec<Instance>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Instance {
    instance_id: String,
    image_id: String,
    instance_type: String,
    key_name: String,
    launch_time: Time,
    instance_state: State,
    placement: Placement,
    iam_instance_profile: Profile,
    operator: Operator,
    vpc_id: String,
    subnet_id: String,
    private_dns_name: String,
    private_ip_address: String,
    /// The public one, as is `ip_address`.
    dns_name: String,
    ip_address: String,
    ipv6_address: String,
    network_interface_set: Vec<Interface>,
    block_device_mapping: Vec<Device>,
    group_set: Vec<Group>,
    tag_set: Vec<Tag>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct State {
    name: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Placement {
    availability_zone: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Profile {
    arn: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Device {
    ebs: Disk,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Disk {
    volume_id: String,
    delete_on_termination: bool,
}

impl Instance {
    fn resource(&self) -> Resource {
        let interfaces = || self.network_interface_set.iter();
        let groups = interfaces().flat_map(|interface| interface.group_set.iter()).chain(self.group_set.iter());
        let own_interfaces = interfaces().filter(|interface| interface.attachment.delete_on_termination);
        let own_disks =
            self.block_device_mapping.iter().map(|device| &device.ebs).filter(|disk| disk.delete_on_termination);
        let main =
            [&self.private_ip_address, &self.ip_address, &self.ipv6_address, &self.private_dns_name, &self.dns_name];
        let public = interfaces().flat_map(Interface::public_addresses).chain(given(&self.ip_address)).next().is_some();
        Resource::new(INSTANCE, &self.instance_id)
            .tagged(self.tag_set.plain())
            .made(self.launch_time.seconds())
            .within(&self.vpc_id)
            .and(|fact| fact.at(main).at(interfaces().flat_map(Interface::addresses)))
            .with(Detail::Instance { public, managed: self.operator.managed })
            .refer(Uses, SUBNET, interfaces().map(|interface| &interface.subnet_id).chain([&self.subnet_id]))
            .refer(Uses, SECURITY_GROUP, groups.map(|group| &group.group_id))
            .refer(Uses, PROFILE, self.iam_instance_profile.arn.rsplit('/').next())
            .refer(Contains, INTERFACE, own_interfaces.map(|interface| &interface.network_interface_id))
            .refer(Contains, VOLUME, own_disks.map(|disk| &disk.volume_id))
            .in_state(&self.instance_state.name, &[ENDING], &["terminated"])
    }

    fn raw(&self) -> Value {
        let interfaces = self.network_interface_set.iter().map(|interface| {
            json!({
                "NetworkInterfaceId": interface.network_interface_id,
                "PrivateIpAddress": interface.private_ip_address,
                "Association": given(&interface.association.public_ip).map(|address| json!({"PublicIp": address})),
            })
        });
        let groups =
            self.group_set.iter().map(|group| json!({"GroupId": group.group_id, "GroupName": group.group_name}));
        json!({
            "InstanceId": self.instance_id,
            "ImageId": self.image_id,
            "InstanceType": self.instance_type,
            "KeyName": self.key_name,
            "LaunchTime": self.launch_time.stamp(),
            "State": {"Name": self.instance_state.name},
            "Placement": {"AvailabilityZone": self.placement.availability_zone},
            "IamInstanceProfile": given(&self.iam_instance_profile.arn).map(|arn| json!({"Arn": arn})),
            "VpcId": self.vpc_id,
            "SubnetId": self.subnet_id,
            "PrivateDnsName": self.private_dns_name,
            "PrivateIpAddress": self.private_ip_address,
            "PublicDnsName": self.dns_name,
            "PublicIpAddress": self.ip_address,
            "Ipv6Address": self.ipv6_address,
            "NetworkInterfaces": Value::from_iter(interfaces),
            "SecurityGroups": Value::from_iter(groups),
        })
    }
}

type Pick<'a> = &'a dyn Fn(&Instance) -> Option<Resource>;

impl Reservation {
    fn picked(self, pick: Pick) -> Option<Vec<Resource>> {
        Some(self.instances_set.iter().filter_map(pick).collect()).filter(|picked: &Vec<_>| !picked.is_empty())
    }
}

fn not_terminated() -> [Filter; 1] {
    [filter("instance-state-name", &["pending", "running", "stopping", "stopped", ENDING])]
}

async fn select(selections: Vec<Selection>, pick: Pick<'_>) -> Found {
    let selections = narrowed(selections, &not_terminated());
    let picked = LIST.select(selections, &|reservation: Reservation| reservation.picked(pick)).await?;
    Ok(picked.into_iter().flatten().collect())
}

async fn look(ids: &[&str]) -> Found {
    select(any_of("instance-id", ids.iter().copied()), &|one| Some(one.resource().raw(one.raw()))).await
}

async fn follow(wave: &Wave<'_>) -> Found {
    let keep = |instance: &Instance| wave.keep(instance.resource());
    let with_profiles = async {
        if wave.profiles.is_empty() {
            return Ok(Vec::new());
        }
        let selections = any_of("iam-instance-profile.arn", wave.profiles.iter().map(String::as_str));
        LIST.search(&not_terminated(), selections, &|reservation: Reservation| reservation.picked(&keep)).await
    };
    let (mut nearby, elsewhere) = try_join!(select(wave.nearby(), &keep), with_profiles)?;
    nearby.extend(elsewhere.into_iter().flatten());
    Ok(nearby)
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Attributes {
    disable_api_termination: Switch,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Switch {
    value: bool,
}

/// No list shows termination protection, so each instance takes a call.
async fn protections(reading: &Reading<'_>, mut instances: Vec<Resource>) -> Found {
    instances.retain(|instance| !reading.brief && instance.fact.life == Life::Live);
    each_found(instances, async |instance: Resource| {
        let call = EC2.call("DescribeInstanceAttribute").with("InstanceId", instance.id());
        let attributes: Attributes = call.with("Attribute", "disableApiTermination").xml().await?;
        let reason = "termination protection (disableApiTermination) is on";
        Ok(instance.protected_if(attributes.disable_api_termination.value, reason))
    })
    .await
}

/// Skips the operating system's shutdown, which can take minutes.
async fn delete(items: &[Item]) -> AwsResult<Progress> {
    let call = EC2.call("TerminateInstances").numbered("InstanceId", items.iter().map(|item| &item.key.id));
    match call.clone().with(SKIP_SHUTDOWN, true).send().await {
        // One Xen instance fails the batch so. A record cannot tell which: it says `xen` for Nitro too.
        Err(error) if error.message.contains(SKIP_SHUTDOWN) => call.send().await?,
        answer => answer?,
    };
    Ok(pending())
}
