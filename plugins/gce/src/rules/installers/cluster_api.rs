//! Cluster API's provider for Google Cloud. It labels machines, describes networks, and gives the rest fixed names.

#[cfg(test)]
mod cases;

use crate::rules::contrary::Networks;
use crate::rules::identifier::is_controllers;
use crate::rules::routes::{self, DeadRoutes};
use crate::rules::sign::{FixedName, Signed};
use crate::rules::stem::is_valid_name;
use crate::rules::vocabulary::Level::{Global, Regional};
use crate::rules::vocabulary::{Detail, Fact, Inquiry, kind};
use khost_judge::{Evidence, Form, Installer, Mark, Stance, TagRule, by_value};

const PREFIX: &str = "capg-cluster-";
pub const LABEL: TagRule<Detail> =
    TagRule { form: Form::KeyAfter(PREFIX), installer: Some(Installer::CLUSTER_API), stance: |_, tag| by_value(tag) };
pub const ROLE_LABEL: &str = "capg-role";
const ROLES: [&str; 2] = ["control-plane", "node"];
const BALANCERS: [FixedName; 9] = [
    (kind::ADDRESS, Global, "-apiserver"),
    (kind::BACKEND_SERVICE, Global, "-apiserver"),
    (kind::FORWARDING_RULE, Global, "-apiserver"),
    (kind::HEALTH_CHECK, Global, "-apiserver"),
    (kind::TCP_PROXY, Global, "-apiserver"),
    (kind::ADDRESS, Regional, "-api-internal"),
    (kind::BACKEND_SERVICE, Regional, "-api-internal"),
    (kind::FORWARDING_RULE, Regional, "-api-internal"),
    (kind::HEALTH_CHECK, Regional, "-api-internal"),
];

pub fn mark_in_description(fact: &Fact) -> Option<Mark> {
    let description = &fact.detail.description;
    let cluster = description.strip_prefix(PREFIX).filter(|name| is_valid_name(name))?;
    matches!(fact.key.kind, kind::NETWORK | kind::SUBNET | kind::ROUTER).then(|| Mark {
        cluster: cluster.into(),
        stance: Stance::Owned,
        installer: Some(Installer::CLUSTER_API),
        evidence: Evidence::note(format!("its description is {description}")),
    })
}

pub fn is_control_plane(instance: &Fact) -> bool {
    instance.tag(ROLE_LABEL) == Some("control-plane")
}

pub fn role_tags(cluster: &str) -> [String; 2] {
    ROLES.map(|role| format!("{cluster}-{role}"))
}

/// The tags that the cloud controller's rules aim at. It picks the bare name for most nodes.
///
/// Any other cluster may have a tag as common as `prod`, and a rule reaches no further than its network, so those of
/// other networks are spared. In one network, `prod-node` may be a role's tag of `prod` or the bare tag of `prod-node`.
pub fn controllers_tags<'a>(signed: &Signed<'a>, inquiry: &mut Inquiry<'a>) -> Vec<String> {
    let (index, cluster, networks) = (signed.index, signed.cluster, Networks::of(inquiry, &[]));
    let is_beside_us = |neighbour: &str| {
        let mut theirs = index.inventory.marked(neighbour).filter_map(|fact| fact.network.as_deref()).peekable();
        index.knows(neighbour) && (theirs.peek().is_none() || theirs.any(|network| networks.has(network)))
    };
    let mut tags: Vec<_> = role_tags(cluster).into_iter().filter(|tag| !is_beside_us(tag)).collect();
    let mut shorter = ROLES.iter().filter_map(|role| cluster.strip_suffix(role)?.strip_suffix('-'));
    if !shorter.any(is_beside_us) {
        tags.push(cluster.into());
    }
    for rule in index.rules_for(&tags.iter().cloned().collect()).into_iter().filter(|it| is_controllers(it)) {
        if let Some(why) = networks.why_outside(rule) {
            inquiry.spare(rule, why);
        }
    }
    tags
}

/// What has the names of the API's balancers.
pub fn balancers<'a>(signed: &Signed<'a>) -> Vec<&'a Fact> {
    [signed.named(&BALANCERS), signed.groups("apiserver")].concat()
}

/// The rules and routes. `is_guests` tells the start of a route's name that belongs to another known cluster.
pub fn apply<'a>(
    signed: &Signed<'a>,
    inquiry: &mut Inquiry<'a>,
    dead_routes: &DeadRoutes,
    is_guests: impl Fn(&str) -> bool,
) {
    let (index, cluster) = (signed.index, signed.cluster);
    let names = ["healthchecks", "cluster"].map(|purpose| format!("allow-{cluster}-{purpose}"));
    for rule in index.rules_for(&role_tags(cluster).into()).into_iter().filter(|rule| names.contains(&rule.name)) {
        signed.claim(inquiry, rule);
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
