//! Listeners and pools. Services can share a balancer, so its parts need not be its owner's.

use khost_kit::judge::Evidence;

use super::controllers::{Controllers, name_of};
use super::vocabulary::kind::*;
use super::vocabulary::{Fact, Inquiry, members, parts};

pub fn claim(inquiry: &mut Inquiry, controllers: &Controllers) {
    let inventory = inquiry.inventory;
    for balancer in inquiry.ours(BALANCER) {
        for part in parts(inquiry, balancer) {
            let is_default_pool = inventory.referring(LISTENER, &part.key).next().is_some();
            if !is_default_pool && is_made_with(inquiry, controllers, part, balancer) {
                inquiry.claim(part, Evidence::tie("goes with", balancer));
            }
        }
    }
    for listener in inquiry.ours(LISTENER) {
        for pool in inventory.referred(listener, POOL) {
            inquiry.claim(pool, Evidence::tie("is the default pool of", listener));
        }
    }
}

/// Installers and the controller name a listener after its balancer. Another Service's has that Service's tag.
/// A pool without a listener serves no one, unless a rule of a listener that holds the balancer anyway leads to it.
fn is_made_with(inquiry: &Inquiry, controllers: &Controllers, part: &Fact, balancer: &Fact) -> bool {
    let live = || members(part).filter(|key| inquiry.inventory.get(key).is_some());
    let serves_no_other = live().all(|key| inquiry.is_ours(key));
    match name_of(part) {
        Some(_) => controllers.is_open(inquiry, part) && serves_no_other,
        None if part.name.ends_with(&balancer.name) => true,
        None => serves_no_other && (part.is(POOL) || part.name.contains(&balancer.name)),
    }
}
