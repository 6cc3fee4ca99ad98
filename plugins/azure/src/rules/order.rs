//! What goes with what, and what goes first, where no single resource shows it.

use std::collections::BTreeSet;

use khost_kit::judge::{Evidence, Key, Relation};

use super::dns::notes;
use super::ties::assignments_of;
use super::vocabulary::{Fact, Inquiry, Report, group_id, kind, members};

/// What a cluster adds to things that stay, and needs for as long as it runs.
const ADDITIONS: [&str; 10] = [
    kind::ASSIGNMENT,
    kind::COLLECTION_ENDPOINT,
    kind::COLLECTION_RULE,
    kind::PEERING,
    kind::PRIVATE_RECORD,
    kind::RECORD,
    kind::ROUTE,
    kind::RULE_GROUP,
    kind::SECURITY_RULE,
    kind::ZONE_LINK,
];

/// The node group that a cluster's deletion takes along.
pub fn node_group<'a>(inquiry: &Inquiry<'a>, cluster: &Fact) -> Option<&'a Fact> {
    match &cluster.detail.node_group {
        Some(id) => inquiry.inventory.find(kind::GROUP, id),
        None => inquiry.inventory.referring(kind::GROUP, &cluster.key).next(),
    }
}

pub fn apply(report: &mut Report) {
    let inquiry = report.inquiry;
    let left_to_aks = order_groups(report);
    for child in inquiry.all_ours().into_iter().filter(|fact| !left_to_aks.contains(&fact.key)) {
        let parent = child.related(Relation::Uses).find(|&key| child.detail.parent.as_ref() == Some(key));
        if let Some(parent) = parent.filter(|key| inquiry.is_ours(key)).and_then(|key| inquiry.inventory.get(key)) {
            report.serves(child, parent);
        }
    }
    order_assignments(report, &left_to_aks);
    order_additions(report, &left_to_aks);
    for (note, _, subjects) in notes(inquiry.inventory).filter(|(note, ..)| inquiry.is_ours(&note.key)) {
        subjects.into_iter().for_each(|record| report.link(record, Relation::Uses, note));
    }
}

/// Returns what goes only with an AKS cluster. Any other group is emptied first, so that one member that stays
/// holds the group and no other member.
fn order_groups<'a>(report: &mut Report<'_, 'a>) -> BTreeSet<&'a Key> {
    let (inquiry, inventory) = (report.inquiry, report.inquiry.inventory);
    let mut left_to_aks = BTreeSet::new();
    for cluster in inquiry.ours(kind::CLUSTER) {
        report.control_plane(cluster);
        left_to_aks.insert(&cluster.key);
        let Some(group) = node_group(inquiry, cluster) else { continue };
        for fact in members(inventory, group).chain([group]) {
            left_to_aks.insert(&fact.key);
            if fact.detail.parent.is_none() || inquiry.is_ours(&fact.key) {
                report.link(cluster, Relation::Contains, fact);
            }
        }
    }
    for group in inquiry.ours(kind::GROUP) {
        // What only the group's deletion can remove must not wait for what it holds.
        let holds = |fact: &Fact| inventory.referrers(&fact.key).any(|(relation, _)| relation == Relation::UsedBy);
        let is_knotted =
            members(inventory, group).any(|it| it.is(kind::RESOURCE) && inquiry.is_ours(&it.key) && holds(it));
        let goes_whole = is_knotted || left_to_aks.contains(&group.key);
        for fact in members(inventory, group) {
            let (is_ours, is_child) = (inquiry.is_ours(&fact.key), fact.detail.parent.is_some());
            let relation =
                if is_ours && !goes_whole && !fact.is(kind::RESOURCE) { Relation::UsedBy } else { Relation::Contains };
            if !is_child || is_ours && goes_whole {
                report.link(group, relation, fact);
            }
        }
    }
    left_to_aks
}

fn order_assignments(report: &mut Report, left_to_aks: &BTreeSet<&Key>) {
    let (inquiry, inventory) = (report.inquiry, report.inquiry.inventory);
    let mut own = BTreeSet::new();
    for holder in inquiry.all_ours() {
        for assignment in assignments_of(inventory, holder) {
            own.insert(&assignment.key);
            report.link(holder, Relation::Uses, assignment);
        }
    }
    for assignment in inquiry.ours(kind::ASSIGNMENT) {
        let scope = assignment.detail.scope.as_ref().filter(|key| inquiry.is_ours(key));
        // The cluster's own roles end even if what they are on is held.
        let scope = scope.filter(|key| left_to_aks.contains(key) || !own.contains(&assignment.key));
        if let Some(scope) = scope.and_then(|key| inventory.get(key)) {
            report.link(scope, Relation::Contains, assignment);
        }
    }
}

fn order_additions<'a>(report: &mut Report<'_, 'a>, left_to_aks: &BTreeSet<&Key>) {
    let inquiry = report.inquiry;
    let clusters = inquiry.ours(kind::CLUSTER);
    for addition in ADDITIONS.into_iter().flat_map(|kind| inquiry.ours(kind)) {
        let mut hosts = addition.detail.parent.iter().chain(&addition.detail.scope);
        if hosts.any(|key| inquiry.is_ours(key)) || left_to_aks.contains(&addition.key) {
            continue;
        }
        clusters.iter().for_each(|cluster| report.link(cluster, Relation::Uses, addition));
        if addition.protection.is_some() {
            // A lock on a zone or a registry must not hold the cluster, as what has to go first would.
            let is_outside = |it: &&Fact| it.key.id != group_id(addition) && it.protection.is_none();
            all_proofs(inquiry, addition)
                .into_iter()
                .filter(is_outside)
                .for_each(|it| report.link(it, Relation::Uses, addition));
            continue;
        }
        for proof in proofs(inquiry, addition).filter(|_| clusters.is_empty()) {
            match (addition.key.kind, proof.key.kind) {
                (kind::ROUTE, _) => report.link(proof, Relation::Uses, addition),
                (_, kind::NETWORK) => report.needs(proof, addition),
                (_, kind::ADDRESS | kind::BALANCER) => {
                    report.link(addition, Relation::Uses, proof);
                    report.serves(addition, proof);
                }
                _ => {}
            }
        }
    }
}

fn proofs<'i, 'a>(inquiry: &'i Inquiry<'a>, fact: &Fact) -> impl Iterator<Item = &'a Fact> + use<'i, 'a> {
    inquiry.evidence(&fact.key).iter().filter_map(|evidence| match evidence {
        Evidence::Tie { to, .. } => inquiry.inventory.get(to),
        _ => None,
    })
}

/// Ties lead to what was claimed in an earlier round, so they form no circle.
fn all_proofs<'a>(inquiry: &Inquiry<'a>, fact: &Fact) -> Vec<&'a Fact> {
    proofs(inquiry, fact).flat_map(|proof| all_proofs(inquiry, proof).into_iter().chain([proof])).collect()
}
