//! The routes that the cloud controller makes to each node's pods.

use std::collections::BTreeMap;

use super::identifier::is_hex;
use super::index::Index;
use super::vocabulary::{Fact, Inquiry, kind, location_in, region_of};
use khost_judge::{Evidence, Key};

const DESCRIPTION: &str = "k8s-node-route";
/// What a route's name has room for before a hyphen and a UUID.
pub const ROOM: usize = 26;

pub fn is_described(route: &Fact) -> bool {
    route.detail.description == DESCRIPTION
}

/// What comes before the UUID at the end of its name.
pub fn prefix(route: &Fact) -> Option<&str> {
    let (prefix, uuid) = route.name.split_at_checked(route.name.len().checked_sub(37)?)?;
    let groups = uuid.strip_prefix('-')?.split('-');
    (groups.clone().map(str::len).eq([8, 4, 4, 4, 12]) && groups.clone().all(|it| is_hex(it, it.len())))
        .then_some(prefix)
}

/// Each route that leads to one of the cluster's instances, with that instance.
pub fn to_instances<'a>(inquiry: &Inquiry<'a>) -> Vec<(&'a Fact, &'a Fact)> {
    let inventory = inquiry.inventory;
    let routes_to = |hop: &'a Fact| inventory.referring(kind::ROUTE, &hop.key).map(move |route| (route, hop));
    inquiry.ours(kind::INSTANCE).into_iter().flat_map(routes_to).collect()
}

/// For a route that nothing else would prove once its next hop has gone.
pub fn claim_by_hop<'a>(inquiry: &mut Inquiry<'a>, route: &'a Fact, hop: &Fact) {
    inquiry.claim(route, Evidence::tie("its next hop is", hop));
}

/// The routes whose next hop was an instance in the region.
#[derive(Default)]
pub struct DeadRoutes {
    by_prefix: BTreeMap<String, Vec<Key>>,
    by_network: BTreeMap<String, Vec<Key>>,
}

impl DeadRoutes {
    pub fn of(index: &Index) -> Self {
        let mut dead = Self::default();
        let is_dead = |hop: &Key| {
            location_in(&hop.id).map(region_of) == Some(&index.region) && index.inventory.get(hop).is_none()
        };
        for route in index.inventory.of_kind(kind::ROUTE).iter().filter(|it| it.referred(kind::INSTANCE).any(is_dead)) {
            for (routes, term) in
                [(&mut dead.by_prefix, prefix(route)), (&mut dead.by_network, route.network.as_deref())]
            {
                if let Some(term) = term {
                    routes.entry(term.into()).or_default().push(route.key.clone());
                }
            }
        }
        dead
    }

    pub fn named<'a>(&self, index: &'a Index, prefix: &str) -> Vec<&'a Fact> {
        self.by_prefix.get(prefix).into_iter().flatten().filter_map(|key| index.inventory.get(key)).collect()
    }

    pub fn within<'a>(&self, index: &'a Index, network: &str) -> Vec<&'a Fact> {
        self.by_network.get(network).into_iter().flatten().filter_map(|key| index.inventory.get(key)).collect()
    }
}
