//! The one place that decides what may go: for `run`, a saved plan and `sweep`, at every listing.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::Result;
use jiff::Timestamp;
use tokio::time::Instant;

use super::age::{self, AgeLimit};
use super::graph::Graph;
use super::protect::Rule;
use super::selection::{Running, Selection};
use super::{Action, Cause, Entry, History, Plan, approval};
use crate::item::{Claim, EVERY, Fault, Item, Key};
use crate::listing::{self, Gap, Listing, Outline, State};
use crate::testimony::Testimony;
use crate::{bad_input, words};

/// With any value, this tag or label protects a resource in every run.
pub const KEEP_TAG: &str = "khost-keep";

/// What becomes of users' data.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DataRule {
    /// It stays, and the job is not done until the user has chosen.
    #[default]
    Undecided,
    Keep,
    Delete,
}

/// The user's say.
#[derive(Clone, Default)]
pub struct Policy {
    /// The rules of the command line, each of which must match something.
    pub protect: Vec<Rule>,
    /// Those of the configuration or a saved plan, which need not.
    pub standing: Vec<Rule>,
    /// What witnesses said, now or to a saved plan.
    pub testimony: Arc<Testimony>,
    pub skip_kinds: BTreeSet<String>,
    pub also: BTreeSet<Key>,
    pub unprotect: BTreeSet<String>,
    pub leftovers: bool,
    /// Whether leftovers may be taken from a cluster that runs.
    pub live: bool,
    pub data: DataRule,
    /// The tags that name a cluster's owner, best first.
    pub owner_tags: Vec<String>,
    pub max_deletes: Option<usize>,
    /// The deletions admitted so far. Copies of a policy share it, so a sweep's clusters share one limit.
    pub admitted: Arc<AtomicUsize>,
    /// Under a saved plan: all that it held.
    pub approved: Option<HashMap<Key, Entry>>,
    /// That plan's digest.
    pub digest: Option<String>,
    /// In a sweep: how long the cluster must have been idle.
    pub age: Option<AgeLimit>,
    /// In a sweep: the global resources that stay in another region, each with the reason.
    pub kept_elsewhere: HashMap<Key, String>,
    /// In a sweep's preview: the holders that go with other clusters, each with that cluster's name.
    pub going_elsewhere: HashMap<Key, String>,
    /// In a sweep, or under a plan that one saved: which clusters it is after.
    pub selection: Selection,
    /// In a sweep for clusters that are gone: those beside them that are not.
    pub running: Arc<Running>,
}

impl Policy {
    pub fn plan(&self, listing: Listing, history: &History) -> Result<Plan> {
        let Listing { mut items, mut gaps, installers, mut notes, mut outline } = listing;
        let is_passed_over = |gap: &&Gap| gap.tolerated || gap.is_waived(&self.skip_kinds);
        let unchecked = gaps.iter().filter(is_passed_over).flat_map(|gap| gap.kinds.clone()).collect();
        gaps.retain(|gap| !gap.is_waived(&self.skip_kinds));
        if self.selection.wants_gone() {
            // A sweep spares such a cluster, and fails nothing.
            gaps.extend(self.approved.as_ref().and_then(|_| refusal_of_revived(outline.as_ref()?)));
        } else if self.leftovers && !self.live {
            match &outline {
                Some(outline) => gaps.extend(refusal_of_leftovers(&outline.state)),
                None => notes.push("no plugin of this run can tell whether the cluster still runs".into()),
            }
        }
        // That it has nothing here says nothing of the region where it is.
        let is_here = items.iter().any(|item| item.speaks_for_cluster() && !item.traits.global);
        if let Some(outline) = outline.as_mut().filter(|_| !is_here && gaps.iter().any(Gap::is_wrong_place)) {
            outline.state = outline.state.clone().max(State::Unknown);
        }
        let (tolerated, gaps) = gaps.into_iter().partition(|gap| gap.tolerated);

        // What was kept stays in the plan even if no listing shows it any more, so that nothing takes it along.
        let listed = items.len();
        let keys: HashSet<&Key> = items.iter().map(|item| &item.key).collect();
        let unlisted: Vec<_> = history.kept.values().filter(|entry| !keys.contains(&entry.item.key)).collect();
        items.extend(unlisted.iter().map(|entry| entry.item.clone()));
        let graph = Graph::with_unlisted(&items, listed)?;
        let decided = items[..listed].iter().map(|item| self.decide(item, &graph, history));
        let entries = decided.chain(unlisted.into_iter().cloned()).collect();

        let mut plan = Plan {
            owner: self.owner(&items),
            entries,
            graph,
            gaps,
            tolerated,
            unchecked,
            outline: outline.unwrap_or_default(),
            installers,
            notes,
            spared: None,
            unprotect: self.unprotect.clone(),
            data: if self.leftovers && self.data == DataRule::Undecided { DataRule::Keep } else { self.data },
            going_elsewhere: self.going_elsewhere.keys().cloned().collect(),
            made: Instant::now(),
        };
        self.add_what_is_only_taken_along(&mut plan, history);
        plan.spread_keeping(&[Cause::Rule, Cause::Scope]);
        self.keep_all_of_a_protected_control_plane(&mut plan);
        if self.data != DataRule::Delete {
            plan.keep_data();
        }
        if let Some(approved) = &self.approved {
            approval::confine(&mut plan, approved, history);
        }
        if let Some(limit) = &self.age {
            let unchosen = self.selection.objection(&plan, history, &self.running);
            limit.apply(&mut plan, history, unchosen);
        }
        note_disagreements(&mut plan);
        for entry in &mut plan.entries {
            if let Some(cluster) = self.going_elsewhere.get(&entry.item.key) {
                entry.reason = Some(format!("this sweep deletes it with the cluster {cluster}"));
            }
        }
        for Entry { item, action, reason, .. } in &plan.entries {
            tracing::debug!(item = %item.key, claim = ?item.claim, ?action, ?reason, "decided");
        }
        Ok(plan)
    }

