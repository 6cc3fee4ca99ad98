//! Records and links, which only their zone lists.

use std::collections::BTreeSet;

use khost_kit::judge::dns::described_names;
use khost_kit::prelude::{Record, Result};

use crate::arm::Arm;
use crate::arm_type::{Resource, Type};
use crate::id::Id;
use crate::interest::Interest;
use crate::kinds::dns;
use crate::rules::{Fact, kind};

/// Each zone costs a call. Another cluster's own are left out, and so are those of Azure's private endpoints.
pub fn is_passed_over(zone: &Fact, neighbours: &BTreeSet<String>) -> bool {
    let is_for_endpoints = zone.name.starts_with("privatelink.") && !zone.name.ends_with(".azmk8s.io");
    is_for_endpoints || zone.referred(kind::GROUP).any(|group| neighbours.contains(&group.id))
}

async fn children(arm: &Arm, zone: &Resource, list: &str, of_type: &Type) -> Result<Vec<Resource>> {
    let path = format!("{}/{list}", Id::new(zone.handle.selected("id").unwrap_or_default()).path());
    let pick =
        |record: Record| Ok((Id::new(record.text("id")).key().kind == of_type.kind).then(|| of_type.resource(&record)));
    arm.list_in(arm.request("GET", &path, of_type.version), pick).await
}

pub async fn links(arm: &Arm, zone: &Resource, interest: &Interest<'_>) -> Result<Vec<Resource>> {
    let mut links = children(arm, zone, "virtualNetworkLinks", &dns::ZONE_LINK).await?;
    links.retain(|link| interest.wants(&link.fact));
    Ok(links)
}

/// Their kind, and those that could be a wanted cluster's, each with external-dns's notes on it.
pub async fn records(
    arm: &Arm,
    zone: &Resource,
    interest: &Interest<'_>,
    addresses: &BTreeSet<&String>,
) -> (&'static str, Result<Vec<Resource>>) {
    let (list, of_type) =
        if zone.fact.is(kind::ZONE) { ("recordsets", &dns::RECORD) } else { ("ALL", &dns::PRIVATE_RECORD) };
    let is_wanted = |fact: &&Fact| {
        let leads_here = fact.record.as_ref().is_some_and(|record| {
            let is_noted = record.external_dns_owner().is_some_and(|owner| interest.is_wanted(owner));
            is_noted || record.targets().iter().any(|target| addresses.contains(target))
        });
        leads_here || interest.wants(fact)
    };
    let names = |fact: &Fact| Vec::from_iter(fact.record.iter().flat_map(|it| described_names(it)).map(String::from));
    let records = children(arm, zone, list, of_type).await.map(|mut records| {
        let wanted: BTreeSet<_> = records.iter().map(|it| &it.fact).filter(is_wanted).flat_map(names).collect();
        records.retain(|it| names(&it.fact).iter().any(|name| wanted.contains(name)));
        records
    });
    (of_type.kind, records)
}
