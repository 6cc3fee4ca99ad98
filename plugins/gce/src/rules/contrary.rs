//! What speaks against a name. People call their own balancer `api-prod` too, but it then serves their own machines.

use std::collections::BTreeSet;

use super::vocabulary::{BALANCER_PARTS, FITTINGS, Fact, Inquiry, kind};
use khost_judge::{Key, Relation};

/// Those that the cluster is known to be in. None is, once it has gone, so what was outside them stays outside.
pub struct Networks<'a>(BTreeSet<&'a str>);

impl<'a> Networks<'a> {
    /// `signs` show a network of the cluster, as its marks do.
    pub fn of(inquiry: &Inquiry<'a>, signs: &[&'a Fact]) -> Self {
        let marked = inquiry.marked().into_iter().filter(|fact| inquiry.own_marks(fact).any(|mark| mark.proves()));
        let with_subnets = |fact| inquiry.inventory.referred(fact, kind::SUBNET).chain([fact]);
        let placed = marked.chain(signs.iter().copied()).flat_map(with_subnets);
        Self(placed.filter_map(|fact| fact.network.as_deref()).collect())
    }

    pub fn has(&self, network: &str) -> bool {
        self.0.contains(network)
    }

    pub fn why_outside(&self, fact: &Fact) -> Option<String> {
        let network = fact.network.as_deref().filter(|it| !self.has(it))?;
        Some(format!("it is in the network {network}, where the cluster has nothing"))
    }
}

pub struct Contrary<'a> {
    /// None if the network does not matter.
    networks: Option<Networks<'a>>,
    /// What has one of the installer's names.
    named: BTreeSet<&'a Key>,
}

impl<'a> Contrary<'a> {
    pub fn new(networks: Option<Networks<'a>>, named: impl Iterator<Item = &'a Fact>) -> Self {
        Self { networks, named: named.map(|fact| &fact.key).collect() }
    }

    /// Why a thing with the installer's name seems to be someone else's.
    pub fn against(&self, inquiry: &Inquiry<'a>, fact: &'a Fact) -> Option<String> {
        let is_fitting = FITTINGS.contains(&fact.key.kind);
        let served = if is_fitting { inquiry.inventory.users(fact).collect() } else { leads(inquiry, fact) };
        let is_strangers = |other: &&'a Fact| {
            // A fitting's user with no mark and any other name only holds it.
            let is_telling = !is_fitting || self.named.contains(&other.key) || inquiry.other_mark(other).is_some();
            is_telling && !self.may_be_ours(inquiry, other)
        };
        let stranger = served.first().filter(|_| served.iter().all(is_strangers));
        let outside = self.networks.as_ref().and_then(|networks| networks.why_outside(fact));
        outside.or(stranger.map(|other| format!("it serves {}", other.title())))
    }

    fn may_be_ours(&self, inquiry: &Inquiry<'a>, fact: &'a Fact) -> bool {
        let mut bearers = inquiry.inventory.referred(fact, kind::TEMPLATE).chain([fact]);
        let is_named = self.named.contains(&fact.key) && inquiry.other_mark(fact).is_none();
        bearers.any(|bearer| inquiry.own_marks(bearer).next().is_some())
            || is_named && self.against(inquiry, fact).is_none()
    }
}

/// Where a part of a load balancer sends its traffic.
fn leads<'a>(inquiry: &Inquiry<'a>, fact: &'a Fact) -> Vec<&'a Fact> {
    let inventory = inquiry.inventory;
    if fact.is(kind::TARGET_POOL) {
        return inventory.referred(fact, kind::INSTANCE).collect();
    }
    let passes_traffic = |kind| BALANCER_PARTS.contains(&kind) && !FITTINGS.contains(&kind) || kind == kind::MANAGER;
    let used = fact.related(Relation::Uses).filter(|key| passes_traffic(key.kind));
    used.filter_map(|key| inventory.get(key)).collect()
}
