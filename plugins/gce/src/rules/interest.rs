//! What a reader can drop page by page, and which reads of one call a resource are worth making.
//!
//! A project can have any number of instances, disks and DNS records. Quotas keep the other kinds few, so those are
//! read first, and say which of the numerous ones matter.

use std::collections::BTreeSet;

use super::identifier::is_controllers;
use super::installers::{gardener, gke, kops, openshift};
use super::stem::{Stem, endings_of};
use super::vocabulary::{Fact, kind};
use super::{marks, volumes};
use khost_judge::{Installer, Key, RecordType, Relation, Word, bears, dns};

/// What a listing is for.
#[derive(Clone, Default)]
pub struct Interest {
    pub names: BTreeSet<String>,
    /// Any other cluster is wanted too.
    pub others: bool,
    pub region: String,
    /// Whatever refers to these is wanted too.
    pub subjects: Vec<Key>,
    /// The names of the disks that a cluster's own API speaks of.
    pub witnessed: BTreeSet<String>,
}

impl Interest {
    pub fn new<'n>(names: impl IntoIterator<Item = &'n str>, others: bool, region: &str) -> Self {
        Self { names: names.into_iter().map(String::from).collect(), others, region: region.into(), ..Self::default() }
    }

    pub fn hear(&mut self, words: &[Word]) {
        self.witnessed.extend(words.iter().filter_map(|word| word.id.rsplit('/').next()).map(String::from));
    }

    /// Whether GKE's clusters are worth listing.
    pub fn wants_gke(&self) -> bool {
        self.others || self.names.iter().any(|name| gke::allows(name))
    }

    /// What the facts read so far say of those that are still to be read.
    pub fn leads<'f>(&self, facts: impl Iterator<Item = &'f Fact> + Clone) -> Leads {
        let mut leads =
            Leads { interest: self.clone(), keys: self.subjects.iter().cloned().collect(), ..Leads::default() };
        let mut names = self.names.clone();
        for fact in facts.clone() {
            for mark in marks::seen_from(fact, &self.region) {
                if self.others && mark.installer == Some(Installer::KOPS) {
                    names.insert(kops::label_in(&mark.cluster).unwrap_or(&mark.cluster).into());
                }
                if fact.is(kind::DNS_ZONE) && mark.proves() && (self.others || names.contains(&mark.cluster)) {
                    leads.domains.insert(fact.detail.domain.clone());
                }
                leads.keys.insert(fact.key.clone());
            }
        }
        leads.domains.extend(names.iter().filter_map(|name| dns::domain_of(name)));

        let stems = names.iter().map(|name| Stem::of(name));
        let endings: BTreeSet<_> = stems.flat_map(|stem| stem.endings()).collect();
        let marked = leads.keys.clone();
        for fact in facts {
            let has_ending = |name: &str| endings.contains(name) || endings_of(name).any(|it| endings.contains(it));
            let has_fixed_name =
                || has_ending(&fact.name) || openshift::may_own(fact) || gardener::is_shoot(&fact.name);
            let may_be_ours = match fact.key.kind {
                kind::NETWORK | kind::SUBNET | kind::ROUTER => has_fixed_name(),
                kind::SERVICE_ACCOUNT => has_fixed_name() || kops::ACCOUNTS.iter().any(|it| fact.name.starts_with(it)),
                kind::MANAGER => fact.referred(kind::TEMPLATE).any(|template| marked.contains(template)),
                _ => false,
            };
            if fact.is(kind::ROUTER) && (may_be_ours || marked.contains(&fact.key)) {
                let served = if fact.detail.serves_all_subnets { kind::NETWORK } else { kind::SUBNET };
                leads.keys.extend(fact.referred(served).cloned());
            }
            if may_be_ours || fact.is(kind::INSTANCE) {
                leads.keys.insert(fact.key.clone());
            }
            let asks_for_instances = matches!(fact.key.kind, kind::ROUTE | kind::ADDRESS)
                || is_controllers(fact)
                || fact.is(kind::TARGET_POOL) && has_ending(&fact.name);
            leads.keys.extend(fact.referred(kind::INSTANCE).filter(|_| asks_for_instances).cloned());
            leads.keys.extend(fact.related(Relation::Contains).cloned());
            leads.addresses.extend(fact.record.iter().flat_map(|record| record.targets()).cloned());
        }
        leads
    }
}

#[derive(Default)]
pub struct Leads {
    interest: Interest,
    /// Those under which a record may be a cluster's.
    domains: BTreeSet<String>,
    /// What matters, and makes whatever refers to it matter.
    keys: BTreeSet<Key>,
    /// Where records lead.
    addresses: BTreeSet<String>,
}

/// A domain name, and each that it is under.
fn enclosing(name: &str) -> impl Iterator<Item = &str> {
    [name].into_iter().chain(name.match_indices('.').map(|(at, _)| &name[at + 1..]))
}

impl Leads {
    /// Whether an instance, a disk or a record can matter. Ask of records first, and of disks last.
    pub fn matters(&self, fact: &Fact) -> bool {
        let Interest { names, others, region, witnessed, .. } = &self.interest;
        let is_here = fact.global || fact.detail.region == *region;
        if is_here && names.iter().any(|name| bears(fact, name).is_some()) {
            return true;
        }
        if let Some(record) = fact.record.as_deref() {
            let is_kops_host = ["api.", "bastion."].iter().any(|host| record.name.starts_with(host));
            // Under any name, it may lead to an address that the cluster gives up.
            return matches!(record.sort, RecordType::A | RecordType::Aaaa)
                || *others && (is_kops_host || record.name.contains(".internal."))
                || enclosing(&record.name).any(|domain| self.domains.contains(domain));
        }
        self.keys.contains(&fact.key)
            || fact.references.iter().any(|reference| self.keys.contains(&reference.to))
            || fact.addresses.iter().any(|address| self.addresses.contains(address))
            || is_here && (volumes::is_volume(fact) || witnessed.contains(&fact.name))
            || !marks::written_on(fact, region).is_empty()
    }
}
