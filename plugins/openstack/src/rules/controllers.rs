//! The name that the cloud controller and Cinder CSI write, which need not be their cluster's.

use std::collections::BTreeMap;

use khost_kit::judge::{Evidence, Key};

use super::kops;
use super::vocabulary::kind::*;
use super::vocabulary::{Fact, Inquiry, Inventory, described, members};

/// No kind. What controllers made refers to their name under it, so that a name's things can be looked up.
pub const CONTROLLER: &str = "controller";
/// What they go by unless they are told otherwise.
const DEFAULT: &str = "kubernetes";
const CSI: &str = "cinder.csi.openstack.org/cluster";

/// A balancer's tags say only which Services share it.
pub fn name_on(fact: &Fact) -> Option<(&str, Evidence)> {
    let mut tags = fact.known_tags().iter();
    let (start, middle) = match fact.key.kind {
        BALANCER => ("Kubernetes external service ", " from cluster "),
        FLOATING_IP => ("Floating IP for Kubernetes external service ", " from cluster "),
        SECURITY_GROUP => ("Security Group for ", " Service LoadBalancer in cluster "),
        LISTENER => return tags.find_map(|tag| Some((in_tag(&tag.name)?, Evidence::Tag(tag.clone())))),
        VOLUME | SNAPSHOT => {
            return tags.find(|tag| tag.name == CSI).map(|tag| (&*tag.value, Evidence::Tag(tag.clone())));
        }
        _ => return None,
    };
    let (_service, name) = fact.detail.description.strip_prefix(start)?.split_once(middle)?;
    Some((name, described(fact)))
}

/// Of `kube_service_CLUSTER_NAMESPACE_NAME`. Only the cluster's name may have an underscore.
pub fn in_tag(tag: &str) -> Option<&str> {
    tag.strip_prefix("kube_service_")?.rsplitn(3, '_').nth(2)
}

pub fn name_of(fact: &Fact) -> Option<&str> {
    fact.referred(CONTROLLER).next().map(|key| key.id.as_str())
}

fn made_under<'a>(inventory: &'a Inventory, name: &str) -> impl Iterator<Item = &'a Fact> + use<'a> {
    inventory.referrers(&Key::new(CONTROLLER, name)).map(|(_, fact)| fact)
}

/// The ports and servers that it is attached to or leads to.
fn served<'a>(inventory: &'a Inventory, fact: &'a Fact) -> Vec<Option<&'a Fact>> {
    let keys: Vec<_> = if fact.is(VOLUME) { fact.referred(SERVER).collect() } else { members(fact).collect() };
    keys.into_iter().map(|key| inventory.get(key)).collect()
}

/// The cluster that an installer made this port or server for.
fn cluster_of<'a>(inventory: &'a Inventory, machine: &'a Fact) -> Option<&'a str> {
    let mut all = [machine].into_iter().chain(inventory.referring(PORT, &machine.key));
    all.find_map(|fact| inventory.marks(fact).first()).map(|mark| mark.cluster.as_str())
}

/// Every name that controllers go by in a project, each with the cluster of another name that it was seen to serve.
pub struct Controllers(BTreeMap<String, Option<String>>);

impl Controllers {
    pub fn new(inventory: &Inventory) -> Self {
        let mut names = BTreeMap::new();
        for (fact, name) in inventory.facts().iter().filter_map(|fact| Some((fact, name_of(fact)?))) {
            let other: &mut Option<String> = names.entry(name.to_owned()).or_default();
            let is_telling = match fact.key.kind {
                // People move volumes from one cluster to the next, so one does not outweigh an installer's word.
                VOLUME => !is_installed(inventory, name),
                // The members of a shared one may be its guests'.
                BALANCER => inventory.referring(LISTENER, &fact.key).all(|it| it.name.ends_with(&fact.name)),
                _ => true,
            };
            if other.is_none() && is_telling {
                *other = Self::other_served(inventory, fact, name).map(String::from);
            }
        }
        Self(names)
    }

