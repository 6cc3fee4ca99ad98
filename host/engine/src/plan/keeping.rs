//! What stays because something else does, and users' data.

use super::graph::Link;
use super::{Action, Cause, Plan};

impl Plan {
    /// Keeps each resource with users' data that the job would otherwise need gone.
    pub(super) fn keep_data(&mut self) {
        for entry in self.entries.iter_mut().filter(|it| it.action != Action::Keep && it.item.data.is_some()) {
            entry.keep(Cause::Data, "users' data, which goes only with --delete-data".into());
        }
        self.spread_keeping(&[Cause::Data]);
    }

    /// What an item that is kept for one of these `causes` needs stays too, and so does whatever would take it along.
    pub(super) fn spread_keeping(&mut self, causes: &[Cause]) {
        let cause_of = |at: usize| Some((at, self.entries[at].cause.filter(|cause| causes.contains(cause))?));
        let mut kept: Vec<_> = (0..self.entries.len()).filter_map(cause_of).collect();
        while let Some((at, cause)) = kept.pop() {
            let key = self.entries[at].item.key.clone();
            for (other, relation) in self.kept_with(at) {
                if self.entries[other].action == Action::Delete {
                    self.entries[other].keep(cause, format!("{relation} {key}, which is kept"));
                    kept.push((other, cause));
                }
            }
        }
    }

    /// The neighbours that a kept item keeps, each with how it stands to that item.
    fn kept_with(&self, at: usize) -> Vec<(usize, &'static str)> {
        let (entry, graph) = (&self.entries[at], &self.graph);
        let needs = graph.later[at].iter().filter(|edge| entry.binds(edge.link));
        // One that both blocks and re-creates it serves it, as a firewall rule serves the group that it lets in.
        let serves = |other: usize| !entry.is_kept_data() && self.entries[other].item.blocks.contains(&entry.item.key);
        let servers = graph.earlier[at].iter().filter(|edge| edge.link == Link::Recreates && serves(edge.other));
        (needs.filter(|edge| edge.link != Link::TakesAlong).map(|edge| (edge.other, "is needed by")))
            .chain(graph.members[at].iter().map(|&member| (member, "is part of")))
            .chain(graph.takers[at].iter().map(|&taker| (taker, "would take with it")))
            .chain(servers.map(|edge| (edge.other, "serves")))
            .collect()
    }
}
