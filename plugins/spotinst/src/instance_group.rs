//! Elastigroups and Oceans, which kOps counts as one kind.

use std::collections::BTreeSet;

use khost_sdk::{Claim, Description, Evidence, Item, Key, Result, Scope, Value, try_join};

use crate::api::Collection;
use crate::marks;

pub const KIND: &str = "instancegroup";
/// Starts the names of the groups that an Ocean manages and removes itself.
const INTERNAL: &str = "spotinst::ocean::";

pub fn describe(manifest: Description) -> Description {
    let (groups, oceans) = (Collection::Elastigroups, Collection::Oceans);
    let manifest = manifest.read(groups.read()).read(oceans.read()).source(KIND, &[], &[KIND]);
    manifest.kind(KIND, 20, vec![groups.permit(), oceans.permit()])
}

pub async fn discover(scope: &Scope) -> Result<Vec<Item>> {
    let (groups, oceans) = try_join!(items(scope, Collection::Elastigroups), items(scope, Collection::Oceans))?;
    Ok([groups, oceans].concat())
}

pub async fn items(scope: &Scope, collection: Collection) -> Result<Vec<Item>> {
    let (cluster, region) = (&scope.cluster, scope.require("region")?);
    let mut items = Vec::new();
    for record in list(&collection).await? {
        let by_name = || marks::name_evidence(record["name"].as_str()?, cluster);
        let Some(evidence) = marks::tag_evidence(&record, cluster).or_else(by_name) else { continue };
        let mut item = collection.item(KIND, &record, cluster, evidence)?;
        if !is_in(&record, region) {
            item.claim = Claim::Shared;
            let theirs = record["region"].as_str().unwrap_or("another region");
            item.evidence.push(Evidence::Note(format!("is in {theirs}, not {region}")));
        }
        if item.is_owned() {
            // The AWS plugin's kind.
            item.recreates.push(Key::new("instance", "*"));
        }
        items.push(item);
    }
    Ok(items)
}

/// Only tags count here: any group with a dot in its name would pass for a cluster's.
pub async fn clusters(scope: &Scope) -> Result<Vec<String>> {
    let (groups, oceans) = try_join!(list(&Collection::Elastigroups), list(&Collection::Oceans))?;
    let region = scope.require("region")?;
    let tags: Vec<_> =
        groups.iter().chain(&oceans).filter(|record| is_in(record, region)).flat_map(marks::tags).collect();
    let names: BTreeSet<_> = tags.iter().filter_map(marks::owner).collect();
    Ok(names.into_iter().map(Into::into).collect())
}

/// Spot lists all regions at once.
async fn list(collection: &Collection) -> Result<Vec<Value>> {
    let is_internal =
        |record: &Value| record["name"].as_str().is_some_and(|it| it.to_lowercase().starts_with(INTERNAL));
    let mut records = collection.list().await?;
    records.retain(|record| !is_internal(record));
    Ok(records)
}

/// An Elastigroup may name its zones in place of a region.
fn is_in(record: &Value, region: &str) -> bool {
    let zones = record["compute"]["availabilityZones"].as_array().into_iter().flatten();
    let mut endings = zones.filter_map(|zone| zone["name"].as_str()?.strip_prefix(region));
    match record["region"].as_str() {
        Some(own) => own == region,
        None => endings.any(|ending| !ending.starts_with(|letter: char| letter.is_ascii_digit())),
    }
}