    /// The control plane's, or else the one that most of the cluster's resources name.
    fn owner(&self, items: &[Arc<Item>]) -> Option<String> {
        self.owner_tags.iter().find_map(|name| {
            let mut votes: BTreeMap<&str, (bool, usize)> = BTreeMap::new();
            for item in items.iter().filter(|item| item.speaks_for_cluster()) {
                for tag in item.tags.iter().filter(|tag| tag.name.eq_ignore_ascii_case(name) && !tag.value.is_empty()) {
                    let (is_plane, count) = votes.entry(&tag.value).or_default();
                    (*is_plane, *count) = (*is_plane || item.traits.control_plane, *count + 1);
                }
            }
            votes.into_iter().max_by_key(|(_, votes)| *votes).map(|(owner, _)| words::clean(owner))
        })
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
        match history.kept.get(&item.key) {
            // What proved it may have gone since, with the rest of the cluster.
            Some(earlier)
                if earlier.is_kept_data() && entry.cause == Some(Cause::Claim) && item.claim != Claim::Shared =>
            {
                return earlier.clone();
            }
            _ if entry.action != Action::Delete => {}
            Some(earlier) if earlier.is_kept_data() && item.data.is_none() => return earlier.clone(),
            Some(earlier) if earlier.cause == Some(Cause::Claim) && earlier.item.claim != item.claim => {
                entry.cause = earlier.cause;
                entry.skip(format!("became the cluster's during the run, and was kept before: {}", earlier.why()[0]));
            }
            Some(earlier) => entry.keep(earlier.cause.unwrap_or(Cause::Claim), earlier.why().swap_remove(0)),
            None => {
                if let Some(member) = self.unlisted_protected_member(item, graph) {
                    entry.keep(Cause::Rule, format!("would take with it {member}, which is kept"));
                }
            }
        }
        entry
    }

    /// The rule, witness or tag that protects the item, in words.
    pub fn protection(&self, item: &Item) -> Option<String> {
        if let Some(rule) = self.rules().find(|rule| rule.matches(item)) {
            return Some(format!("protected by {rule}"));
        }
        if let Some(reason) = self.testimony.keeps(item) {
            return Some(reason.into());
        }
        // On someone else's blocker the tag must not turn a stuck cluster into a finished one.
        if !item.speaks_for_cluster() && item.claim != Claim::Unsupported && !self.also.contains(&item.key) {
            return None;
        }
        let is_tagged = item.tags.iter().any(|tag| tag.name.eq_ignore_ascii_case(KEEP_TAG));
        // A sweep spares the whole cluster for this tag.
        let until = || age::kept_until(item, Timestamp::now()).filter(|_| self.age.is_none());
        is_tagged.then(|| KEEP_TAG.into()).or_else(until).map(|tag| format!("protected by the tag {tag}"))
    }

    fn skipped_kind(&self, item: &Item) -> Option<String> {
        self.skip_kinds.contains(&item.key.kind).then(|| format!("--skip-kind {}", item.key.kind))
    }

