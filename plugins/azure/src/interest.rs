//! Which records of a subscription's wide lists are worth keeping. The rest is dropped page by page.

use std::collections::BTreeSet;

use khost_kit::judge::record::canonical;
use khost_kit::judge::{Key, bears};
use khost_kit::prelude::{Query, Relation};

use crate::id::Id;
use crate::rules::{self, Fact, kind};

pub struct Interest<'q> {
    query: &'q Query,
    /// The names of the wanted clusters as AKS's ids have them, in lower case.
    aks_names: BTreeSet<String>,
    /// The addresses that a cluster's own API gives for its Services.
    served: BTreeSet<String>,
    /// The groups that may be a wanted cluster's own.
    pub groups: BTreeSet<String>,
    /// Those in which it has anything.
    near: BTreeSet<String>,
    /// `GROUP/NAME` of what may be its own. With no kind, this errs towards keeping.
    roots: BTreeSet<String>,
}

fn root(id: &str) -> &str {
    id.match_indices('/').nth(1).map_or(id, |(end, _)| &id[..end])
}

impl<'q> Interest<'q> {
    pub fn new(query: &'q Query) -> Self {
        let remembered = query.clusters.iter().flat_map(|wanted| &wanted.remembered).map(|item| &item.key);
        let roots =
            remembered.filter(|key| !kind::RECORDS.contains(&key.kind.as_str())).map(|key| root(&key.id).into());
        let witnessed = query.clusters.iter().flat_map(|wanted| &wanted.known).map(|item| &item.key.id);
        let roots = roots.chain(
            witnessed.clone().map(|id| Id::new(id).key()).filter(|key| key.kind == kind::DISK).map(|key| key.id),
        );
        let served = witnessed.map(|id| canonical(id)).collect();
        let aks_names = query.clusters.iter().map(|wanted| wanted.name.to_lowercase()).collect();
        Self { query, served, aks_names, groups: BTreeSet::new(), near: BTreeSet::new(), roots: roots.collect() }
    }

    pub fn is_wanted(&self, cluster: &str) -> bool {
        self.query.others || self.query.clusters.iter().any(|wanted| wanted.name.eq_ignore_ascii_case(cluster))
    }

    pub fn is_marked(&self, fact: &Fact) -> bool {
        rules::marks(fact).iter().any(|mark| self.is_wanted(&mark.cluster))
    }

    /// The wanted AKS cluster, live or gone, that a node group or a rule group names.
    pub fn cluster_named_by<'f>(&self, fact: &'f Fact) -> Option<&'f Key> {
        fact.referred(kind::CLUSTER).find(|key| self.is_wanted(rules::last_name(key)) || self.has(key))
    }

    pub fn bears_name(&self, fact: &Fact) -> bool {
        self.query.clusters.iter().any(|wanted| bears(fact, &wanted.name).is_some())
    }

    pub fn is_monitoring(&self, fact: &Fact) -> bool {
        kind::COLLECTORS.contains(&fact.key.kind) && self.aks_names.iter().any(|it| rules::may_collect_for(fact, it))
    }

    /// Notes that a wanted cluster may own this.
    pub fn add(&mut self, key: &Key) {
        let group = key.id.split('/').next().unwrap_or_default();
        match key.kind {
            kind::GROUP => self.groups.insert(group.into()),
            kind::CLUSTER => self.aks_names.insert(rules::last_name(key).into()),
            _ => false,
        };
        self.near.insert(group.into());
        self.roots.insert(root(&key.id).into());
    }

    pub fn has(&self, key: &Key) -> bool {
        let group = key.id.split('/').next().unwrap_or_default();
        self.groups.contains(group) || self.roots.contains(root(&key.id))
    }

    /// Whether it may be a wanted cluster's, or refers to what may.
    pub fn touches(&self, fact: &Fact) -> bool {
        self.has(&fact.key) || fact.references.iter().any(|reference| self.has(&reference.to))
    }

    pub fn wants(&self, fact: &Fact) -> bool {
        let is_stray_volume = || {
            let is_near = fact.referred(kind::GROUP).any(|group| self.near.contains(&group.id));
            is_near && rules::is_drivers(fact) && fact.related(Relation::UsedBy).next().is_none()
        };
        let is_served = fact.addresses.iter().any(|address| self.served.contains(address));
        is_served || self.touches(fact) || self.is_marked(fact) || self.bears_name(fact) || is_stray_volume()
    }
}
