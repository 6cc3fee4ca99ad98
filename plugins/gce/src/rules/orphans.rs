//! What Kubernetes made for some cluster that nothing shows any more. It stays, and is named as doubtful.

use std::collections::{BTreeMap, BTreeSet};

use super::identifier::{identifiers, is_controllers};
use super::index::Index;
use super::vocabulary::{BALANCER_PARTS, Fact, Inquiry, kind};
use super::volumes;
use khost_judge::{Key, Relation};

#[derive(Default)]
pub struct Orphans {
    /// Those with a name or description of Kubernetes'.
    named: Vec<Key>,
    /// Empty endpoint groups with neither, by network.
    unnamed: BTreeMap<String, Vec<Key>>,
}

impl Orphans {
    pub fn of(index: &Index) -> Self {
        let inventory = &index.inventory;
        let spoken_for = spoken_for(index, |part| has_members(index, part));
        let mut orphans = Self::default();
        for fact in inventory.facts().iter().filter(|it| index.reaches(it) && inventory.marks(it).is_empty()) {
            if volumes::is_volume(fact) && fact.related(Relation::UsedBy).next().is_none() {
                orphans.named.push(fact.key.clone());
            } else if !BALANCER_PARTS.contains(&fact.key.kind) || spoken_for.contains(&fact.key) {
                continue;
            } else if is_controllers(fact) {
                orphans.named.push(fact.key.clone());
            } else if let Some(network) = fact.network.as_ref().filter(|_| fact.is(kind::ENDPOINT_GROUP)) {
                orphans.unnamed.entry(network.clone()).or_default().push(fact.key.clone());
            }
        }
        orphans
    }

    pub fn doubt(&self, inquiry: &mut Inquiry) {
        let inventory = inquiry.inventory;
        let networks: BTreeSet<_> = inquiry.all_ours().into_iter().filter_map(|it| it.network.as_ref()).collect();
        for fact in self.named.iter().filter_map(|key| inventory.get(key)) {
            inquiry.doubt(fact, "Kubernetes made it, and nothing shows for which cluster");
        }
        let nearby = networks.into_iter().filter_map(|network| self.unnamed.get(network)).flatten();
        for fact in nearby.filter_map(|key| inventory.get(key)) {
            inquiry.doubt(fact, "it is in the cluster's network, and has no members to show whose it is");
        }
    }
}

fn has_members(index: &Index, part: &Fact) -> bool {
    let mut members = part.referred(kind::INSTANCE);
    let is_pool = part.is(kind::TARGET_POOL);
    part.detail.has_unknown_members || members.any(|member| !is_pool || index.inventory.get(member).is_some())
}

/// The parts of load balancers that a firewall rule claims or that `has_owner` accepts, with all that shares an
/// identifier or a load balancer of the controllers' with one.
pub fn spoken_for(index: &Index, has_owner: impl Fn(&Fact) -> bool) -> BTreeSet<&Key> {
    let inventory = &index.inventory;
    let is_part = |fact: &&Fact| BALANCER_PARTS.contains(&fact.key.kind);
    let rules = inventory.of_kind(kind::FIREWALL_RULE).iter().filter(|rule| !rule.detail.network_tags.is_empty());
    let owned = inventory.facts().iter().filter(is_part).filter(|part| has_owner(part));
    let mut queue: Vec<_> = rules.chain(owned).collect();
    let (mut found, mut followed) = (BTreeSet::new(), BTreeSet::new());
    while let Some(fact) = queue.pop() {
        if !found.insert(&fact.key) {
            continue;
        }
        for identifier in identifiers(fact).into_iter().filter(|it| followed.insert(it.clone())) {
            queue.extend(index.bearing(&identifier));
        }
        let referrers = inventory.referrers(&fact.key).map(|(_, referrer)| referrer);
        let used = fact.related(Relation::Uses).filter_map(|key| inventory.get(key));
        queue.extend(referrers.chain(used).filter(is_part).filter(|part| is_controllers(part)));
    }
    found
}