    fn other_served<'a>(inventory: &'a Inventory, fact: &'a Fact, name: &str) -> Option<&'a str> {
        let spellings = kops::spellings(name);
        let other = |machine: Option<&'a Fact>| {
            cluster_of(inventory, machine?).filter(|cluster| spellings.iter().all(|own| own != cluster))
        };
        served(inventory, fact).into_iter().map(other).collect::<Option<Vec<_>>>()?.pop()
    }

    /// Whether the name stands for the cluster of that name, and for no other.
    fn is_plain(&self, name: &str) -> bool {
        name != DEFAULT && self.0.get(name).is_some_and(Option::is_none)
    }

    /// The names of which only what controllers made is left. `shop` is more likely short for `default-shop`,
    /// `shop-x7k2p` or `shop.example.com`, if there is such a cluster.
    pub fn clusters(&self, inventory: &Inventory) -> Vec<String> {
        let is_short_for = |name: &str, cluster: &str| {
            cluster.strip_suffix(name).is_some_and(|rest| rest.ends_with('-'))
                || cluster.strip_prefix(name).is_some_and(|rest| rest.starts_with(['-', '.']))
        };
        let is_own = |name: &&String| self.is_plain(name) && !inventory.marked_names().any(|it| is_short_for(name, it));
        self.0.keys().filter(is_own).cloned().collect()
    }

    pub fn have_marked(&self, cluster: &str) -> bool {
        self.is_plain(cluster)
    }

    /// The other cluster whose controllers made it.
    pub fn other_cluster<'a>(&self, inquiry: &Inquiry, fact: &'a Fact) -> Option<&'a str> {
        let is_other = |name: &&str| *name != inquiry.cluster() && is_installed(inquiry.inventory, name);
        name_of(fact).filter(is_other).filter(|name| self.is_plain(name))
    }

    /// Whether controllers made it under a name that leaves open whose they are.
    pub fn is_open(&self, inquiry: &Inquiry, fact: &Fact) -> bool {
        let is_decided =
            |name| self.is_plain(name) && (name == inquiry.cluster() || is_installed(inquiry.inventory, name));
        name_of(fact).is_some_and(|name| !is_decided(name))
    }

    pub fn claim(&self, inquiry: &mut Inquiry) {
        let (inventory, cluster) = (inquiry.inventory, inquiry.cluster());
        for fact in made_under(inventory, cluster) {
            match (self.0.get(cluster), name_on(fact)) {
                (_, Some((_, evidence))) if self.is_plain(cluster) => inquiry.claim(fact, evidence),
                (Some(Some(other)), _) => {
                    inquiry.doubt(fact, format!("the controllers of the cluster {other} go by the name {cluster}"));
                }
                _ => {}
            }
        }
        if inquiry.question.by_name && inquiry.has_mark() {
            self.name_orphans(inquiry);
        }
    }

    /// What serves no machine, under a name that this cluster's controllers may have.
    fn name_orphans(&self, inquiry: &mut Inquiry) {
        let (inventory, cluster) = (inquiry.inventory, inquiry.cluster());
        let may_be_ours = |name: &str, other: Option<&str>| {
            name == DEFAULT || other == Some(cluster) || name != cluster && cluster.contains(name)
        };
        let names = self.0.iter().filter(|(name, other)| may_be_ours(name, other.as_deref()));
        for fact in names.flat_map(|(name, _)| made_under(inventory, name)) {
            let is_idle = match fact.key.kind {
                VOLUME | BALANCER => served(inventory, fact).iter().all(Option::is_none),
                FLOATING_IP => fact.detail.port.is_empty(),
                SECURITY_GROUP => inventory.users(fact).all(|user| inquiry.is_ours(&user.key)),
                _ => false,
            };
            if is_idle && self.is_open(inquiry, fact) {
                inquiry.doubt(fact, "Kubernetes made it, and nothing shows for which cluster");
            }
        }
    }
}

fn is_installed(inventory: &Inventory, name: &str) -> bool {
    inventory.marked(name).next().is_some()
}

/// For a cluster whose installer leaves no mark: a server that what its controllers made still serves.
pub fn unmarked_server<'a>(inquiry: &Inquiry<'a>) -> Option<&'a Fact> {
    if !inquiry.installers().is_empty() {
        return None;
    }
    let inventory = inquiry.inventory;
    let machines = inquiry.all_ours().into_iter().flat_map(|fact| served(inventory, fact)).flatten();
    let mut servers = machines.flat_map(|machine| inventory.referred(machine, SERVER).chain([machine]));
    servers.find(|it| it.is(SERVER) && inquiry.is_stranger(it))
}
