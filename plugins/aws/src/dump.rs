//! The cluster's resources, in the shape of `kops toolbox dump`.

use std::collections::{BTreeMap, BTreeSet};

use khost_aws_client::{Answer, AwsResult, Mark, ec2, judge};
use khost_sdk::{Claim, Item, Operation, Value, json, try_join_all};

use crate::finding::Finding;
use crate::kind::{Kind, Seen};
use crate::kinds::{self, instance, load_balancer, subnet, vpc};
use crate::reading::{each_found, text};

const ROLE_TAG_PREFIX: &str = "k8s.io/role/";
/// The accounts that publish well-known images, by the user that those let in.
const SSH_USERS: [(&str, &[&str]); 6] = [
    ("ec2-user", &["137112412989", "309956199498"]), // Amazon Linux, Red Hat
    ("centos", &["679593333241"]),
    ("admin", &["379101102735", "136693071363", "383156758163"]), // Debian twice, kope.io
    ("ubuntu", &["099720109477"]),
    ("core", &["595879546273", "075585003325"]), // CoreOS, Flatcar
    ("rocky", &["792107900819"]),
];

pub fn images() -> Operation {
    Operation::new("ec2", "DescribeImages")
}

pub async fn dump(cluster: &str, items: &[Item]) -> AwsResult<Value> {
    // Others' resources are in the plan only as blockers.
    let used = |item: &&Item| item.claim != Claim::Foreign && !matches!(judge(cluster, &item.tags), Mark::Other(_));
    let items: Vec<_> = items.iter().filter(used).collect();
    let records = try_join_all(kinds::ALL.iter().map(|kind| read(kind, &items))).await?;
    let records: Vec<_> = records.into_iter().flatten().collect();
    let of = |kind: &'static str| records.iter().filter(move |(item, _)| item.key.kind == kind);

    let users = ssh_users(of(instance::NAME).filter_map(|(_, seen)| seen.raw["ImageId"].as_str()).collect()).await?;
    let instances: Vec<_> = of(instance::NAME).map(|(_, seen)| machine(seen, &users)).collect();
    let balancers: Vec<_> = of(load_balancer::NAME)
        .map(|(_, seen)| json!({"name": seen.raw["LoadBalancerName"], "dnsName": seen.raw["DNSName"]}))
        .collect();
    let subnets: Vec<_> =
        of(subnet::NAME).map(|(_, seen)| json!({"id": seen.id, "zone": seen.raw["AvailabilityZone"]})).collect();
    let resources: Vec<_> = records.iter().map(|(item, seen)| resource(item, seen)).collect();
    let mut dump =
        json!({"resources": resources, "instances": instances, "loadBalancers": balancers, "subnets": subnets});
    // A borrowed VPC has no tag, so only what is in it tells.
    let placed = of(vpc::NAME).chain(of(subnet::NAME)).chain(of(instance::NAME));
    if let Some(id) = placed.map(|(item, _)| item).min_by_key(|item| !item.is_owned()).and_then(|item| item.vpc()) {
        dump["vpc"] = json!({"id": id});
    }
    Ok(dump)
}

async fn read<'a>(kind: &Kind, items: &[&'a Item]) -> AwsResult<Vec<(&'a Item, Seen)>> {
    let items: Vec<_> = items.iter().copied().filter(|item| item.key.kind == kind.name).collect();
    if items.is_empty() {
        return Ok(Vec::new());
    }
    let mut seen: BTreeMap<_, _> = (kind.look)(&items).await?.into_iter().map(|seen| (seen.id.clone(), seen)).collect();
    Ok(items.iter().filter_map(|&item| Some((item, seen.remove(&item.key.id)?))).collect())
}

fn resource(item: &Item, seen: &Seen) -> Value {
    let mut raw = seen.raw.clone();
    if !item.tags.is_empty() {
        raw["Tags"] = item.tags.iter().map(|tag| json!({"Key": tag.name, "Value": tag.value})).collect();
    }
    json!({"id": item.key.id, "type": item.key.kind, "raw": raw})
}

fn machine(seen: &Seen, users: &BTreeMap<&str, &str>) -> Value {
    let addresses = |pointer: &str, main: &str| {
        let interfaces = seen.raw["NetworkInterfaces"].as_array().into_iter().flatten();
        let main = seen.raw[main].as_str();
        let others = interfaces.filter_map(|interface| interface.pointer(pointer)?.as_str());
        main.into_iter().chain(others.filter(|&other| Some(other) != main)).collect::<Vec<_>>()
    };
    let mut private = addresses("/PrivateIpAddress", "PrivateIpAddress");
    if private.is_empty() {
        private.extend(seen.raw["Ipv6Address"].as_str());
    }
    let roles: BTreeSet<_> = seen.tags.iter().filter_map(|tag| tag.name.strip_prefix(ROLE_TAG_PREFIX)).collect();
    let mut machine = json!({
        "name": seen.id,
        "publicAddresses": addresses("/Association/PublicIp", "PublicIpAddress"),
        "privateAddresses": private,
        "roles": roles,
    });
    if let Some(user) = users.get(text(seen.raw["ImageId"].as_str())) {
        machine["sshUser"] = json!(user);
    }
    machine
}

/// One call an image, since one that has been withdrawn fails the call.
async fn ssh_users(images: BTreeSet<&str>) -> AwsResult<BTreeMap<&str, &'static str>> {
    let users = each_found(images, async |id| {
        let answer = match ec2().describe_images().image_ids(id).send().await.aws() {
            Err(error) if error.code.starts_with("InvalidAMIID") => return Ok(None),
            answer => answer?,
        };
        Ok(answer.images().first().and_then(|image| {
            let known = SSH_USERS.iter().find(|(_, owners)| owners.contains(&text(image.owner_id())));
            let centos = text(image.name()).to_ascii_lowercase().starts_with("centos").then_some("centos");
            Some((id, known.map(|&(user, _)| user).or(centos)?))
        }))
    });
    Ok(users.await?.into_iter().collect())
}
