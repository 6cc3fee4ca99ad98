//! Persistent disks: etcd's, and those of Kubernetes' volumes.

use std::collections::BTreeSet;

use khost_sdk::{Claim, Item, Result};

use crate::api::Api;
use crate::collection::Collection;
use crate::kinds::{self, instance};
use crate::link::{Level, Link};
use crate::survey::{Survey, note};

pub const COLLECTION: Collection = Collection {
    kind: "Disk",
    path: "disks",
    levels: &[(Level::Zonal, "disks"), (Level::Regional, "disks")],
    holds: &[],
    fields: &["labels", "users"],
    filter: Some("labels.k8s-io-cluster-name:*"),
};

pub async fn discover(api: &Api<'_>) -> Result<Vec<Item>> {
    let (survey, disks) = Survey::with(api, COLLECTION.list_where(api, |_| true)).await?;
    let (mut going_along, mut attached) = (BTreeSet::new(), BTreeSet::new());
    for (instance, _) in instance::owned(&survey) {
        for attachment in instance.values("disks") {
            let set = if attachment["autoDelete"] == true { &mut going_along } else { &mut attached };
            set.extend(attachment["source"].as_str().and_then(Link::parse).map(Link::url));
        }
    }
    let mut items = Vec::new();
    for disk in disks.iter().filter(|disk| !going_along.contains(&disk.link().url())) {
        let Some(label) = survey.labelled(disk) else { continue };
        attached.remove(&disk.link().url());
        let mut item = survey.owned(&COLLECTION, disk, label);
        item.blocked_by = disk.links("users").into_iter().flat_map(kinds::keys).collect();
        items.push(item);
    }
    let lent = attached.iter().filter_map(|url| Link::parse(url));
    let why = "attached to one of the cluster's instances, but without its label";
    items.extend(lent.map(|disk| COLLECTION.item_at(disk, Claim::Shared, note(why))));
    Ok(items)
}
