//! The one place that decides what may go: for `run`, a saved plan and `sweep`, at every listing.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::Result;
use tokio::time::Instant;

use super::age::AgeLimit;
use super::graph::{Graph, Link};
use super::protect::Rule;
use super::{Action, Cause, Entry, History, Plan, approval};
use crate::item::{Claim, EVERY, Item, Key};
use crate::listing::{self, Listing};
use crate::{bad_input, words};

/// With any value, this tag or label protects a resource in every run.
pub const KEEP_TAG: &str = "khost-keep";

/// The user's say.
#[derive(Clone, Default)]
pub struct Policy {
    /// The rules of the command line, each of which must match something.
    pub protect: Vec<Rule>,
    /// Those of the configuration or a saved plan, which need not.
    pub standing: Vec<Rule>,
    pub skip_kinds: BTreeSet<String>,
    pub also: BTreeSet<Key>,
    pub unprotect: BTreeSet<String>,
    pub leftovers: bool,
    pub max_deletes: Option<usize>,
    /// The deletions admitted so far. Copies of a policy share it, so a sweep's clusters share one limit.
    pub admitted: Arc<AtomicUsize>,
    /// Under a saved plan: all that it held.
    pub approved: Option<HashMap<Key, Entry>>,
    /// In a sweep: how long the cluster must have been idle.
    pub age: Option<AgeLimit>,
    /// In a sweep: the global resources that stay in another region, each with the reason.
    pub kept_elsewhere: HashMap<Key, String>,
}

impl Policy {
    pub fn plan(&self, listing: Listing, history: &History) -> Result<Plan> {
        let Listing { mut items, mut gaps, installers, notes } = listing;
        gaps.retain(|gap| !gap.is_waived(&self.skip_kinds));
        let (tolerated, gaps) = gaps.into_iter().partition(|gap| gap.tolerated);

        // What was kept stays in the plan even if no listing shows it any more, so that nothing takes it along.
        let listed = items.len();
        let keys: HashSet<&Key> = items.iter().map(|item| &item.key).collect();
        let unlisted: Vec<_> = history.kept.values().filter(|entry| !keys.contains(&entry.item.key)).collect();
        items.extend(unlisted.iter().map(|entry| entry.item.clone()));
        let graph = Graph::with_unlisted(&items, listed)?;
        let decided = items[..listed].iter().map(|item| self.decide(item, &graph, history));
        let entries = decided.chain(unlisted.into_iter().cloned()).collect();

        let unprotect = self.unprotect.clone();
        let made = Instant::now();
        let mut plan = Plan { entries, graph, gaps, tolerated, installers, notes, spared: None, unprotect, made };
        self.add_what_is_only_taken_along(&mut plan, history);
        self.spread_keeping(&mut plan);
        if let Some(approved) = &self.approved {
            approval::confine(&mut plan, approved, history);
        }
        if let Some(limit) = &self.age {
            limit.apply(&mut plan, history);
        }
        note_disagreements(&mut plan);
        for Entry { item, action, reason, .. } in &plan.entries {
            tracing::debug!(item = %item.key, claim = ?item.claim, ?action, ?reason, "decided");
        }
        Ok(plan)
    }

    pub fn rules(&self) -> impl Iterator<Item = &Rule> {
        self.standing.iter().chain(&self.protect)
    }