    /// A member that no listing shows is still known by its key, and a rule may name that.
    fn unlisted_protected_member<'a>(&self, item: &'a Item, graph: &Graph) -> Option<&'a Key> {
        let by_rule = |key: &Key| key.id != EVERY && self.rules().any(|rule| rule.matches_key(key));
        let mut unlisted = item.takes_along.iter().filter(|key| graph.position(key).is_none());
        let by_witness = |key: &Key| self.testimony.keeps_member(key, item).is_some();
        unlisted.find(|key| self.skip_kinds.contains(&key.kind) || by_rule(key) || by_witness(key))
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

    fn keep_all_of_a_protected_control_plane(&self, plan: &mut Plan) {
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
        self.admitted.fetch_add(more, Ordering::Relaxed);
        self.objection().filter(|_| more > 0)
    }

    /// Takes back up to so many deletions, which are about to be counted again.
    pub fn withdraw(&self, most: usize) {
        self.admitted.fetch_sub(most.min(self.admitted.load(Ordering::Relaxed)), Ordering::Relaxed);
    }

    /// If the deletions so far are over the limit.
    pub fn objection(&self) -> Option<String> {
        let deletions = self.admitted.load(Ordering::Relaxed);
        let most = self.max_deletes.filter(|&most| deletions > most)?;
        Some(format!("{deletions} deletions are more than --max-deletes {most}. Review them, and raise the limit"))
    }

    /// Refuses a rule that does nothing, since a typo in it would cost what it was meant to save.
    pub fn check_matches<'a>(&self, items: impl Iterator<Item = &'a Item> + Clone) -> Result<()> {
        self.check_matched(&self.matched(items))
    }

    /// The positions of the command line's rules that match any of these.
    pub fn matched<'a>(&self, items: impl Iterator<Item = &'a Item> + Clone) -> BTreeSet<usize> {
        // A state may well manage nothing of the cluster.
        let matches = |rule: &Rule| rule.state_file().is_some() || items.clone().any(|item| rule.reaches(item));
        (0..self.protect.len()).filter(|&at| matches(&self.protect[at])).collect()
    }

    pub fn check_matched(&self, matched: &BTreeSet<usize>) -> Result<()> {
        match self.protect.iter().enumerate().find(|(at, _)| !matched.contains(at)) {
            Some((_, rule)) => Err(bad_input!(
                "the protection rule `{rule}` matches nothing. Check it against a preview, or remove it"
            )),
            None => Ok(()),
        }
    }

    /// Refuses an `--also` that cannot be obeyed, and gives a warning for each that matches nothing.
    pub fn check_also(&self, plan: &Plan) -> Result<Vec<String>> {
        let mut warnings = Vec::new();
        for key in &self.also {
            let refusal = match plan.graph.position(key).map(|at| plan.entries[at].item.claim) {
                Some(Claim::Foreign | Claim::Doubtful | Claim::Owned) => continue,
                Some(Claim::Shared) => ": it is shared, another cluster's or outside this run, so it stays".into(),
                Some(Claim::Unsupported) => ": khost cannot delete this sort of resource. Delete it yourself".into(),
                None => {
                    let can_be_named = |item: &Item| matches!(item.claim, Claim::Foreign | Claim::Doubtful);
                    let others =
                        Vec::from_iter(plan.items().filter(|it| can_be_named(it)).map(|it| it.key.to_string()));
                    let hint = words::suggest(&key.to_string(), others.iter().map(String::as_str));
                    let mut holders = plan.holds(|_| None).into_iter().flatten().flat_map(|hold| hold.holders);
                    // With no blocker left to name, an earlier run may have deleted it, and must be repeatable.
                    if !holders.any(|at| can_be_named(&plan.entries[at].item)) {
                        warnings.push(format!("--also {key} matches nothing. It is gone already, or mistyped.{hint}"));
                        continue;
                    }
                    format!(
                        " matches nothing: it is not among the blockers and doubtful resources that a preview names.{hint}"
                    )
                }
            };
            return Err(bad_input!("--also {key}{refusal}"));
        }
        Ok(warnings)
    }
}

/// Controllers' resources are in use for as long as their cluster runs.
fn refusal_of_leftovers(state: &State) -> Option<Gap> {
    let cause = match state {
        State::Gone => return None,
        State::Unknown => "whether the cluster still runs could not be read".into(),
        State::Running(sign) => format!("the cluster is still running ({sign})"),
    };
    let advice = "--leftovers would delete balancers, nodes and more that it uses. If you mean that, add --live";
    Some(Gap { kinds: Vec::new(), fault: Fault::Other(format!("{cause}, and {advice}")), tolerated: false })
}

fn refusal_of_revived(outline: &Outline) -> Option<Gap> {
    let now = match &outline.state {
        State::Gone => return None,
        State::Unknown => "whether it runs now could not be read".into(),
        State::Running(sign) => format!("it runs again ({sign})"),
    };
    let fault = Fault::Other(format!("the plan was saved with --state gone, and {now}"));
    Some(Gap { kinds: Vec::new(), fault, tolerated: false })
}

fn note_disagreements(plan: &mut Plan) {
    for (kept, namers) in plan.entries.iter().zip(&plan.graph.namers).filter(|(entry, _)| entry.cause.is_some()) {
        let writers = namers.iter().map(|&writer| &plan.entries[writer].item);
        let claimants = writers.filter(|it| it.claim == Claim::Owned && it.author.sha256 != kept.item.author.sha256);
        plan.notes.extend(claimants.map(|claimant| listing::disagreement(claimant, &kept.item)));
    }
}
