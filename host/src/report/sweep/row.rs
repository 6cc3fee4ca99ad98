//! What `clusters` and `sweep` say of one cluster in one region.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::item::Claim;
use crate::plan::age::Spared;
use crate::report::view::View;
use crate::report::{KeptData, Report};
use crate::teardown::ledger::{Ledger, Record, Status};
use crate::text;

/// What both commands say.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    pub name: String,
    /// On Google Cloud, the project.
    pub account: Option<String>,
    pub owner: Option<String>,
    pub region: Option<String>,
    pub installers: BTreeSet<String>,
    pub state: &'static str,
    pub networks: BTreeSet<String>,
    /// Since its oldest resource was made.
    pub age_seconds: Option<u64>,
    /// Since its newest was, a group's replacements aside.
    pub idle_seconds: Option<u64>,
    pub resources: usize,
    pub kinds: BTreeMap<String, usize>,
    pub problems: Vec<String>,
}

/// As `sweep -o json` has it.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Row {
    #[serde(flatten)]
    pub(super) summary: Summary,
    /// `delete` or `keep`.
    action: &'static str,
    why: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) outcome: Option<&'static str>,
    /// "KIND/ID: reason" for each resource that is left, or in a preview cannot go as things stand.
    pub(super) remaining: Vec<String>,
    /// "KIND/ID" of each resource at the root of that.
    blockers: Vec<String>,
    kept_data: Vec<KeptData>,
    doubtful: Vec<String>,
    unchecked: BTreeSet<String>,
    /// It fails the sweep by staying: its age is unknown, or nobody has said what becomes of its data.
    #[serde(skip)]
    stuck: bool,
    /// What a reader should know of it, though it is no trouble. Never shortened.
    #[serde(skip)]
    pub(super) notes: Vec<String>,
    /// The report of a cluster that the sweep takes.
    #[serde(skip)]
    pub(super) view: Option<View>,
}

impl Row {
    pub fn spared(summary: Summary, why: &Spared, ledger: &Ledger, yes: bool) -> Self {
        let row = Self { summary, action: "keep", why: why.to_string(), ..Self::default() };
        if *why != Spared::UnknownAge {
            return row;
        }
        let note =
            "its age is unknown, so it stays and fails a sweep. --older-than 0s takes it, and --exclude leaves it out";
        Self { remaining: remaining(ledger), blockers: blockers(ledger), stuck: yes, notes: vec![note.into()], ..row }
    }

    pub fn taken(mut summary: Summary, report: Report) -> Self {
        let ledger = report.ledger;
        summary.problems.clone_from(&ledger.problems);
        let view = report.view().inspect_err(|error| summary.problems.push(error.to_string())).ok();
        let is_protected = ledger.is_clear() && ledger.deletions().next().is_none();
        let why = match (is_protected, ledger.kept_data().next()) {
            (true, Some(_)) => "all that is left of it is users' data, or stays with that".into(),
            (true, None) => "all that is left of it is protected".into(),
            (false, _) => why_taken(&summary, ledger),
        };
        Self {
            summary,
            action: if is_protected { "keep" } else { "delete" },
            why,
            outcome: (!ledger.is_preview() && !is_protected).then(|| report.outcome()),
            remaining: remaining(ledger),
            blockers: blockers(ledger),
            kept_data: KeptData::of(ledger),
            doubtful: ledger.kept(Claim::Doubtful).map(|record| record.entry.item.key.to_string()).collect(),
            unchecked: ledger.unchecked.clone(),
            stuck: !ledger.is_preview() && ledger.awaits_choice(),
            notes: view.iter().flat_map(View::for_sweep).collect(),
            view,
        }
    }

    pub fn is_fine(&self) -> bool {
        self.summary.problems.is_empty() && !self.stuck && self.outcome.is_none_or(|outcome| outcome == "done")
    }

    /// `delete` or `keep`; after a teardown `deleted`, `incomplete` or `interrupted`.
    pub(super) fn status(&self) -> &'static str {
        self.outcome.map_or(self.action, |outcome| if outcome == "done" { "deleted" } else { outcome })
    }

    /// Its name, region, size, status, state, owner, networks and reason.
    pub(super) fn cells(&self) -> [String; 8] {
        let Summary { name, region, resources, state, owner, networks, .. } = &self.summary;
        let blocked = (!self.blockers.is_empty()).then(|| format!("; blocked by {}", self.blockers.join(", ")));
        let why = self.why.clone() + &blocked.unwrap_or_default();
        let (region, owner) = (region.clone().unwrap_or_default(), owner.clone().unwrap_or("-".into()));
        let (status, networks) = (self.status().into(), text::join(networks, ","));
        [name.clone(), region, resources.to_string(), status, (*state).into(), owner, networks, why]
    }
}

fn why_taken(summary: &Summary, ledger: &Ledger) -> String {
    let why = match summary.idle_seconds {
        Some(_) => format!("nothing was made in it for {}", text::age(summary.idle_seconds)),
        None if ledger.has_acted() => "an earlier run began to delete it".into(),
        None => "it matches, and nothing in it has a date".into(),
    };
    match ledger.deletions().filter(|record| ledger.lifts(record)).count() {
        0 => why,
        lifted => format!("{why}; --unprotect lifts the protection of {}", text::count(lifted, "resource")),
    }
}

fn remaining(ledger: &Ledger) -> Vec<String> {
    let line = |record: &Record| Some(format!("{}: {}", record.entry.item.key, record.obstacle()?));
    ledger.records.values().filter(|record| ledger.is_stuck(record)).filter_map(line).collect()
}

/// What is at the root of all that cannot go: the holders, and what the cloud itself refused to delete.
fn blockers(ledger: &Ledger) -> Vec<String> {
    let root = |record: &Record| match &record.status {
        Status::Held(_) => record.holders.clone(),
        Status::Blocked(_) | Status::Failed(_) => vec![record.entry.item.key.clone()],
        _ => Vec::new(),
    };
    BTreeSet::from_iter(ledger.records.values().flat_map(root)).iter().map(ToString::to_string).collect()
}