    /// What becomes of one item, before its neighbours have their say.
    fn decide(&self, item: &Arc<Item>, graph: &Graph, history: &History) -> Entry {
        let mut entry = Entry::delete(item.clone());
        let named = self.also.contains(&item.key);
        if let Some(reason) = self.protection(item).or_else(|| self.skipped_kind(item)) {
            entry.keep(Cause::Rule, reason);
        } else if let Some(reason) = self.kept_elsewhere.get(&item.key) {
            entry.keep(Cause::Rule, reason.clone());
        } else {
            match item.claim {
                Claim::Owned if self.leftovers && !item.traits.leftover => {
                    entry.keep(Cause::Scope, "no controller made it".into());
                }
                Claim::Owned => {}
                Claim::Foreign | Claim::Doubtful if named => entry.reason = Some("named with --also".into()),
                Claim::Foreign => entry.keep(Cause::Claim, "not the cluster's".into()),
                Claim::Doubtful => entry.keep(Cause::Claim, "doubtful".into()),
                Claim::Unsupported => entry.keep(Cause::Claim, "khost cannot delete this sort of resource".into()),
                Claim::Shared => (entry.action, entry.cause) = (Action::Keep, Some(Cause::Claim)),
            }
        }
        if entry.action == Action::Delete {
            if let Some(earlier) = history.kept.get(&item.key) {
                // A rule's reason still holds. A claim's is no longer in the evidence beside it.
                let preface = if earlier.cause == Some(Cause::Claim) { "kept earlier in this run: " } else { "" };
                let reason = format!("{preface}{}", earlier.why().swap_remove(0));
                entry.keep(earlier.cause.unwrap_or(Cause::Claim), reason);
            } else if let Some(member) = self.unlisted_protected_member(item, graph) {
                entry.keep(Cause::Rule, format!("would take with it {member}, which is kept"));
            }
        }
        entry
    }

    /// The rule or tag that protects the item, in words.
    pub fn protection(&self, item: &Item) -> Option<String> {
        if let Some(rule) = self.rules().find(|rule| rule.matches(item)) {
            return Some(format!("protected by {rule}"));
        }
        // On someone else's blocker the tag must not turn a stuck cluster into a finished one.
        let could_go = matches!(item.claim, Claim::Owned | Claim::Unsupported) || self.also.contains(&item.key);
        let tagged = item.tags.iter().any(|tag| tag.name.eq_ignore_ascii_case(KEEP_TAG));
        (tagged && could_go).then(|| format!("protected by the tag {KEEP_TAG}"))
    }

    fn skipped_kind(&self, item: &Item) -> Option<String> {
        self.skip_kinds.contains(&item.key.kind).then(|| format!("--skip-kind {}", item.key.kind))
    }

