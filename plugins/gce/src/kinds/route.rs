//! The routes that Kubernetes makes to each node's pods.

use std::collections::BTreeSet;

use khost_sdk::{Evidence, Item, Result, try_join};

use crate::api::Api;
use crate::collection::Collection;
use crate::kinds::instance;
use crate::link::{Level, last_segment};
use crate::names::Stem;
use crate::record::Record;
use crate::survey::{Survey, kept, note};

pub const COLLECTION: Collection = Collection {
    kind: "Route",
    path: "routes",
    levels: &[(Level::Global, "routes")],
    holds: &["network", "nextHopIlb"],
    fields: &["nextHopInstance", "nextHopNetwork", "nextHopPeering", "nextHopHub", "warnings/code"],
    filter: None,
};

pub async fn discover(api: &Api<'_>) -> Result<Vec<Item>> {
    let stem = Stem::of(api.cluster);
    let routes = COLLECTION.list_where(api, |route| stem.is_route(route.name()));
    let unmarked = instance::COLLECTION.list_where(api, |it| it.cluster_name() != Some(api.cluster));
    let (survey, (routes, others)) = Survey::with(api, async { try_join!(routes, unmarked) }).await?;
    let ours: BTreeSet<_> = instance::owned(&survey).map(|(instance, _)| instance.link().id()).collect();
    let existing: BTreeSet<_> = others.iter().chain(&survey.project.instances).map(|it| it.link().id()).collect();
    let items = routes.iter().filter_map(|route| {
        let hop = route.links("nextHopInstance").pop()?.id();
        let network = last_segment(route.text("network"));
        let mut item = survey.owned(&COLLECTION, route, Evidence::Name("<cluster>-<uuid>".into()));
        if ours.contains(&hop) {
            item.evidence.push(note(format!("its next hop is the cluster's instance {hop}")));
            return Some(item);
        }
        // A neighbour's new node may be missing from the list, which was read a moment apart. Google's warning is sure.
        let is_dead = route.texts("warnings/code").contains(&"NEXT_HOP_INSTANCE_NOT_FOUND")
            || !existing.contains(&hop) && stem.is(network);
        item.evidence.push(note(format!("its next hop {hop} no longer exists")));
        is_dead.then(|| match is_neighbours(&survey, network) {
            true => kept(item, format!("is in the network of another cluster, {network}")),
            false => item,
        })
    });
    Ok(items.collect())
}

/// Whether a route that is named like the cluster's is more likely that of the network's owner.
fn is_neighbours(survey: &Survey, network: &str) -> bool {
    let stem = &survey.stem;
    let is_a_clusters = network.starts_with(stem.route_stem()) || survey.neighbours.iter().any(|it| it.is(network));
    is_a_clusters && !stem.is(network) && !stem.has_own_route_stem()
}

/// Whether it is a route that Google makes, and removes with its network, subnet or peering.
pub fn is_automatic(record: &Record) -> bool {
    let has_own_hop = ["nextHopNetwork", "nextHopPeering", "nextHopHub"].iter().any(|hop| !record.text(hop).is_empty());
    record.link().collection == COLLECTION.path && (has_own_hop || record.name().starts_with("default-route-"))
}
