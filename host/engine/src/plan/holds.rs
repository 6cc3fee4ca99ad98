//! Deletions that cannot start, and the resource at the root of each.

use std::collections::{HashSet, VecDeque};

use super::graph::Edge;
use super::{Action, Entry, Plan};
use crate::item::{Claim, Item};

/// Steps spent on finding further holders. After that, each deletion has just the nearest.
const SEARCH_STEPS: usize = 1_000_000;

/// Why a deletion cannot start.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hold {
    /// The positions of the items at the root of it, nearest first. One may be the held item itself.
    pub holders: Vec<usize>,
    /// Reads on from "KIND/ID is": "held by interface/eni-2, which is not the cluster's".
    pub reason: String,
}

/// What the cloud has answered to a deletion.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Trouble {
    Refused,
    Failed,
}

impl Plan {
    /// Whether the user asked to lift the item's protection, and may. A control plane's is never lifted.
    pub fn lifts(&self, item: &Item) -> bool {
        is_liftable(item) && self.unprotect.contains(&item.key.kind)
    }

    /// For each deletion, what holds it: something that is kept, is protected by the cloud, or has failed.
    pub fn holds(&self, trouble: impl Fn(usize) -> Option<Trouble>) -> Vec<Option<Hold>> {
        let entries = &self.entries;
        let goes = |at: usize| entries[at].action == Action::Delete;
        let locked = |at: usize| self.cloud_protection(&entries[at].item);
        let mut holds: Vec<_> = (0..entries.len())
            .map(|at| {
                Some(Hold { holders: vec![at], reason: format!("protected: {}", locked(at).filter(|_| goes(at))?) })
            })
            .collect();

        if let Some((plane, holder, cause)) = self.protected_control_plane(locked) {
            let by = if holder == plane { String::new() } else { format!(" by {}", entries[holder].item.key) };
            let reason = format!("held, since the control plane {} is protected{by}: {cause}", entries[plane].item.key);
            for at in (0..entries.len()).filter(|&at| goes(at)) {
                holds[at].get_or_insert_with(|| Hold { holders: vec![holder], reason: reason.clone() });
            }
            return holds;
        }

        // Breadth first, so that the nearest cause is named first.
        let is_root = |at: usize| !goes(at) || trouble(at) == Some(Trouble::Failed) || holds[at].is_some();
        let is_root: Vec<bool> = (0..entries.len()).map(is_root).collect();
        let stays = |at: &usize| is_root[*at] && !self.going_elsewhere.contains(&entries[*at].item.key);
        let mut queue: VecDeque<_> = (0..entries.len()).filter(stays).map(|at| (at, at)).collect();
        let (mut seen, mut steps) = (HashSet::new(), SEARCH_STEPS);
        while let Some((at, holder)) = queue.pop_front() {
            for (other, how) in self.held_directly(at, &trouble).filter(|(other, _)| !is_root[*other]) {
                let is_first = holds[other].is_none();
                steps = steps.saturating_sub(usize::from(!is_first));
                if (is_first || steps > 0) && seen.insert((other, holder)) {
                    let hold = holds[other].get_or_insert(Hold { holders: Vec::new(), reason: "held".into() });
                    let (joint, how) = (if is_first { "" } else { ", and" }, if at == holder { how } else { "" });
                    hold.reason += &format!("{joint} by {}{how}", self.holder_in_words(holder));
                    hold.holders.push(holder);
                    queue.push_back((other, holder));
                }
            }
        }
        holds
    }

    /// What cannot go while this item stays, each with how, where that is not plain.
    fn held_directly(
        &self,
        at: usize,
        trouble: &impl Fn(usize) -> Option<Trouble>,
    ) -> impl Iterator<Item = (usize, &'static str)> {
        let (entry, graph) = (&self.entries[at], &self.graph);
        // An edge of a cycle among the cluster's own may be a false hint, until the cloud refuses its later end.
        let is_real =
            move |edge: &&Edge| !edge.cyclic || entry.item.claim != Claim::Owned || trouble(edge.other).is_some();
        let needed = graph.later[at].iter().filter(|edge| entry.binds(edge.link)).filter(is_real);
        (graph.takers[at].iter().map(|&taker| (taker, ": its deletion would take that along")))
            .chain(graph.namers[at].iter().map(|&writer| (writer, ": its writes could name that")))
            .chain(needed.map(|edge| edge.other).chain(graph.members[at].iter().copied()).map(|other| (other, "")))
    }

    /// A control plane, the item that protects it (itself, or one that would take it along), and what `protection`
    /// says of that item.
    pub(super) fn protected_control_plane(
        &self,
        protection: impl Fn(usize) -> Option<String>,
    ) -> Option<(usize, usize, String)> {
        let planes =
            self.items().enumerate().filter(|(_, item)| item.traits.control_plane && item.speaks_for_cluster());
        let guards = |plane: usize| [plane].into_iter().chain(self.graph.all_takers(plane)).map(move |by| (plane, by));
        planes.flat_map(|(plane, _)| guards(plane)).find_map(|(plane, by)| Some((plane, by, protection(by)?)))
    }

    /// The protection that stands in the item's way, with the next step.
    fn cloud_protection(&self, item: &Item) -> Option<String> {
        let reason = item.protection.as_ref().filter(|_| !self.lifts(item))?.reason.trim_end_matches('.');
        if is_liftable(item) {
            Some(format!("{reason}; lift it with --unprotect {}", item.key.kind))
        } else {
            Some(format!("{reason}; lift that yourself to go on"))
        }
    }

    fn holder_in_words(&self, holder: usize) -> String {
        let Entry { item, action, .. } = &self.entries[holder];
        let which = match (action, item.claim) {
            (Action::Delete, _) if self.cloud_protection(item).is_some() => "is protected",
            (Action::Delete, _) => "could not be deleted",
            (_, Claim::Foreign) => "is not the cluster's",
            (_, Claim::Doubtful) => "is doubtful",
            (_, Claim::Unsupported) => "khost cannot delete",
            (_, Claim::Shared) if item.has_tag_evidence() => "is shared",
            (_, Claim::Shared) => "must stay",
            (Action::Keep, _) => "is kept",
            (Action::Skip, _) => "was skipped",
        };
        format!("{}, which {which}", item.key)
    }
}

fn is_liftable(item: &Item) -> bool {
    item.protection.as_ref().is_some_and(|protection| protection.liftable) && !item.traits.control_plane
}
