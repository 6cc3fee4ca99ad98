//! Interfaces that AWS makes for a balancer, a gateway, an endpoint, a mount target, a control plane or a Fargate pod.
//! Nobody else can delete one, so its owner stands for it.

use super::vocabulary::{Detail, Fact, Inquiry, Inventory, Report, kind};
use khost_judge::{Evidence, Key, Relation};

const BALANCER_PREFIX: &str = "ELB ";
const CONTROL_PLANE_PREFIX: &str = "Amazon EKS ";
const MOUNT_TARGET_PREFIX: &str = "EFS mount target for ";
const OWNERS: [&str; 3] = [kind::NAT_GATEWAY, kind::ENDPOINT, kind::MOUNT_TARGET];

/// The description that a service gave it. People can write any on their own.
fn description(fact: &Fact) -> &str {
    match &fact.detail {
        Detail::Interface { description, managed: true, .. } => description,
        _ => "",
    }
}

/// The cluster whose control plane it belongs to.
pub fn control_plane_of(fact: &Fact) -> Option<&str> {
    description(fact).strip_prefix(CONTROL_PLANE_PREFIX)
}

/// The id in "EFS mount target for fs-1 (fsmt-2)".
pub fn mount_target_of(fact: &Fact) -> Option<&str> {
    description(fact).strip_prefix(MOUNT_TARGET_PREFIX)?.split(['(', ')']).nth(1)
}

pub fn owner<'a>(inventory: &'a Inventory, interface: &Fact) -> Option<&'a Fact> {
    if let Some(short) = description(interface).strip_prefix(BALANCER_PREFIX) {
        // A classic balancer's name, or `net/NAME/ID`.
        let name = short.split('/').nth(1).unwrap_or(short);
        return inventory.named(name).find(|fact| fact.is(kind::BALANCER) && fact.key.id.ends_with(short));
    }
    let plane = control_plane_of(interface).and_then(|name| inventory.find(kind::EKS_CLUSTER, name));
    let mut namers = inventory.referrers(&interface.key).map(|(_, namer)| namer);
    plane.or_else(|| namers.find(|namer| OWNERS.contains(&namer.key.kind)))
}

/// Our Fargate profiles that it may serve. Nothing in a pod's interface names its profile, so this goes by its place:
/// a profile's subnet and the cluster's own security group. If it outlives the profiles, it is named as a blocker.
fn fargate_profiles<'a>(inquiry: &Inquiry<'a>, interface: &Fact) -> Vec<&'a Fact> {
    let Some(plane) = inquiry.inventory.find(kind::EKS_CLUSTER, inquiry.cluster()) else { return Vec::new() };
    let is_managed = matches!(interface.detail, Detail::Interface { managed: true, .. });
    let has = |key: &Key| interface.related(Relation::Uses).any(|used| used == key);
    if !is_managed || interface.referred(kind::INSTANCE).next().is_some() || !plane.related(Relation::Contains).any(has)
    {
        return Vec::new();
    }
    inquiry.ours(kind::FARGATE_PROFILE).into_iter().filter(|profile| profile.referred(kind::SUBNET).any(has)).collect()
}

/// Whether it is about to follow an owner that has gone.
fn is_lingering(inquiry: &Inquiry, interface: &Fact) -> bool {
    let is_owners_sort = |sort: &str| sort == "nat_gateway" || sort == "vpc_endpoint";
    matches!(&interface.detail, Detail::Interface { sort, .. } if is_owners_sort(sort))
        || description(interface).starts_with(BALANCER_PREFIX)
        || control_plane_of(interface) == Some(inquiry.cluster())
        || mount_target_of(interface).is_some_and(|id| inquiry.was_ours(&Key::new(kind::MOUNT_TARGET, id)))
}

/// The interfaces that are ours, hold something of ours, or have the cluster's mark.
fn nearby<'a>(inquiry: &Inquiry<'a>) -> Vec<&'a Fact> {
    let inventory = inquiry.inventory;
    let held =
        [kind::VPC, kind::SUBNET, kind::SECURITY_GROUP, kind::ELASTIC_IP].map(|kind| inquiry.ours(kind)).concat();
    let holders = held.into_iter().flat_map(|fact| inventory.users(fact));
    let all = holders.chain(inquiry.ours(kind::INTERFACE)).chain(inquiry.marked());
    let mut interfaces: Vec<_> = all.filter(|fact| fact.is(kind::INTERFACE)).collect();
    interfaces.sort_by_key(|fact| &fact.key);
    interfaces.dedup_by_key(|fact| &fact.key);
    interfaces
}

/// They count as ours for the DNS records that lead to their addresses.
pub fn claim(inquiry: &mut Inquiry) {
    for interface in nearby(inquiry) {
        if let Some(owner) = owner(inquiry.inventory, interface).filter(|owner| inquiry.is_ours(&owner.key)) {
            inquiry.claim(interface, Evidence::tie("belongs to", owner));
        }
    }
}

pub fn order(report: &mut Report) {
    let inquiry = report.inquiry;
    let inventory = inquiry.inventory;
    for interface in nearby(inquiry) {
        let owners = owner(inventory, interface).map_or_else(|| fargate_profiles(inquiry, interface), |one| vec![one]);
        if !owners.is_empty() || is_lingering(inquiry, interface) {
            report.hide(interface);
        }
        for owner in owners {
            for used in interface.related(Relation::Uses).filter_map(|key| inventory.get(key)) {
                report.link(owner, Relation::Uses, used);
            }
        }
    }
}
