//! From what was found to what will be done. No I/O.

pub mod file;
pub mod graph;
pub mod protect;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use anyhow::Result;

use self::graph::{Graph, Link};
use self::protect::Rule;
use crate::discovery::{Gap, Listing};
use crate::exit::bad_input;
use crate::item::{Claim, Fault, Field, Item, Key};
use crate::text;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Delete,
    /// Not the cluster's, or protected.
    Keep,
    /// Left alone although the job is not done without it, such as a newcomer under a saved plan.
    Skip,
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub item: Arc<Item>,
    pub action: Action,
    /// What decided the action, where the item's own evidence did not.
    pub reason: Option<String>,
}

impl Entry {
    /// Never empty.
    pub fn why(&self) -> Vec<String> {
        self.reason.iter().cloned().chain(self.item.evidence.iter().map(ToString::to_string)).collect()
    }
}

pub struct Plan {
    pub entries: Vec<Entry>,
    pub graph: Graph,
    /// Sources that failed, and that the user has not waived.
    pub gaps: Vec<Gap>,
}

/// The user's say.
#[derive(Clone, Default)]
pub struct Policy {
    pub protect: Vec<Rule>,
    pub skip_kinds: BTreeSet<String>,
    pub also: BTreeSet<Key>,
    pub max_deletes: Option<usize>,
    /// Under a saved plan: all that it held.
    pub approved: Option<HashMap<Key, Entry>>,
}

impl Policy {
    pub fn plan(&self, Listing { items, mut gaps }: Listing) -> Result<Plan> {
        let waived = |kind: &String| self.skip_kinds.contains(kind);
        gaps.retain(|gap| gap.kinds.is_empty() || !gap.kinds.iter().all(waived));
        let graph = Graph::new(&items)?;
        let mut protected = Vec::new();
        let mut entries = Vec::with_capacity(items.len());
        for (at, item) in items.into_iter().enumerate() {
            let (action, reason) = match self.protection(&item) {
                Some(reason) => {
                    protected.push(at);
                    (Action::Keep, Some(reason))
                }
                None => self.decide(&item),
            };
            entries.push(Entry { item, action, reason });
        }
        // What a protected item holds stays too, and so does a group that would take it along.
        while let Some(at) = protected.pop() {
            let holder = entries[at].item.key.clone();
            let held = graph.later[at].iter().map(|edge| (edge, "is needed by"));
            let groups = graph.earlier[at].iter().filter(|edge| edge.link == Link::Recreates);
            for (edge, relation) in held.chain(groups.map(|edge| (edge, "would take with it"))) {
                let entry = &mut entries[edge.other];
                if entry.action == Action::Delete {
                    (entry.action, entry.reason) = (Action::Keep, Some(format!("{relation} {holder}, which is kept")));
                    protected.push(edge.other);
                }
            }
        }
        Ok(Plan { entries, graph, gaps })
    }

    fn protection(&self, item: &Item) -> Option<String> {
        if let Some(rule) = self.protect.iter().find(|rule| rule.matches(item)) {
            return Some(format!("protected by {rule}"));
        }
        self.skip_kinds.contains(&item.key.kind).then(|| format!("--skip-kind {}", item.key.kind))
    }

    fn decide(&self, item: &Item) -> (Action, Option<String>) {
        let skip = |reason: &str| (Action::Skip, Some(reason.into()));
        let fresh = match item.claim {
            Claim::Owned => (Action::Delete, None),
            Claim::Foreign | Claim::Doubtful if self.also.contains(&item.key) => {
                (Action::Delete, Some("named with --also".into()))
            }
            Claim::Foreign => (Action::Keep, Some("not the cluster's".into())),
            Claim::Shared | Claim::Doubtful | Claim::Unsupported => (Action::Keep, None),
        };
        let Some(approved) = &self.approved else { return fresh };
        match (approved.get(&item.key), fresh.0) {
            (Some(saved), Action::Delete) if saved.action != Action::Delete => {
                (Action::Keep, Some("kept by the saved plan".into()))
            }
            (Some(saved), Action::Delete) if saved.item.incarnation != item.incarnation => {
                skip("re-created since the plan was saved")
            }
            // The selector is what the guard confines writes to, so it is what was approved.
            (Some(saved), Action::Delete)
                if !HashSet::<&Field>::from_iter(&saved.item.selector).is_superset(&item.selector.iter().collect()) =>
            {
                skip("changed since the plan was saved, so deleting it would touch more than was approved")
            }
            (Some(saved), Action::Keep) if saved.action == Action::Delete => {
                skip("became shared, or is no longer the cluster's, since the plan was saved")
            }
            (None, Action::Delete) => skip("new since the plan was saved"),
            _ => fresh,
        }
    }

