//! The lookups that Google's rules need besides the inventory's, so that no rule walks the whole project.

use std::collections::{BTreeMap, BTreeSet};

use super::identifier::{Identifier, identifiers, in_description, in_name, is_controllers};
use super::vocabulary::{Detail, Fact, kind};
use khost_judge::Inventory;

pub struct Index {
    pub inventory: Inventory<Detail>,
    /// The run's.
    pub region: String,
    rules_by_tag: BTreeMap<String, Vec<usize>>,
    by_identifier: BTreeMap<Identifier, Vec<(Identifier, usize)>>,
    /// The UIDs in endpoint groups' descriptions, by the identifier in their names.
    uids: BTreeMap<Identifier, BTreeSet<Identifier>>,
}

impl Index {
    pub fn new(inventory: Inventory<Detail>, region: &str) -> Self {
        let mut rules_by_tag = BTreeMap::<_, Vec<_>>::new();
        let mut by_identifier = BTreeMap::<_, Vec<_>>::new();
        let mut uids = BTreeMap::<_, BTreeSet<_>>::new();
        for (position, fact) in inventory.facts().iter().enumerate() {
            for tag in fact.detail.network_tags.iter().filter(|_| fact.is(kind::FIREWALL_RULE)) {
                rules_by_tag.entry(tag.clone()).or_default().push(position);
            }
            for identifier in identifiers(fact) {
                by_identifier.entry(identifier.short()).or_default().push((identifier, position));
            }
            if let Some((uid, identifier)) = in_description(fact).zip(in_name(fact.key.kind, &fact.name)) {
                uids.entry(identifier.short()).or_default().insert(uid);
            }
        }
        Self { inventory, region: region.into(), rules_by_tag, by_identifier, uids }
    }

    fn at(&self, position: usize) -> &Fact {
        &self.inventory.facts()[position]
    }

    /// Whether it is global or in the run's region.
    pub fn reaches(&self, fact: &Fact) -> bool {
        fact.global || fact.detail.region == self.region
    }

    /// What is within reach and has this kind and name.
    pub fn named<'a>(&'a self, kind: &'static str, name: &str) -> impl Iterator<Item = &'a Fact> + use<'a> {
        self.inventory.named(name).filter(move |fact| fact.is(kind) && self.reaches(fact))
    }

    /// Every target tag of any firewall rule.
    pub fn target_tags(&self) -> impl Iterator<Item = &str> {
        self.rules_by_tag.keys().map(String::as_str)
    }

    /// The firewall rules that have target tags, all of them among `tags`.
    pub fn rules_for<'a>(&'a self, tags: &BTreeSet<String>) -> Vec<&'a Fact> {
        let positions: BTreeSet<_> = tags.iter().filter_map(|tag| self.rules_by_tag.get(tag)).flatten().collect();
        let rules = positions.into_iter().map(|&position| self.at(position));
        rules.filter(|rule| rule.detail.network_tags.iter().all(|tag| tags.contains(tag))).collect()
    }

    /// The firewall rules and parts of load balancers, in any region, that bear an identifier.
    pub fn bearing<'a, 'i>(&'a self, identifier: &'i Identifier) -> impl Iterator<Item = &'a Fact> + use<'a, 'i> {
        let found = self.by_identifier.get(&identifier.short()).into_iter().flatten();
        found.filter(|(theirs, _)| theirs.agrees_with(identifier)).map(|&(_, position)| self.at(position))
    }

    /// Whether the endpoint groups of two clusters bear it, as after one was restored from the other's backup.
    pub fn has_two_bearers(&self, identifier: &Identifier) -> bool {
        self.uids.get(&identifier.short()).is_some_and(|uids| uids.len() > 1)
    }

    /// The controllers' firewall rules that claim a part of a load balancer, for whichever cluster.
    pub fn claimants<'a>(&'a self, part: &Fact) -> Vec<&'a Fact> {
        let is_claimant = |rule: &&Fact| rule.is(kind::FIREWALL_RULE) && !rule.detail.network_tags.is_empty();
        let identifiers = identifiers(part);
        let bearers = identifiers.iter().flat_map(|identifier| self.bearing(identifier));
        bearers.filter(is_claimant).filter(|rule| is_controllers(rule)).collect()
    }

    /// Whether anything within reach has a mark with this name.
    pub fn knows(&self, cluster: &str) -> bool {
        self.inventory.marked(cluster).next().is_some()
    }
}
