//! A saved plan never grows.

use std::collections::{HashMap, HashSet};

use super::age::keep_until_tags;
use super::graph::Link;
use super::{Action, Cause, Entry, History, Plan};
use crate::item::{Claim, Field, Item, Key};

/// Takes out of `plan` every deletion that `approved` does not cover.
pub fn confine(plan: &mut Plan, approved: &HashMap<Key, Entry>, history: &History) {
    let made_again = cluster_was_made_again(plan, approved);
    let was_claimed = plan.owned().any(|item| gained_keep_until(item, approved));
    for entry in &mut plan.entries {
        let item = entry.item.clone();
        let saved = approved.get(&item.key);
        if entry.action != Action::Delete {
            if entry.cause == Some(Cause::Claim) && saved.is_some_and(|saved| is_still_owed(saved, &item)) {
                entry.skip("became shared, or is no longer the cluster's, since the plan was saved".into());
            }
            continue;
        }
        let objection = match saved {
            None => "new since the plan was saved",
            Some(saved)
                if saved.item.claim != Claim::Owned && saved.action != Action::Delete && item.claim == Claim::Owned =>
            {
                "became the cluster's since the plan was saved"
            }
            Some(saved) if saved.action != Action::Delete => {
                entry.keep(Cause::Claim, "kept by the saved plan".into());
                continue;
            }
            Some(saved) if saved.item.incarnation != item.incarnation || saved.item.was_replaced_by(&item) => {
                "re-created since the plan was saved"
            }
            Some(_) if history.finished.contains(&item.key) && !item.has_identity() => {
                "made again after it was deleted"
            }
            Some(_) if made_again && !item.has_identity() && !history.knows(&item) => {
                "the cluster was made again since the plan was saved, and this may be the new one's"
            }
            Some(saved) if reaches_further(&item, &saved.item) => {
                "changed since the plan was saved, so deleting it would touch more than was approved"
            }
            Some(saved) if item.protection.is_some() && saved.item.protection.is_none() => {
                "protected since the plan was saved"
            }
            Some(_) if was_claimed => "the cluster was tagged keep-until since the plan was saved",
            Some(_) => continue,
        };
        entry.skip(objection.into());
    }

    // A record that now leads to a new balancer is not the record that was approved, whatever its name.
    let is_unapproved = |key: &Key| {
        let entry = plan.graph.position(key).map(|at| &plan.entries[at]);
        entry.is_some_and(|entry| entry.action == Action::Skip && entry.cause.is_none())
    };
    let rests_on_new = |entry: &Entry| !entry.item.has_identity() && entry.item.referrers().any(is_unapproved);
    let suspects: Vec<bool> = plan.entries.iter().map(rests_on_new).collect();
    for (entry, suspect) in plan.entries.iter_mut().zip(suspects) {
        if suspect && entry.action == Action::Delete {
            entry.skip("now belongs to something that the saved plan does not cover".into());
        }
    }
}

/// Whether the plan is unfinished while a resource stays that is not the cluster's `now`. It is not if what was approved
/// has gone, as when a record has another target, or if it had no tag and its other proof has gone.
fn is_still_owed(saved: &Entry, now: &Item) -> bool {
    let lost_its_proof = now.claim == Claim::Doubtful && !saved.item.has_tag_evidence();
    saved.action == Action::Delete && !saved.item.was_replaced_by(now) && !lost_its_proof
}

/// A sweep's plan may be run long after the sweep, which would spare the cluster by then.
fn gained_keep_until(item: &Item, approved: &HashMap<Key, Entry>) -> bool {
    approved.get(&item.key).is_some_and(|saved| keep_until_tags(item).any(|tag| !saved.item.tags.contains(tag)))
}

/// The selector is what the guard confines writes to, so it is what was approved.
fn reaches_further(item: &Item, saved: &Item) -> bool {
    let approved: HashSet<&Field> = saved.selector.iter().collect();
    !item.selector.iter().all(|field| approved.contains(field))
}

/// Some resources, such as DNS records, look the same in a cluster and in its successor. Only the others can tell.
fn cluster_was_made_again(plan: &Plan, approved: &HashMap<Key, Entry>) -> bool {
    let is_unchanged = |item: &Item| approved.get(&item.key).is_some_and(|saved| !saved.item.was_replaced_by(item));
    let is_replacement = |at: usize| {
        let mut groups = plan.graph.earlier[at].iter().filter(|edge| edge.link == Link::Recreates);
        let vouches = |group: &Item| group.author == plan.entries[at].item.author && is_unchanged(group);
        groups.any(|edge| vouches(&plan.entries[edge.other].item))
    };
    let mut new = plan
        .items()
        .enumerate()
        .filter(|(at, item)| item.claim == Claim::Owned && !is_unchanged(item) && !is_replacement(*at));

    let planned = || approved.values().filter(|saved| saved.action == Action::Delete).map(|saved| &saved.item);
    let now = |saved: &Item| plan.graph.position(&saved.key).map(|at| &plan.entries[at].item);
    let lives_on = planned().any(|saved| saved.has_identity() && now(saved).is_some_and(|item| is_unchanged(item)));
    let has_begun = planned().any(|saved| now(saved).is_none());
    new.any(|(_, item)| approved.contains_key(&item.key) && item.has_identity() || has_begun && !lives_on)
}