    /// The objection to deleting this many, if there is one.
    pub fn over_limit(&self, deletions: usize) -> Option<String> {
        let most = self.max_deletes.filter(|&most| deletions > most)?;
        Some(format!("{deletions} deletions are more than --max-deletes {most}. Review them, and raise the limit"))
    }

    /// Refuses a rule that does nothing, since a typo in it would cost what it was meant to save.
    pub fn check_matches<'a>(&self, items: impl Iterator<Item = &'a Item> + Clone) -> Result<()> {
        if let Some(rule) = self.protect.iter().find(|rule| !items.clone().any(|item| rule.matches(item))) {
            return Err(bad_input!(
                "the protection rule `{rule}` matches nothing. Check it against a preview, or remove it"
            ));
        }
        for key in &self.also {
            match items.clone().find(|item| item.key == *key).map(|item| item.claim) {
                Some(Claim::Foreign | Claim::Doubtful | Claim::Owned) => {}
                Some(Claim::Shared | Claim::Unsupported) => {
                    return Err(bad_input!(
                        "--also {key}: it is shared or another cluster's, so khost will not delete it"
                    ));
                }
                None => {
                    let unnamed = items.clone().filter(|it| it.claim == Claim::Foreign && !self.also.contains(&it.key));
                    let blockers: Vec<_> = unnamed.map(|item| item.key.to_string()).collect();
                    // With no other blocker it is no typo: an interrupted run has deleted it, and must be repeatable.
                    if !blockers.is_empty() {
                        let hint = text::suggest(&key.to_string(), blockers.iter().map(String::as_str));
                        return Err(bad_input!("--also {key} is not among the blockers that a preview names.{hint}"));
                    }
                }
            }
        }
        Ok(())
    }
}

impl Plan {
    pub fn items(&self) -> impl Iterator<Item = &Item> + Clone {
        self.entries.iter().map(|entry| entry.item.as_ref())
    }

    pub fn deletions(&self) -> impl Iterator<Item = &Arc<Item>> {
        self.entries.iter().filter(|entry| entry.action == Action::Delete).map(|entry| &entry.item)
    }

    /// For each deletion that cannot start, the item at the root of that: one that is kept or has `failed`.
    pub fn holders(&self, failed: impl Fn(usize) -> bool) -> Vec<Option<usize>> {
        let stays = |at: usize| self.entries[at].action != Action::Delete || failed(at);
        let mut holders = vec![None; self.entries.len()];
        // Breadth first, so that the nearest cause is named.
        let mut queue: std::collections::VecDeque<_> = (0..holders.len()).filter(|&at| stays(at)).collect();
        while let Some(at) = queue.pop_front() {
            // Nothing needs to find a borrowed thing again, and no cycle through it will ever open.
            let borrowed = self.entries[at].item.claim != Claim::Owned;
            for edge in &self.graph.later[at] {
                let binds = if borrowed { edge.link != Link::Evidence } else { !edge.cyclic };
                if binds && !stays(edge.other) && holders[edge.other].is_none() {
                    holders[edge.other] = holders[at].or(Some(at));
                    queue.push_back(edge.other);
                }
            }
        }
        holders
    }

    /// "held by interface/eni-2, which is not the cluster's".
    pub fn held_by(&self, holder: usize) -> String {
        let Entry { item, action, .. } = &self.entries[holder];
        let which = match (action, item.claim) {
            (Action::Delete, _) => "could not be deleted",
            (_, Claim::Foreign) => "is not the cluster's",
            (_, Claim::Shared) => "is shared",
            (Action::Keep, _) => "is kept",
            (Action::Skip, _) => "was skipped",
        };
        format!("held by {}, which {which}", item.key)
    }

