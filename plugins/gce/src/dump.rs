//! `khost dump`, in the shape of `kops toolbox dump`.

use std::collections::{BTreeMap, BTreeSet};

use khost_sdk::{Claim, Item, Result, Value, json, try_join, try_join_all};

use crate::api::Api;
use crate::kinds::{self, disk, dns_record, forwarding_rule, instance, network, service_account, subnet};
use crate::link::{Link, last_segment};
use crate::names::ROLE_PREFIX;
use crate::record::Record;

/// Records are read afresh: an item's state is saved in plans, so it holds no metadata.
pub async fn dump(api: &Api<'_>, items: &[Item]) -> Result<Value> {
    let borrowed = [network::COLLECTION.kind, subnet::COLLECTION.kind];
    let is_shown = |it: &&Item| it.is_owned() || it.claim == Claim::Shared && borrowed.contains(&it.key.kind.as_str());
    let shown = |kind: &str| -> Vec<&Item> { items.iter().filter(is_shown).filter(|it| it.key.kind == kind).collect() };
    let compute = kinds::COMPUTE.iter().map(async |collection| -> Result<Vec<_>> {
        let ids: BTreeSet<_> = shown(collection.kind).into_iter().map(|item| &item.key.id).collect();
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        let records = collection.list_whole(api, |record| ids.contains(&record.link().id())).await?;
        Ok(records.into_iter().map(|record| (collection.kind, record)).collect())
    });
    let others =
        shown(dns_record::KIND).into_iter().chain(shown(service_account::KIND)).map(async |item| -> Result<_> {
            let raw = match item.key.kind.as_str() {
                dns_record::KIND => dns_record::read(api, item).await?,
                _ => service_account::read(api, item).await?,
            };
            Ok(raw.map(|raw| entry(&item.key.kind, &item.key.id, &raw)))
        });
    let (compute, others) = try_join!(try_join_all(compute), try_join_all(others))?;
    let records: Vec<(&str, Record)> = compute.into_iter().flatten().collect();
    let of = |kind: &'static str| records.iter().filter(move |it| it.0 == kind).map(|it| &it.1);

    let boot_disks: Vec<_> = of(instance::KIND).filter_map(boot_disk).collect();
    let boot_disks = disk::COLLECTION.find(api, &boot_disks, &["sourceImage"]).await?;
    let resources = records.iter().map(|(kind, record)| entry(kind, &record.link().id(), &record.0));
    // A rule has no DNS name of its own; its address serves wherever a host name does.
    let balancer = |rule: &Record| json!({"name": rule.name(), "dnsName": rule.text("IPAddress")});
    let mut dump = json!({
        "resources": resources.chain(others.into_iter().flatten()).collect::<Vec<_>>(),
        "instances": of(instance::KIND).map(|instance| summary(instance, &boot_disks)).collect::<Vec<_>>(),
        "loadBalancers": of(forwarding_rule::COLLECTION.kind).map(balancer).collect::<Vec<_>>(),
        "subnets": of(subnet::COLLECTION.kind)
            .map(|subnet| json!({"id": subnet.name(), "zone": subnet.link().place.name}))
            .collect::<Vec<_>>(),
    });
    // A Shared VPC is in another project, so it is no item.
    let in_use = of(instance::KIND).map(|instance| last_segment(instance.text("networkInterfaces/network"))).next();
    if let Some(name) = in_use.or(of(network::COLLECTION.kind).map(Record::name).next()) {
        dump["vpc"] = json!({"id": name});
    }
    Ok(dump)
}

fn entry(kind: &str, id: &str, raw: &Value) -> Value {
    json!({"type": kind, "id": id, "raw": raw})
}

fn summary(instance: &Record, boot_disks: &BTreeMap<String, Record>) -> Value {
    let addresses = |paths: [&str; 2]| paths.map(|path| instance.texts(&format!("networkInterfaces/{path}"))).concat();
    let labels = instance.labels();
    let roles: Vec<_> = labels.iter().filter_map(|label| label.name.strip_prefix(ROLE_PREFIX)).collect();
    let mut summary = json!({
        "name": instance.name(),
        "publicAddresses": addresses(["accessConfigs/natIP", "ipv6AccessConfigs/externalIpv6"]),
        "privateAddresses": addresses(["networkIP", "ipv6Address"]),
        "roles": roles,
    });
    if let Some(image) = boot_disk(instance).and_then(|disk| boot_disks.get(&disk.id())?.0["sourceImage"].as_str()) {
        // kOps registers its key for `admin`, except on Ubuntu, where a group has taken that name.
        summary["sshUser"] = json!(if last_segment(image).starts_with("ubuntu") { "ubuntu" } else { "admin" });
    }
    summary
}

fn boot_disk(instance: &Record) -> Option<Link<'_>> {
    Link::parse(instance.values("disks").into_iter().find(|disk| disk["boot"] == true)?["source"].as_str()?)
}
