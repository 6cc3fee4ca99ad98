//! What controllers left, as against what Terraform, CloudFormation or an installer manages.

use std::collections::BTreeSet;

use super::installers::{controllers, eks, external_dns};
use super::stacks;
use super::vocabulary::{Fact, Inquiry, kind};
use khost_judge::{Key, Life, Relation};

/// Those of ours that name the cluster and bear a controller's sign, with what goes along with them.
pub fn find<'a>(inquiry: &Inquiry<'a>) -> BTreeSet<&'a Key> {
    let inventory = inquiry.inventory;
    let is_made = |fact: &&Fact| {
        let is_managed = stacks::is_member(inventory, fact) || inventory.wholes(fact).next().is_some();
        let is_named = controllers::has_sign(fact) && inquiry.own_marks(fact).next().is_some();
        (is_named || inquiry.is_witnessed(&fact.key)) && !is_managed
    };
    let mut made: Vec<_> = inquiry.all_ours().into_iter().filter(is_made).collect();
    made.extend(made.clone().into_iter().flat_map(|whole| inventory.parts(whole)));
    for (note, subjects) in external_dns::noted(inquiry) {
        made.extend(subjects.into_iter().chain([note]));
    }
    let mut found: BTreeSet<_> = made.iter().map(|fact| &fact.key).filter(|key| inquiry.is_ours(key)).collect();

    // An interface stays while a node that stays has it.
    for interface in made.iter().filter(|fact| fact.is(kind::INTERFACE)) {
        let is_ending = |node| inventory.get(node).is_some_and(|node| node.life != Life::Live);
        if interface.referred(kind::INSTANCE).any(|node| !found.contains(node) && !is_ending(node)) {
            found.remove(&interface.key);
        }
    }
    // Nobody manages the group that EKS left behind, and it holds the VPC.
    if inventory.find(kind::EKS_CLUSTER, inquiry.cluster()).is_none() {
        for group in inquiry.ours(kind::SECURITY_GROUP) {
            let is_no_obstacle =
                |user: &Fact| user.is(kind::GROUP_RULE) || user.life != Life::Live || found.contains(&user.key);
            if eks::is_cluster_group(group, inquiry.cluster()) && inventory.users(group).all(is_no_obstacle) {
                found.insert(&group.key);
            }
        }
    }
    for rule in inquiry.ours(kind::GROUP_RULE) {
        if rule.related(Relation::Uses).any(|group| found.contains(group)) {
            found.insert(&rule.key);
        }
    }
    found
}

/// Gives up all else. What a controller may have made stays in the plan as doubtful.
pub fn narrow<'a>(inquiry: &mut Inquiry<'a>, leftovers: &BTreeSet<&'a Key>) {
    let is_unnamed = |fact: &&Fact| controllers::has_sign(fact) && inquiry.own_marks(fact).next().is_none();
    let is_detached = |fact: &&Fact| fact.referred(kind::INSTANCE).next().is_none();
    let unnamed: Vec<_> = inquiry.ours(kind::INTERFACE).into_iter().filter(is_unnamed).filter(is_detached).collect();
    let ours: BTreeSet<_> = inquiry.all_ours().into_iter().map(|fact| &fact.key).collect();
    inquiry.narrow(|fact| {
        // A protected control plane stays in the plan, so that nothing goes.
        let is_guard = fact.is(kind::EKS_CLUSTER) && fact.protection.is_some();
        let may_be_one = controllers::has_sign(fact) || fact.is(kind::RECORD) || fact.is(kind::LOG_GROUP);
        // It stays in any case, and is named.
        let is_snapshot = fact.is(kind::UNSUPPORTED) && fact.key.id.contains(":snapshot/");
        leftovers.contains(&fact.key) || is_guard || is_snapshot || !ours.contains(&fact.key) && may_be_one
    });
    for interface in unnamed {
        inquiry.doubt(interface, "the VPC CNI made it in the cluster's security groups, but it names no cluster");
    }
}