    /// One line for each distinct cause of an incomplete listing.
    pub fn problems(&self) -> Vec<String> {
        let mut causes: Vec<(&Fault, BTreeSet<&str>)> = Vec::new();
        for gap in &self.gaps {
            let kinds = gap.kinds.iter().map(String::as_str);
            match causes.iter_mut().find(|(fault, _)| **fault == gap.fault) {
                Some((_, known)) => known.extend(kinds),
                None => causes.push((&gap.fault, kinds.collect())),
            }
        }
        let describe = |(fault, kinds): (&Fault, BTreeSet<&str>)| {
            let kinds = Vec::from_iter(kinds).join(",");
            let quote = if kinds.contains(' ') { "'" } else { "" };
            let next = match fault {
                Fault::Denied(_) => {
                    format!(". Allow that, or leave these alone with --skip-kind {quote}{kinds}{quote}")
                }
                _ => String::new(),
            };
            format!("cannot list {kinds}: {}{next}", fault.to_string().trim_end_matches('.'))
        };
        causes.into_iter().map(describe).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::item::sample::{item, key};

    fn plan(policy: &Policy, items: &[Arc<Item>]) -> Plan {
        policy.plan(Listing { items: items.to_vec(), gaps: vec![] }).unwrap()
    }

    fn actions(plan: &Plan) -> Vec<Action> {
        plan.entries.iter().map(|entry| entry.action).collect()
    }

    #[test]
    fn protection_spreads_to_what_is_held_and_to_the_group() {
        let items = [
            item("group/1", |it| it.recreates = vec![key("vm/1"), key("vm/2")]),
            item("vm/1", |it| it.blocks = vec![key("subnet/1")]),
            item("vm/2", |_| {}),
            item("subnet/1", |_| {}),
            item("vm/3", |it| it.blocks = vec![key("subnet/1")]),
        ];
        let plan = plan(&Policy { protect: vec!["vm/1".parse().unwrap()], ..Policy::default() }, &items);
        assert_eq!(actions(&plan), [Action::Keep, Action::Keep, Action::Keep, Action::Keep, Action::Delete]);
        assert_eq!(plan.entries[3].why()[0], "is needed by vm/1, which is kept");
    }

    #[test]
    fn a_saved_plan_never_grows() {
        let before = ["a/same", "a/lent", "a/remade", "a/wider"].map(|name| item(name, |_| {}));
        let approved = plan(&Policy::default(), &before).entries.into_iter().map(|it| (it.item.key.clone(), it));
        let now = [
            before[0].clone(),
            item("a/lent", |it| it.claim = Claim::Shared),
            item("a/remade", |it| it.incarnation = Some("2".into())),
            item("a/wider", |it| it.selector.push(Field { name: "id".into(), value: "another".into() })),
            item("a/new", |_| {}),
        ];
        let plan = plan(&Policy { approved: Some(approved.collect()), ..Policy::default() }, &now);
        assert_eq!(actions(&plan), [Action::Delete, Action::Skip, Action::Skip, Action::Skip, Action::Skip]);
    }

    #[test]
    fn a_member_that_is_not_ours_holds_its_group() {
        for claim in [Claim::Shared, Claim::Foreign] {
            let items = [
                item("group/1", |it| it.recreates = vec![key("vm/1")]),
                item("vm/1", |it| (it.claim, it.blocks) = (claim, vec![key("group/1")])),
            ];
            assert_eq!(plan(&Policy::default(), &items).holders(|_| false), [Some(1), None]);
        }
    }

    #[test]
    fn a_stranger_holds_the_whole_chain_until_it_is_named() {
        let items = [
            item("nic/1", |it| (it.claim, it.blocks) = (Claim::Foreign, vec![key("subnet/1")])),
            item("subnet/1", |it| it.blocks = vec![key("net/1")]),
            item("net/1", |_| {}),
        ];
        let held = plan(&Policy::default(), &items);
        assert_eq!(held.holders(|_| false), [None, Some(0), Some(0)]);
        assert_eq!(held.held_by(0), "held by nic/1, which is not the cluster's");
        let named = plan(&Policy { also: [key("nic/1")].into(), ..Policy::default() }, &items);
        assert_eq!(named.holders(|_| false), [None; 3]);
    }
}
