//! Deletions that cannot start, and the resource at the root of each.

use std::collections::VecDeque;

use super::graph::Link;
use super::{Action, Cause, Entry, Plan};
use crate::item::{Claim, Item};

/// Why a deletion cannot start.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hold {
    /// The position of the item at the root of it, which may be the held one itself.
    pub holder: usize,
    /// Reads on from "KIND/ID is": "held by interface/eni-2, which is not the cluster's".
    pub reason: String,
}

impl Plan {
    /// Whether the user asked to lift the item's protection, and may. A control plane's is never lifted.
    pub fn lifts(&self, item: &Item) -> bool {
        is_liftable(item) && self.unprotect.contains(&item.key.kind)
    }

    /// For each deletion, what holds it: something that is kept, is protected by the cloud, or has `failed`.
    pub fn holds(&self, failed: impl Fn(usize) -> bool) -> Vec<Option<Hold>> {
        let Self { entries, graph, .. } = self;
        let goes = |at: usize| entries[at].action == Action::Delete;
        let locked = |at: usize| self.cloud_protection(&entries[at].item);
        let mut holds: Vec<_> = (0..entries.len())
            .map(|at| Some(Hold { holder: at, reason: format!("protected: {}", locked(at).filter(|_| goes(at))?) }))
            .collect();

        if let Some((plane, holder, cause)) = self.protected_control_plane(locked) {
            let by = if holder == plane { String::new() } else { format!(" by {}", entries[holder].item.key) };
            let reason = format!("held, since the control plane {} is protected{by}: {cause}", entries[plane].item.key);
            for at in (0..entries.len()).filter(|&at| goes(at)) {
                holds[at].get_or_insert_with(|| Hold { holder, reason: reason.clone() });
            }
            return holds;
        }

        // Breadth first, so that the nearest cause is named.
        let is_root: Vec<bool> = (0..entries.len()).map(|at| !goes(at) || failed(at) || holds[at].is_some()).collect();
        let mut queue: VecDeque<_> = (0..entries.len()).filter(|&at| is_root[at]).map(|at| (at, at)).collect();
        while let Some((at, holder)) = queue.pop_front() {
            let needed = graph.later[at].iter().filter(|edge| self.binds(&entries[at], edge.link, edge.cyclic));
            let needed = needed.map(|edge| edge.other).chain(graph.members[at].iter().copied());
            let touching = (graph.takers[at].iter().map(|&taker| (taker, "its deletion would take that along")))
                .chain(graph.namers[at].iter().map(|&writer| (writer, "its writes could name that")));
            for (other, how) in touching.chain(needed.map(|other| (other, ""))) {
                if !is_root[other] && holds[other].is_none() {
                    let how = if how.is_empty() || at != holder { String::new() } else { format!(": {how}") };
                    holds[other] = Some(Hold { holder, reason: format!("{}{how}", self.held_by(holder)) });
                    queue.push_back((other, holder));
                }
            }
        }
        holds
    }

    /// Whether an item that stays holds the later end of its edge.
    fn binds(&self, stayer: &Entry, link: Link, cyclic: bool) -> bool {
        match stayer.item.claim {
            _ if stayer.cause == Some(Cause::Scope) => link == Link::Blocks,
            Claim::Owned => !cyclic,
            // Nothing needs to find a borrowed thing again, and no cycle through it will ever open.
            _ => link != Link::Evidence,
        }
    }

    /// A control plane, the item that protects it (itself, or one that would take it along), and what `protection`
    /// says of that item.
    pub(super) fn protected_control_plane(
        &self,
        protection: impl Fn(usize) -> Option<String>,
    ) -> Option<(usize, usize, String)> {
        let planes =
            self.items().enumerate().filter(|(_, item)| item.traits.control_plane && item.claim == Claim::Owned);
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

    fn held_by(&self, holder: usize) -> String {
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
        format!("held by {}, which {which}", item.key)
    }
}

fn is_liftable(item: &Item) -> bool {
    item.protection.as_ref().is_some_and(|protection| protection.liftable) && !item.traits.control_plane
}
