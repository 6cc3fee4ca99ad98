//! What is ours by where it is: in our group, below our resource, or given to our identity.

use khost_kit::judge::{Evidence, Life, Relation};

use super::aks::Aks;
use super::controllers::made_at_home;
use super::vocabulary::{Fact, Inquiry, Inventory, group_id, kind, members};

/// Only a name or a tag that names no cluster speaks for these, so no other cluster may run in the group.
pub fn claim_at_home(inquiry: &mut Inquiry, aks: &Aks, region: &str) {
    let inventory = inquiry.inventory;
    for group in inquiry.ours(kind::GROUP) {
        let top_level = || members(inventory, group).filter(|fact| fact.detail.parent.is_none());
        let is_machine = |fact: &&Fact| kind::MACHINES.contains(&fact.key.kind);
        let has_neighbour = top_level().filter(is_machine).any(|machine| inquiry.other_mark(machine).is_some());
        for fact in top_level() {
            let is_here = fact.detail.region.as_ref().is_none_or(|own| own == region);
            let why =
                aks.made(inventory, fact, group).or_else(|| made_at_home(fact, inquiry.cluster()).map(String::from));
            if let Some(why) = why.filter(|_| is_here && !has_neighbour) {
                inquiry.claim(fact, Evidence::tie(&format!("{why}, and is in"), group));
            }
            inquiry.doubt(fact, format!("it is in {}, and nothing shows that the cluster made it", group.title()));
            // Another cluster's is never doubtful, and must hold the group all the same.
            inquiry.mention(fact, format!("it is in {}", group.title()));
        }
    }
}

/// A snapshot is a backup. It goes only with a group that cannot go without it.
pub fn spare_backups(inquiry: &mut Inquiry) {
    let inventory = inquiry.inventory;
    let is_own = |inquiry: &Inquiry, group: &Fact| {
        inquiry.own_marks(group).any(|mark| mark.proves()) || group.referred(kind::CLUSTER).next().is_some()
    };
    for snapshot in inquiry.ours(kind::SNAPSHOT) {
        if !inventory.find(kind::GROUP, group_id(snapshot)).is_some_and(|group| is_own(inquiry, group)) {
            inquiry.spare(snapshot, "it is a backup, which stays");
        }
    }
}

/// The role assignments of its own identity. One that it was only given is a resource of its own.
pub fn assignments_of<'a>(inventory: &'a Inventory, holder: &'a Fact) -> impl Iterator<Item = &'a Fact> {
    let principals = holder.referred(kind::PRINCIPAL).filter(|_| !holder.is(kind::ASSIGNMENT));
    principals.flat_map(|principal| inventory.referring(kind::ASSIGNMENT, principal))
}

pub fn claim_dependents(inquiry: &mut Inquiry) {
    let inventory = inquiry.inventory;
    for ours in inquiry.all_ours().into_iter().filter(|fact| fact.life != Life::Ended) {
        assignments_of(inventory, ours).for_each(|it| inquiry.claim(it, Evidence::tie("is a role of", ours)));
        for (relation, fact) in inventory.referrers(&ours.key) {
            let is_child = relation == Relation::Uses && fact.detail.parent.as_ref() == Some(&ours.key);
            if is_child {
                inquiry.claim(fact, Evidence::tie("goes with", ours));
            } else if fact.detail.scope.as_ref() == Some(&ours.key) {
                // With a tie, one that may not be deleted would hold what takes it along anyway.
                inquiry.claim(fact, Evidence::note(format!("it is on {}", ours.title())));
            } else if ours.is(kind::NETWORK) && [kind::PEERING, kind::ZONE_LINK].contains(&fact.key.kind) {
                inquiry.claim(fact, Evidence::tie("leads to", ours));
            }
        }
    }
}
