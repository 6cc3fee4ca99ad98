//! cloud-provider-openstack: Services' balancers, addresses and security groups.

use khost_kit::judge::{Evidence, Relation};

use super::controllers::{Controllers, in_tag, name_of};
use super::vocabulary::kind::*;
use super::vocabulary::{Fact, Inquiry, members};

/// Whether it is people's balancer, which a Service uses.
pub fn is_borrowed(fact: &Fact) -> bool {
    fact.is(BALANCER) && name_of(fact).is_none() && fact.known_tags().iter().any(|tag| in_tag(&tag.name).is_some())
}

/// Where the controller's name says nothing, members decide.
pub fn claim(inquiry: &mut Inquiry, controllers: &Controllers) {
    let inventory = inquiry.inventory;
    let near = [PORT, SERVER, SUBNET, BALANCER].into_iter().flat_map(|kind| inquiry.ours(kind));
    let mut candidates: Vec<_> = near.flat_map(|ours| inventory.referrers(&ours.key)).map(|(_, fact)| fact).collect();
    candidates.sort_by_key(|fact| &fact.key);
    candidates.dedup_by_key(|fact| &fact.key);
    for fact in candidates {
        if !controllers.is_open(inquiry, fact) {
            continue;
        }
        match fact.key.kind {
            BALANCER => claim_balancer(inquiry, fact),
            FLOATING_IP => {
                let targets = fact.related(Relation::Names).filter_map(|key| inventory.get(key));
                targets.for_each(|target| inquiry.claim(fact, Evidence::tie("is a Service's, and leads to", target)));
            }
            LISTENER => inquiry.doubt(fact, "a Service made it, and nothing but its members shows for which cluster"),
            _ => {}
        }
    }
}

fn claim_balancer<'a>(inquiry: &mut Inquiry<'a>, balancer: &'a Fact) {
    let inventory = inquiry.inventory;
    match members(balancer).find(|key| !inquiry.is_ours(key)) {
        Some(other) => inquiry.doubt(balancer, format!("a Service made it, but {other} is not known as the cluster's")),
        None => {
            for member in members(balancer).filter_map(|key| inventory.get(key)) {
                inquiry.claim(balancer, Evidence::tie("is a Service's, and leads to", member));
            }
        }
    }
}

/// Why a balancer at an address in a Service's status may not be that Service's alone.
pub fn contested(inquiry: &Inquiry, balancer: &Fact) -> Option<String> {
    if name_of(balancer).is_none() {
        return Some("no controller made it".into());
    }
    let mut live = members(balancer).filter(|key| inquiry.inventory.get(key).is_some());
    live.find(|key| !inquiry.is_ours(key)).map(|other| format!("it also leads to {other}"))
}

/// Whether a route may be one for a node's pods: its next hop is a node, or is gone.
pub fn is_pod_route(inquiry: &Inquiry, route: &Fact) -> bool {
    route.is(ROUTE) && members(route).all(|hop| inquiry.is_ours(hop))
}
