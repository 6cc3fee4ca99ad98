//! The cluster's resources, in the shape of `kops toolbox dump`.

use std::collections::{BTreeMap, BTreeSet};

use crate::rules::kind::{BALANCER, EKS_CLUSTER, INSTANCE, SUBNET, VPC};
use crate::rules::{Interest, node_roles};
use khost_judge::Life;
use khost_sdk::{Claim, Item, Operation, Value, json};
use serde::Deserialize;

use crate::api::ec2::List;
use crate::api::{AwsResult, all, each_found};
use crate::kind::Kind;
use crate::kinds;
use crate::resource::Resource;

const IMAGES: List = List::new("DescribeImages", "imagesSet");
/// The accounts that publish well-known images, by the user that those let in.
const SSH_USERS: [(&str, &[&str]); 6] = [
    ("ec2-user", &["137112412989", "309956199498", "602401143452"]), // Amazon Linux, Red Hat, EKS
    ("centos", &["679593333241"]),
    ("admin", &["379101102735", "136693071363", "383156758163"]), // Debian twice, kope.io
    ("ubuntu", &["099720109477"]),
    ("core", &["595879546273", "075585003325"]), // CoreOS, Flatcar
    ("rocky", &["792107900819"]),
];

pub fn images() -> Operation {
    IMAGES.operation()
}

pub async fn dump(cluster: &str, items: &[Item]) -> AwsResult<Value> {
    let (ours, anyones) = (Interest::new(&[cluster], false), Interest::new(&[], true));
    // Others' resources are in the plan only as blockers.
    let is_used = |item: &&Item| {
        let tags: Vec<_> = item.tags.iter().map(|tag| khost_judge::Tag::new(&tag.name, &tag.value)).collect();
        let is_anothers = anyones.is_marked(&tags) && !ours.is_marked(&tags);
        !matches!(item.claim, Claim::Foreign | Claim::Doubtful) && !is_anothers
    };
    let items: Vec<_> = items.iter().filter(is_used).collect();
    let records = all(kinds::ALL.iter().map(|kind| read(kind, &items))).await?;
    let records: Vec<_> = records.into_iter().flatten().collect();
    let of = |kind: &'static str| records.iter().filter(move |(item, _)| item.key.kind == kind);
    let raw_of = |kind| of(kind).map(|(_, resource)| &resource.handle.raw);

    let users = ssh_users(raw_of(INSTANCE).filter_map(|raw| raw["ImageId"].as_str()).collect()).await?;
    let instances: Vec<_> = of(INSTANCE).map(|(_, instance)| machine(instance, &users)).collect();
    let balancers: Vec<_> =
        raw_of(BALANCER).map(|raw| json!({"name": raw["LoadBalancerName"], "dnsName": raw["DNSName"]})).collect();
    let subnets: Vec<_> =
        raw_of(SUBNET).map(|raw| json!({"id": raw["SubnetId"], "zone": raw["AvailabilityZone"]})).collect();
    let resources: Vec<_> = records.iter().map(|(item, resource)| entry(item, resource)).collect();
    let mut dump =
        json!({"resources": resources, "instances": instances, "loadBalancers": balancers, "subnets": subnets});
    // A borrowed VPC has no tag, so only what is in it tells.
    let placed = of(VPC).chain(of(SUBNET)).chain(of(EKS_CLUSTER)).chain(of(INSTANCE));
    if let Some(id) = placed.min_by_key(|(item, _)| !item.is_owned()).and_then(|(_, one)| one.fact.network.as_ref()) {
        dump["vpc"] = json!({"id": id});
    }
    Ok(dump)
}

async fn read<'a>(kind: &Kind, items: &[&'a Item]) -> AwsResult<Vec<(&'a Item, Resource)>> {
    let items: Vec<_> = items.iter().copied().filter(|item| item.key.kind == kind.name).collect();
    let mut seen = BTreeMap::new();
    for mut resource in kind.look_at(&items).await?.into_iter().filter(|one| one.fact.life != Life::Ended) {
        null_what_is_absent(&mut resource.handle.raw);
        seen.insert(resource.id().to_owned(), resource);
    }
    Ok(items.iter().filter_map(|&item| Some((item, seen.remove(&item.key.id)?))).collect())
}

/// A member that AWS left out has been read as empty text.
fn null_what_is_absent(value: &mut Value) {
    match value {
        Value::String(text) if text.is_empty() => *value = Value::Null,
        Value::Array(entries) => entries.iter_mut().for_each(null_what_is_absent),
        Value::Object(members) => members.values_mut().for_each(null_what_is_absent),
        _ => {}
    }
}

fn entry(item: &Item, resource: &Resource) -> Value {
    let mut raw = resource.handle.raw.clone();
    if !item.tags.is_empty() {
        raw["Tags"] = item.tags.iter().map(|tag| json!({"Key": tag.name, "Value": tag.value})).collect();
    }
    json!({"id": item.key.id, "type": item.key.kind, "raw": raw})
}

fn machine(instance: &Resource, users: &BTreeMap<&str, &str>) -> Value {
    let raw = &instance.handle.raw;
    let addresses = |pointer: &str, main: &str| {
        let interfaces = raw["NetworkInterfaces"].as_array().into_iter().flatten();
        let main = raw[main].as_str();
        let others = interfaces.filter_map(|interface| interface.pointer(pointer)?.as_str());
        main.into_iter().chain(others.filter(|&other| Some(other) != main)).collect::<Vec<_>>()
    };
    let mut private = addresses("/PrivateIpAddress", "PrivateIpAddress");
    if private.is_empty() {
        private.extend(raw["Ipv6Address"].as_str());
    }
    let mut machine = json!({
        "name": instance.id(),
        "publicAddresses": addresses("/Association/PublicIp", "PublicIpAddress"),
        "privateAddresses": private,
        "roles": node_roles(instance.fact.known_tags()),
    });
    if let Some(user) = raw["ImageId"].as_str().and_then(|image| users.get(image)) {
        machine["sshUser"] = json!(user);
    }
    machine
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Image {
    name: String,
    image_owner_id: String,
}

impl Image {
    fn ssh_user(self) -> Option<&'static str> {
        let known = SSH_USERS.iter().find(|(_, owners)| owners.contains(&self.image_owner_id.as_str()));
        known.map(|&(user, _)| user).or(self.name.to_ascii_lowercase().starts_with("centos").then_some("centos"))
    }
}

/// One call an image, since one that has been withdrawn fails the call.
async fn ssh_users(images: BTreeSet<&str>) -> AwsResult<BTreeMap<&str, &'static str>> {
    let users = each_found(images, async |id| {
        match IMAGES.call(&[]).with("ImageId.1", id).xml_list(IMAGES.paging(), &Image::ssh_user).await {
            Err(error) if error.code.starts_with("InvalidAMIID") => Ok(None),
            answer => Ok(answer?.pop().map(|user| (id, user))),
        }
    });
    Ok(users.await?.into_iter().flatten().collect())
}
