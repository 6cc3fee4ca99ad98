//! Cluster API's provider for Google Cloud. It labels machines, describes networks, and gives the rest fixed names.

use std::collections::BTreeSet;

use crate::rules::contrary::{Contrary, Networks};
use crate::rules::identifier::is_controllers;
use crate::rules::index::Index;
use crate::rules::routes::{self, DeadRoutes};
use crate::rules::sign;
use crate::rules::vocabulary::{Fact, Inquiry, kind, location_in};
use khost_judge::{Evidence, Installer, Mark, Stance};

const PREFIX: &str = "capg-cluster-";
pub const ROLE_LABEL: &str = "capg-role";
const ROLES: [&str; 2] = ["control-plane", "node"];
const BALANCER: [&str; 4] = [kind::FORWARDING_RULE, kind::ADDRESS, kind::BACKEND_SERVICE, kind::HEALTH_CHECK];

pub fn marks(fact: &Fact) -> Vec<Mark> {
    let mut marks: Vec<_> = sign::ownership_labels(fact, PREFIX, Installer::ClusterApi).collect();
    let description = &fact.detail.description;
    let described = description.strip_prefix(PREFIX).filter(|name| crate::rules::stem::is_valid_name(name));
    if let Some(cluster) = described.filter(|_| matches!(fact.key.kind, kind::NETWORK | kind::SUBNET | kind::ROUTER)) {
        let evidence = Evidence::note(format!("its description is {description}"));
        let installer = Some(Installer::ClusterApi);
        marks.push(Mark { cluster: cluster.into(), stance: Stance::Owned, installer, evidence });
    }
    marks
}

pub fn is_control_plane(instance: &Fact) -> bool {
    instance.tag(ROLE_LABEL) == Some("control-plane")
}

/// The unmanaged groups that are named `PREFIX-ZONE`, each for its own zone.
pub fn groups<'a>(index: &'a Index, prefix: &str) -> Vec<&'a Fact> {
    let named = index.inventory.name_starts(&format!("{prefix}-{}-", index.region));
    let is_exact =
        |group: &&Fact| location_in(&group.key.id).is_some_and(|zone| group.name == format!("{prefix}-{zone}"));
    named.filter(|fact| fact.is(kind::INSTANCE_GROUP) && index.reaches(fact)).filter(is_exact).collect()
}

/// A cluster of which something bears the provider's mark, or that of an installer that works through it.
pub struct ClusterApi<'a> {
    index: &'a Index,
    cluster: &'a str,
    witness: &'a Fact,
}

impl<'a> ClusterApi<'a> {
    pub fn find(index: &'a Index, inquiry: &Inquiry<'a>) -> Option<Self> {
        let marked = sign::marked_by(inquiry, &[Installer::ClusterApi, Installer::OpenShift]);
        Some(Self { index, cluster: inquiry.cluster(), witness: sign::witness(inquiry, marked)? })
    }

    fn role_tags(&self) -> impl Iterator<Item = String> {
        ROLES.iter().map(|role| format!("{}-{role}", self.cluster))
    }

    /// The tags that the cloud controller's rules aim at. It picks the bare name for most nodes.
    /// `prod-node` is both a role's tag of `prod` and the bare tag of `prod-node`, so beside that neighbour it is neither's.
    pub fn tags(&self) -> Vec<String> {
        let mut tags: Vec<_> = self.role_tags().filter(|tag| !self.index.knows(tag)).collect();
        let mut shorter = ROLES.iter().filter_map(|role| self.cluster.strip_suffix(role)?.strip_suffix('-'));
        if !shorter.any(|neighbour| self.index.knows(neighbour)) {
            tags.push(self.cluster.into());
        }
        tags
    }

    /// Any other cluster may have a tag as common as `prod`, and a rule reaches no further than its network.
    pub fn spare_rules_of_other_networks(&self, inquiry: &mut Inquiry<'a>) {
        let networks = Networks::of(inquiry, &[]);
        let tagged = self.index.rules_for(&self.tags().into_iter().collect());
        for rule in tagged.into_iter().filter(|it| is_controllers(it)) {
            if let Some(why) = networks.why_outside(rule) {
                inquiry.spare(rule, why);
            }
        }
    }

    /// `is_guests` tells the start of a route's name that belongs to another known cluster.
    pub fn apply(&self, inquiry: &mut Inquiry<'a>, dead_routes: &DeadRoutes, is_guests: impl Fn(&str) -> bool) {
        let (index, cluster) = (self.index, self.cluster);
        let public = BALANCER.iter().chain(&[kind::TCP_PROXY]).map(|&kind| (kind, "apiserver", true));
        let internal = BALANCER.iter().map(|&kind| (kind, "api-internal", false));
        let mut named = Vec::new();
        for (kind, purpose, is_global) in public.chain(internal) {
            let found = index.named(kind, &format!("{cluster}-{purpose}")).filter(|fact| fact.global == is_global);
            named.extend(found.map(|fact| (fact, purpose)));
        }
        named.extend(groups(index, &format!("{cluster}-apiserver")).into_iter().map(|it| (it, "apiserver-<zone>")));
        // OpenShift puts groups of its own behind these balancers.
        let masters = groups(index, &format!("{cluster}-master"));
        let contrary = Contrary::new(Networks::of(inquiry, &[]), named.iter().map(|(fact, _)| *fact).chain(masters));
        for (fact, purpose) in named {
            match contrary.against(inquiry, fact) {
                Some(why) => inquiry.doubt(fact, format!("it has a name that Cluster API gives, but {why}")),
                None => sign::claim_beside(inquiry, fact, &format!("<cluster>-{purpose}"), self.witness),
            }
        }
        for rule in index.rules_for(&self.role_tags().collect::<BTreeSet<_>>()) {
            let is_named = |purpose: &&str| rule.name == format!("allow-{cluster}-{purpose}");
            if let Some(purpose) = ["healthchecks", "cluster"].into_iter().find(is_named) {
                sign::claim_beside(inquiry, rule, &format!("allow-<cluster>-{purpose}"), self.witness);
            }
        }
        for network in inquiry.ours(kind::NETWORK) {
            for route in dead_routes.within(index, &network.key.id) {
                let is_guests = routes::prefix(route).is_some_and(|prefix| prefix != cluster && is_guests(prefix));
                if routes::is_described(route) && !is_guests {
                    inquiry.claim(route, Evidence::tie("its next hop no longer exists, and it is in", network));
                }
            }
        }
    }
}
