//! Instances, in every state but terminated.

use super::network_interface::Interface;
use super::prelude::*;
use crate::api::ec2::{Filter, Group, Operator, Selection, any_of, filter, narrowed};
use crate::reading::marked;
use crate::rules::Interest;

const LIST: List = List::new("DescribeInstances", "reservationSet").in_pages_of(1000).with_managed();
const ENDING: &str = "shutting-down";
const SKIP_SHUTDOWN: &str = "SkipOsShutdown";
/// The batch of the instances that no volume outlives.
const ABRUPTLY: &str = "abruptly";
/// The attributes that make EC2 refuse a termination, each with what it is called.
const PROTECTIONS: [(&str, &str); 2] = [("disableApiTermination", "termination"), ("disableApiStop", "stop")];
/// The host takes a listing's requests in order, so with every instance's at once no other list could go on.
const ASKED_AT_ONCE: usize = 16;

pub const KIND: Kind = Kind {
    name: INSTANCE,
    reads: || vec![LIST.operation(), EC2.operation("DescribeInstanceAttribute")],
    permits: || vec![by_id(EC2, "TerminateInstances", "InstanceId.*").allow(&[SKIP_SHUTDOWN])],
    max_batch: 200,
    list: |reading| Box::pin(list(reading)),
    follow: |wave| Box::pin(follow(wave)),
    details: |reading, instances| Box::pin(protections(reading, instances)),
    look: |ids| Box::pin(look(ids)),
    status: ENDING,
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
    instance_lifecycle: String,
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
        let disks = self.block_device_mapping.iter().map(|device| &device.ebs);
        let (own_disks, lasting_disks): (Vec<_>, Vec<_>) = disks.partition(|disk| disk.delete_on_termination);
        let main =
            [&self.private_ip_address, &self.ip_address, &self.ipv6_address, &self.private_dns_name, &self.dns_name];
        let public = interfaces().flat_map(Interface::public_addresses).chain(given(&self.ip_address)).next().is_some();
        Resource::new(INSTANCE, &self.instance_id)
            .tagged(self.tag_set.plain())
            .made(self.launch_time.seconds())
            .within(&self.vpc_id)
            .and(|fact| fact.at(main).at(interfaces().flat_map(Interface::addresses)))
            .with(Detail::Instance { public, managed: self.operator.managed, spot: self.instance_lifecycle == "spot" })
            .refer(Uses, SUBNET, interfaces().map(|interface| &interface.subnet_id).chain([&self.subnet_id]))
            .refer(Uses, SECURITY_GROUP, groups.map(|group| &group.group_id))
            .refer(Uses, PROFILE, self.iam_instance_profile.arn.rsplit('/').next())
            .refer(Contains, INTERFACE, own_interfaces.map(|interface| &interface.network_interface_id))
            .refer(Contains, VOLUME, own_disks.iter().map(|disk| &disk.volume_id))
            .refer(Names, VOLUME, lasting_disks.iter().map(|disk| &disk.volume_id))
            .batched(if lasting_disks.is_empty() { ABRUPTLY } else { "properly" }.into())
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

/// A short list is read whole, and so also shows what only bears a cluster's name.
async fn list(reading: &Reading<'_>) -> Found {
    let keep = |instance: &Instance| reading.keep(instance.resource());
    let selections = marked(&reading.interest);
    if reading.clusters.is_none() { select(selections, &keep).await } else { search(LIST, selections, &keep).await }
}

async fn search(list: List<'_>, selections: Vec<Selection>, pick: Pick<'_>) -> Found {
    let picked =
        list.search(&not_terminated(), selections, &|reservation: Reservation| reservation.picked(pick)).await?;
    Ok(picked.into_iter().flatten().collect())
}

fn running_with(profiles: &[String]) -> Vec<Selection> {
    any_of("iam-instance-profile.arn", profiles.iter().map(String::as_str))
}

/// Those of another region that have a mark of these clusters, or run with these profiles.
pub async fn abroad(region: &str, interest: &Interest, profiles: &[String]) -> Found {
    let pick = |instance: &Instance| {
        let is_sought =
            profiles.contains(&instance.iam_instance_profile.arn) || interest.is_marked(&instance.tag_set.plain());
        is_sought.then(|| instance.resource())
    };
    search(LIST.abroad(region), [marked(interest), running_with(profiles)].concat(), &pick).await
}

async fn look(ids: &[&str]) -> Found {
    select(any_of("instance-id", ids.iter().copied()), &|one| Some(one.resource().raw(one.raw()))).await
}

async fn follow(wave: &Wave<'_>) -> Found {
    let keep = |instance: &Instance| wave.keep(instance.resource());
    let with_profiles = async {
        if wave.profiles.is_empty() { Ok(Vec::new()) } else { search(LIST, running_with(&wave.profiles), &keep).await }
    };
    let (nearby, elsewhere) = try_join!(select(wave.nearby(), &keep), with_profiles)?;
    Ok(nearby.into_iter().chain(elsewhere).collect())
}

/// No list shows a protection, so each takes a call for each instance. EC2 allows a Spot Instance neither.
///
/// They cannot be left to EC2's refusal. A scaling group ends its instances whatever their protection, and a refused
/// `TerminateInstances` still ends those of its batch that are in other zones.
async fn protections(reading: &Reading<'_>, mut instances: Vec<Resource>) -> Found {
    let is_spot = |instance: &Resource| matches!(instance.fact.detail, Detail::Instance { spot: true, .. });
    instances.retain(|instance| !reading.brief && instance.fact.life == Life::Live && !is_spot(instance));
    let in_turn = async |share: &[Resource]| {
        let mut found = Vec::new();
        for instance in share {
            found.extend(unless_gone(with_protection(instance.clone()).await)?);
        }
        Ok(found)
    };
    let shares = instances.chunks(instances.len().div_ceil(ASKED_AT_ONCE).max(1));
    Ok(all(shares.map(in_turn)).await?.into_iter().flatten().collect())
}

async fn with_protection(instance: Resource) -> AwsResult<Resource> {
    let call = EC2.call("DescribeInstanceAttribute").with("InstanceId", instance.id());
    let reason_if_on = async |(attribute, sort): (&str, &str)| {
        let answer = call.clone().with("Attribute", attribute).element().await?;
        let is_on = answer.child(attribute).and_then(|switch| switch.text_of("value")) == Some("true");
        Ok(is_on.then(|| format!("{sort} protection ({attribute}) is on")))
    };
    let reason = all(PROTECTIONS.map(reason_if_on)).await?.into_iter().flatten().next();
    Ok(instance.protected_if(reason.is_some(), &reason.unwrap_or_default()))
}

/// Skips the operating system's shutdown, which can take minutes, where no volume would be left half written.
async fn delete(items: &[Item]) -> AwsResult<Progress> {
    let call = EC2.call("TerminateInstances").numbered("InstanceId", items.iter().map(|item| &item.key.id));
    // One that had to wait for other nodes may have been given their volumes since it was listed.
    if items.iter().all(|item| item.batch.as_deref() == Some(ABRUPTLY) && item.blocked_by.is_empty()) {
        match call.clone().with(SKIP_SHUTDOWN, true).send().await {
            // One Xen instance fails the batch so. A record cannot tell which: it says `xen` for Nitro too.
            Err(error) if error.message.contains(SKIP_SHUTDOWN) => {}
            answer => return answer.map(|_| pending()),
        }
    }
    call.send().await.map(|_| pending())
}
