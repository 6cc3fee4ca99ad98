//! `khost dump`, in the shape of `kops toolbox dump`.

use std::collections::{BTreeMap, BTreeSet};

use crate::rules::{kind, node_roles};
use khost_kit::sdk::{Claim, Item, Result, Scope, Value, json, try_join, try_join_all};

use crate::api::Api;
use crate::kinds::{self, disk, instance};
use crate::link::{Link, last_segment, reachable};
use crate::record::Record;

/// Records are read afresh: an item's state is saved in plans, so it holds no metadata.
pub async fn dump(scope: &Scope, items: &[Item]) -> Result<Value> {
    let (api, shown) = (&Api::new(scope)?, shown(items));
    let compute = kinds::COMPUTE.iter().map(async |collection| -> Result<Vec<_>> {
        let of_kind = shown.iter().filter(|item| item.key.kind == collection.kind);
        let urls = of_kind.map(|item| item.state()).collect::<Result<Vec<String>>>()?;
        let links: Vec<_> = urls.iter().filter_map(|url| reachable(url, api.region).ok()).collect();
        let records = collection.find(api, &links, None).await?;
        Ok(records.into_values().map(|record| (collection.kind, record)).collect())
    });
    let others = kinds::beyond_compute().into_iter().map(async |kind| -> Result<Vec<_>> {
        let of_kind: Vec<_> = shown.iter().copied().filter(|item| item.key.kind == kind.name()).collect();
        Ok(kind.look(scope, &of_kind).await?.iter().map(|it| entry(kind.name(), it.id(), &it.handle.raw)).collect())
    });
    let (compute, others) = try_join!(try_join_all(compute), try_join_all(others))?;
    let records: Vec<(&str, Record)> = compute.into_iter().flatten().collect();
    let of = |kind: &'static str| records.iter().filter(move |it| it.0 == kind).map(|it| &it.1);

    let boot_disks: Vec<_> = of(kind::INSTANCE).filter_map(boot_disk).collect();
    let boot_disks = disk::COLLECTION.find(api, &boot_disks, Some("selfLink,sourceImage")).await?;
    let resources = records.iter().map(|(kind, record)| entry(kind, &record.link().id(), &record.0.0));
    // A rule has no DNS name of its own; its address serves wherever a host name does.
    let balancer = |rule: &Record| json!({"name": rule.name(), "dnsName": rule.text("IPAddress")});
    let mut dump = json!({
        "resources": resources.chain(others.into_iter().flatten()).collect::<Vec<_>>(),
        "instances": of(kind::INSTANCE).map(|instance| summary(instance, &boot_disks)).collect::<Vec<_>>(),
        "loadBalancers": of(kind::FORWARDING_RULE).map(balancer).collect::<Vec<_>>(),
        "subnets": of(kind::SUBNET)
            .map(|subnet| json!({"id": subnet.name(), "zone": subnet.link().place.name}))
            .collect::<Vec<_>>(),
    });
    // A Shared VPC is in another project, so it is no item.
    let in_use = of(kind::INSTANCE).map(|instance| last_segment(instance.text("networkInterfaces/network"))).next();
    if let Some(name) = in_use.or(of(kind::NETWORK).map(Record::name).next()) {
        dump["vpc"] = json!({"id": name});
    }
    Ok(dump)
}

/// What is the cluster's, and the network and subnets that it borrows. A boot disk shows in its instance's record.
fn shown(items: &[Item]) -> Vec<&Item> {
    let instances = items.iter().filter(|item| item.key.kind == kind::INSTANCE);
    let boot_disks: BTreeSet<_> = instances.flat_map(|instance| &instance.takes_along).map(|key| &key.id).collect();
    let is_shown = |item: &&Item| match item.key.kind.as_str() {
        kind::NETWORK | kind::SUBNET => item.is_owned() || item.claim == Claim::Shared,
        kind::DISK => item.is_owned() && !boot_disks.contains(&item.key.id),
        _ => item.is_owned(),
    };
    items.iter().filter(is_shown).collect()
}

fn entry(kind: &str, id: &str, raw: &Value) -> Value {
    json!({"type": kind, "id": id, "raw": raw})
}

fn summary(instance: &Record, boot_disks: &BTreeMap<String, Record>) -> Value {
    let [public, private] = instance::addresses(instance);
    let mut summary = json!({
        "name": instance.name(),
        "publicAddresses": public,
        "privateAddresses": private,
        "roles": node_roles(&instance.tags("labels")),
    });
    if let Some(image) = boot_disk(instance).and_then(|disk| boot_disks.get(&disk.id())?.ids("sourceImage").pop()) {
        // kOps registers its key for `admin`, except on Ubuntu, where a group has taken that name.
        summary["sshUser"] = json!(if last_segment(&image).starts_with("ubuntu") { "ubuntu" } else { "admin" });
    }
    summary
}

fn boot_disk(instance: &Record) -> Option<Link<'_>> {
    Link::parse(instance.values("disks").into_iter().find(|disk| disk["boot"] == true)?["source"].as_str()?)
}
