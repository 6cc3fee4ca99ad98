//! Other people's resources that hold the cluster's, found in the lists that were read anyway.

use std::collections::BTreeSet;

use khost_sdk::{Claim, Description, Error, Item, Key, Result, join_all};

use crate::api::Api;
use crate::kinds::{self, instance, instance_group, instance_group_manager, network, route, subnet};
use crate::names::Stem;
use crate::record::Record;
use crate::survey::note;

pub const SOURCE: &str = "holders";

pub fn describe(manifest: Description) -> Description {
    let kinds: Vec<_> = kinds::COMPUTE.iter().map(|collection| collection.kind).collect();
    // It needs no other source, so that a kind which the caller may not list can still be skipped.
    manifest.source(SOURCE, &[], &kinds)
}

pub async fn discover(api: &Api<'_>) -> Result<Vec<Item>> {
    let mut known = Vec::new();
    for collection in kinds::COMPUTE {
        known.extend(unless_denied(kinds::discover(api, collection.kind).await)?);
    }
    let pair = |key: &Key| (key.kind.clone(), key.id.clone());
    let owned = || known.iter().filter(|item| item.is_owned());
    let mut held: BTreeSet<_> = owned().map(|item| pair(&item.key)).collect();
    if held.is_empty() {
        return Ok(Vec::new());
    }
    let mut strangers = candidates(api).await?;
    strangers.retain(|item| !held.contains(&pair(&item.key)));
    for (user, item) in owned().flat_map(|item| item.blocked_by.iter().map(move |user| (user, item))) {
        if !held.contains(&pair(user)) {
            strangers.iter_mut().filter(|it| it.key == *user).for_each(|it| it.blocks.push(item.key.clone()));
        }
    }
    // What holds a holder is named too, so that `--also` can clear the whole chain.
    let mut holders: Vec<Item> = Vec::new();
    loop {
        let found = strangers.extract_if(.., |item| item.blocks.iter().any(|key| held.contains(&pair(key))));
        let found: Vec<_> = found.collect();
        if found.is_empty() {
            break;
        }
        held.extend(found.iter().filter(|item| item.claim == Claim::Foreign).map(|item| pair(&item.key)));
        holders.extend(found);
    }
    for holder in &mut holders {
        holder.blocks.retain(|key| held.contains(&pair(key)));
        let names: Vec<_> = holder.blocks.iter().map(|key| format!("{} {}", key.kind, key.id)).collect();
        holder.evidence.push(note(format!("holds {}", names.join(", "))));
    }
    Ok(holders)
}

/// Everything that holds anything, as if none of it were the cluster's.
async fn candidates(api: &Api<'_>) -> Result<Vec<Item>> {
    let holding = kinds::COMPUTE.iter().filter(|it| !it.holds.is_empty() || it.kind == network::COLLECTION.kind);
    let lists = join_all(holding.map(async |&it| (it, it.list_where(api, |_| true).await))).await;
    let mut items = Vec::new();
    let mut networks = Vec::new();
    for (collection, records) in lists {
        let records = unless_denied(records)?;
        if collection.kind == network::COLLECTION.kind {
            networks = records;
            continue;
        }
        for record in records.iter().filter(|record| !route::is_automatic(record)) {
            let (claim, why) = whose(api, record);
            let item = collection.item(record, claim, note(why));
            items.push(if collection.kind == instance::KIND { instance::with_manager(item, record) } else { item });
        }
    }
    subnet::amend_holders(api, &mut items, &networks);
    // A managed group goes with its manager, so the manager is the one to name.
    let manager_kind = instance_group_manager::COLLECTION.kind;
    let groups: Vec<_> = items.extract_if(.., |item| item.key.kind == instance_group::COLLECTION.kind).collect();
    for group in groups {
        match items.iter_mut().find(|item| item.key.kind == manager_kind && item.key.id == group.key.id) {
            Some(manager) => manager.blocks.extend(group.blocks),
            None => items.push(group),
        }
    }
    Ok(items)
}

/// The kind's own source reports a denial.
fn unless_denied<T>(list: Result<Vec<T>>) -> Result<Vec<T>> {
    if let Err(Error::Denied(_)) = list { Ok(Vec::new()) } else { list }
}

fn whose(api: &Api, record: &Record) -> (Claim, String) {
    let stem = Stem::of(api.cluster);
    let by_name = record.cluster_name().filter(|&name| name != api.cluster);
    match by_name.or(record.cluster_label().filter(|label| !stem.is(label))) {
        Some(cluster) => (Claim::Shared, format!("belongs to the cluster {cluster}")),
        None => (Claim::Foreign, "nothing marks it as the cluster's".into()),
    }
}
