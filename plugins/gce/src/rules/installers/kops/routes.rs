//! kOps' routes. Their names have only the start of the cluster's, and no hash.

use std::collections::BTreeMap;

use super::{Kops, label_in};
use crate::rules::routes::{self, DeadRoutes};
use crate::rules::sign;
use crate::rules::stem::{ROLE_PREFIX, Stem};
use crate::rules::vocabulary::{Fact, Inquiry, kind};
use khost_judge::Evidence;

impl<'a> Kops<'a> {
    /// Whether a route is named as those of this cluster are.
    pub fn names_route(&self, route: &Fact) -> bool {
        routes::prefix(route) == Some(self.stem.route_prefix())
    }

    pub(super) fn judge_routes(&self, inquiry: &mut Inquiry<'a>, dead_routes: &DeadRoutes) {
        let live = routes::to_instances(inquiry).into_iter().filter(|(route, _)| self.names_route(route));
        let dead = dead_routes.named(self.index, self.stem.route_prefix()).into_iter().map(|route| (route, None));
        let mut objections = BTreeMap::new();
        for (route, hop) in live.map(|(route, hop)| (route, Some(hop))).chain(dead) {
            let network = route.network.as_deref().unwrap_or_default();
            let objection = *objections.entry(network).or_insert_with(|| self.against_routes_in(inquiry, network));
            let own_network = self.index.inventory.referred(route, kind::NETWORK).find(|it| self.is_exact(it));
            match (objection, hop) {
                (Some(_), Some(hop)) => routes::claim_by_hop(inquiry, route, hop),
                (Some(why), None) => inquiry.doubt(route, format!("its next hop no longer exists, but {why}")),
                // An unknown neighbour's new node may be missing from a list that lags. Google's warning is sure.
                (None, None)
                    if !self.stem.has_own_route_prefix() && own_network.is_none() && !route.detail.is_hop_missing => {}
                (None, _) => {
                    let state = hop.map_or("no longer exists".into(), |hop| format!("is {}", hop.title()));
                    inquiry.claim(route, Evidence::note(format!("its next hop {state}")));
                    sign::claim_beside(
                        inquiry,
                        route,
                        Evidence::name("<cluster>-<uuid>"),
                        own_network.or(self.witness),
                    );
                }
            }
        }
    }

    /// Why, in this network, a route's name does not show that it is the cluster's.
    fn against_routes_in(&self, inquiry: &Inquiry<'a>, network: &str) -> Option<&'static str> {
        let is_cut = !self.stem.has_own_route_prefix();
        let is_own = network == self.stem.alone();
        let is_named_for_another =
            !is_own && (self.clusters.has(network) || network.starts_with(self.stem.route_prefix()));
        let has_neighbour =
            is_named_for_another || self.index.inventory.in_network(network).any(|it| inquiry.other_mark(it).is_some());
        if self.witness.is_none() && (is_cut || !self.cluster.contains('.')) {
            Some("only its name speaks for the cluster")
        } else if has_neighbour && !self.networks(inquiry).has(network) {
            Some("it is in the network of another cluster")
        } else if is_cut && (has_neighbour || !is_own) && self.has_twin() {
            Some("another cluster's name starts alike, and so do those of its routes")
        } else {
            None
        }
    }

    fn has_twin(&self) -> bool {
        let (prefix, label, own_tags) = (self.stem.route_prefix(), self.stem.alone(), Vec::from_iter(self.tags()));
        let marks = self.index.inventory.marked_names().filter(|&name| name != self.cluster);
        let mut stems = marks.map(|name| Stem::of(label_in(name).unwrap_or(name)));
        let mut tags = self.index.target_tags().filter(|tag| tag.contains(ROLE_PREFIX));
        stems.any(|stem| stem.route_prefix() == prefix && stem.as_str() != label)
            || tags.any(|tag| tag.starts_with(prefix) && !own_tags.iter().any(|own| own == tag))
    }
}