    /// A member that no listing shows is still known by its key, and a rule may name that.
    fn unlisted_protected_member<'a>(&self, item: &'a Item, graph: &Graph) -> Option<&'a Key> {
        let by_rule = |key: &Key| key.id != EVERY && self.rules().any(|rule| rule.matches_key(key));
        let mut unlisted = item.members().iter().filter(|key| graph.position(key).is_none());
        unlisted.find(|key| self.skip_kinds.contains(&key.kind) || by_rule(key))
    }

    /// What khost cannot delete by itself still goes with its stack, and so counts.
    fn add_what_is_only_taken_along(&self, plan: &mut Plan, history: &History) {
        let mut going = Vec::from_iter((0..plan.entries.len()).filter(|&at| plan.entries[at].action == Action::Delete));
        while let Some(taker) = going.pop() {
            for &member in &plan.graph.members[taker] {
                let Entry { item, cause, .. } = &plan.entries[member];
                let is_free = *cause == Some(Cause::Claim) && !history.kept.contains_key(&item.key);
                if item.claim == Claim::Unsupported && is_free {
                    let reason = Some(format!("goes with {}", plan.entries[taker].item.key));
                    plan.entries[member] = Entry { reason, ..Entry::delete(item.clone()) };
                    going.push(member);
                }
            }
        }
    }

    /// What a protected item needs stays too, and so does whatever would take it along.
    fn spread_keeping(&self, plan: &mut Plan) {
        let Plan { entries, graph, .. } = plan;
        let spreads = |at: &usize| matches!(entries[*at].cause, Some(Cause::Rule | Cause::Scope));
        let mut kept: Vec<usize> = (0..entries.len()).filter(spreads).collect();
        while let Some(at) = kept.pop() {
            let (item, cause) = (entries[at].item.clone(), entries[at].cause.unwrap_or(Cause::Rule));
            let needs = graph.later[at].iter().filter(|edge| match edge.link {
                Link::Blocks => true,
                // A run for leftovers is meant to remove what the rest of the cluster would make again.
                Link::Recreates => cause == Cause::Rule,
                Link::Evidence => cause == Cause::Rule && item.claim == Claim::Owned,
                Link::TakesAlong => false,
            });
            // One that both blocks and re-creates it serves it, as a firewall rule serves the group that it lets in.
            let bond = |other: &Item| match other.author.recreates_members {
                true => Some("would take with it"),
                false => other.blocks.contains(&item.key).then_some("serves"),
            };
            let makers = graph.earlier[at].iter().filter(|edge| edge.link == Link::Recreates);
            let neighbours: Vec<(usize, &str)> = (needs.map(|edge| (edge.other, "is needed by")))
                .chain(graph.members[at].iter().map(|&member| (member, "is part of")))
                .chain(graph.takers[at].iter().map(|&taker| (taker, "would take with it")))
                .chain(makers.filter_map(|edge| Some((edge.other, bond(&entries[edge.other].item)?))))
                .collect();
            for (other, relation) in neighbours {
                if entries[other].action == Action::Delete {
                    entries[other].keep(cause, format!("{relation} {}, which is kept", item.key));
                    kept.push(other);
                }
            }
        }

        let by_user = |at: usize| self.protection(&plan.entries[at].item);
        if let Some((plane, _, _)) = plan.protected_control_plane(by_user) {
            let reason = format!("the control plane {} is protected", plan.entries[plane].item.key);
            for entry in plan.entries.iter_mut().filter(|entry| entry.action == Action::Delete) {
                entry.keep(Cause::Rule, reason.clone());
            }
        }
    }

    /// Counts `more` deletions toward the limit, and gives the objection if that passes it.
    pub fn admit(&self, more: usize) -> Option<String> {
        let deletions = self.admitted.fetch_add(more, Ordering::Relaxed) + more;
        let most = self.max_deletes.filter(|&most| deletions > most && more > 0)?;
        Some(format!("{deletions} deletions are more than --max-deletes {most}. Review them, and raise the limit"))
    }

    /// Refuses a rule that does nothing, since a typo in it would cost what it was meant to save.
    pub fn check_matches<'a>(&self, items: impl Iterator<Item = &'a Item> + Clone) -> Result<()> {
        let reaches =
            |rule: &Rule, item: &Item| rule.matches(item) || item.members().iter().any(|it| rule.matches_key(it));
        if let Some(rule) = self.protect.iter().find(|rule| !items.clone().any(|item| reaches(rule, item))) {
            return Err(bad_input!(
                "the protection rule `{rule}` matches nothing. Check it against a preview, or remove it"
            ));
        }
        for key in &self.also {
            let refusal = match items.clone().find(|item| item.key == *key).map(|item| item.claim) {
                Some(Claim::Foreign | Claim::Doubtful | Claim::Owned) => continue,
                Some(Claim::Shared) => ": it is shared, another cluster's or outside this run, so it stays".into(),
                Some(Claim::Unsupported) => ": khost cannot delete this sort of resource. Delete it yourself".into(),
                None => {
                    let nameable = items.clone().filter(|item| matches!(item.claim, Claim::Foreign | Claim::Doubtful));
                    let unnamed = nameable.filter(|item| !self.also.contains(&item.key));
                    let others: Vec<_> = unnamed.map(|item| item.key.to_string()).collect();
                    // With no other to name it is no typo: an interrupted run has deleted it, and must be repeatable.
                    if others.is_empty() {
                        continue;
                    }
                    let hint = words::suggest(&key.to_string(), others.iter().map(String::as_str));
                    format!(" is not among the blockers and doubtful resources that a preview names.{hint}")
                }
            };
            return Err(bad_input!("--also {key}{refusal}"));
        }
        Ok(())
    }
}

fn note_disagreements(plan: &mut Plan) {
    for (kept, namers) in plan.entries.iter().zip(&plan.graph.namers).filter(|(entry, _)| entry.cause.is_some()) {
        let writers = namers.iter().map(|&writer| &plan.entries[writer].item);
        let claimants = writers.filter(|it| it.claim == Claim::Owned && it.author.sha256 != kept.item.author.sha256);
        plan.notes.extend(claimants.map(|claimant| listing::disagreement(claimant, &kept.item)));
    }
}
