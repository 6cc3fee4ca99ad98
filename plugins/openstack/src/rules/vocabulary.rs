//! The kinds, and what only OpenStack's rules need to know of a resource.

use khost_kit::judge::record::canonical;
use khost_kit::judge::{self, Evidence, Installer, Mark, Stance};

pub mod kind {
    pub const BALANCER: &str = "load-balancer";
    pub const FLOATING_IP: &str = "floating-ip";
    pub const IMAGE: &str = "image";
    pub const INTERFACE: &str = "router-interface";
    pub const KEY_PAIR: &str = "key-pair";
    pub const LISTENER: &str = "listener";
    pub const NETWORK: &str = "network";
    pub const POOL: &str = "pool";
    pub const PORT: &str = "port";
    pub const ROUTE: &str = "route";
    pub const ROUTER: &str = "router";
    pub const SECURITY_GROUP: &str = "security-group";
    pub const SERVER: &str = "server";
    pub const SERVER_GROUP: &str = "server-group";
    pub const SNAPSHOT: &str = "snapshot";
    pub const SUBNET: &str = "subnet";
    pub const TRUNK: &str = "trunk";
    pub const VOLUME: &str = "volume";
}

/// The tags by which the host keeps a thing.
pub const KEEP_TAGS: [&str; 2] = ["khost-keep", "keep-until"];

pub type Fact = judge::Fact<Detail>;
pub type Inquiry<'a> = judge::Inquiry<'a, Detail>;
pub type Inventory = judge::Inventory<Detail>;
pub type Report<'i, 'a> = judge::Report<'i, 'a, Detail>;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Detail {
    /// None if its record does not say, as in a list that can only hold the login's own.
    pub project: Option<String>,
    pub description: String,
    /// A port's `device_owner`.
    pub owner: String,
    /// The id of a balancer's own port, or of the one that a floating IP leads to.
    pub port: String,
    /// The addresses of a port or a balancer, of a pool's members, or of a route's next hop.
    pub places: Vec<Place>,
    pub has_members: bool,
    /// A subnet's CIDR.
    pub range: String,
    /// A router's, as destination and next hop.
    pub routes: Vec<(String, String)>,
}

impl Detail {
    pub fn is_foreign(&self, project: &str) -> bool {
        self.project.as_ref().is_some_and(|own| own != project)
    }
}

/// Addresses repeat from one subnet to the next.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    /// Empty if the API does not say.
    pub subnet: String,
    pub address: String,
}

impl Place {
    pub fn new(subnet: &str, address: &str) -> Self {
        Self { subnet: subnet.into(), address: canonical(address) }
    }
}

pub fn mark(cluster: &str, installer: Installer, evidence: Evidence) -> Mark {
    Mark { cluster: cluster.into(), stance: Stance::Owned, installer: Some(installer), evidence }
}

pub fn described(fact: &Fact) -> Evidence {
    Evidence::note(format!("it is described as \"{}\"", fact.detail.description))
}

/// What has exactly this kind and name. Names are not unique.
pub fn named<'a>(inquiry: &Inquiry<'a>, kind: &'static str, name: &str) -> Vec<&'a Fact> {
    inquiry.inventory.named(name).filter(|fact| fact.is(kind)).collect()
}

/// The ports and servers that a balancer, listener, pool, route or server group leads to. One may be no fact's key.
pub fn members(fact: &Fact) -> impl Iterator<Item = &judge::Key> + Clone {
    fact.related(judge::Relation::Names).filter(|key| matches!(key.kind, kind::PORT | kind::SERVER))
}

/// A balancer's listeners and pools.
pub fn parts<'a>(inquiry: &Inquiry<'a>, balancer: &Fact) -> Vec<&'a Fact> {
    [kind::LISTENER, kind::POOL].into_iter().flat_map(|kind| inquiry.inventory.referring(kind, &balancer.key)).collect()
}
