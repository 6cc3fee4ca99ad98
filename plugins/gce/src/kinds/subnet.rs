//! Subnets.

use khost_sdk::{Claim, Evidence, Item, Result};

use crate::api::Api;
use crate::collection::Collection;
use crate::kinds::network;
use crate::link::{Level, Link};
use crate::record::Record;
use crate::survey::{Survey, name_rule, note};

pub const COLLECTION: Collection = Collection {
    kind: "Subnet",
    path: "subnetworks",
    levels: &[(Level::Regional, "subnetworks")],
    holds: &["network"],
    fields: &[],
    filter: None,
};

const SETTING: &str = "networkInterfaces/subnetwork";

pub async fn discover(api: &Api<'_>) -> Result<Vec<Item>> {
    let (survey, subnets) = Survey::with(api, COLLECTION.list(api)).await?;
    let items = subnets.iter().filter_map(|subnet| {
        if let Some(evidence) = evidence(&survey, subnet.link()) {
            return Some(survey.owned(&COLLECTION, subnet, evidence));
        }
        let (claim, why) = if is_automatic(&survey.project.networks, subnet.link()) && survey.stem.is(subnet.name()) {
            return None;
        } else if !survey.users(SETTING, subnet.link()).is_empty() {
            (Claim::Shared, "the cluster uses it, but it is not named for the cluster")
        } else {
            survey.prefix_of(subnet.name())?;
            (Claim::Foreign, "its name ends like the cluster's, but so could a longer cluster name")
        };
        Some(COLLECTION.item(subnet, claim, note(why)))
    });
    Ok(items.collect())
}

/// Why a subnet is the cluster's. Its own name is free, so `a-my-dev` may be `dev`'s or `my-dev`'s: more must agree.
pub fn evidence(survey: &Survey, subnet: Link) -> Option<Evidence> {
    let prefix = survey.prefix_of(subnet.name)?;
    let mut networks = survey.project.networks.iter();
    let in_own_network = networks.any(|it| survey.stem.is(it.name()) && it.links("subnetworks").contains(&subnet));
    if prefix == survey.api.region || in_own_network {
        return Some(name_rule(prefix));
    }
    survey.users(SETTING, subnet).into_iter().next().map(Evidence::Via)
}

/// Whether it is one that an auto mode network makes, and takes along.
fn is_automatic(networks: &[Record], subnet: Link) -> bool {
    networks.iter().any(|network| network.flag("autoCreateSubnetworks") && network.name() == subnet.name)
}

/// Adds other regions' subnets to the possible holders, and takes the automatic ones out.
pub fn amend_holders(api: &Api, holders: &mut Vec<Item>, networks: &[Record]) {
    for network in networks {
        for subnet in network.links("subnetworks") {
            if is_automatic(networks, subnet) {
                if subnet.place.is_within_reach(api.region) {
                    holders.retain(|item| item.key.kind != COLLECTION.kind || item.key.id != subnet.id());
                }
            } else if !subnet.place.is_within_reach(api.region) {
                let item = COLLECTION.item_at(subnet, Claim::Foreign, note("is in another region"));
                holders.push(item.blocking(network::COLLECTION.kind, [network.name()]));
            }
        }
    }
}
