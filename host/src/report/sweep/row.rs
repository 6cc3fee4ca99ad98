//! What `clusters` and `sweep` say of one cluster in one region.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::totals::Totals;
use crate::item::Claim;
use crate::plan::age::Spared;
use crate::report::view::View;
use crate::report::{Advice, KeptData, Report};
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
    #[serde(flatten)]
    pub dates: Dates,
    /// Whether the journal shows an earlier run to have deleted anything of it.
    #[serde(skip)]
    pub is_resumed: bool,
}

/// What a sweep's ledger knows of a cluster, in RFC 3339.
#[derive(Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Dates {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first_seen: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub notified: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub delete_after: Option<String>,
}

impl Summary {
    /// Its name, and among `many` accounts its place.
    pub fn title(&self, many: bool) -> String {
        let place = text::join([&self.account, &self.region].into_iter().flatten(), " ");
        if many { format!("{} ({place})", self.name) } else { self.name.clone() }
    }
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
    /// "KIND/ID" of each resource that this sweep deleted.
    deleted: Vec<String>,
    /// "KIND/ID: reason" for each resource that is left, or in a preview cannot go as things stand.
    pub(super) remaining: Vec<String>,
    /// "KIND/ID" of each resource at the root of that.
    blockers: Vec<String>,
    kept_data: Vec<KeptData>,
    doubtful: Vec<String>,
    unchecked: BTreeSet<String>,
    /// It fails the sweep by staying: its age or state is unknown, or nobody has said what becomes of its data.
    #[serde(skip)]
    stuck: bool,
    /// What a reader should know of it, though it is no trouble. Never shortened.
    #[serde(skip)]
    pub(super) notes: Vec<String>,
    #[serde(skip)]
    is_waiting: bool,
    #[serde(skip)]
    pub(super) totals: Totals,
    #[serde(skip)]
    pub(super) advice: Vec<Advice>,
    /// The report of a cluster that the sweep takes, if a page is to show it.
    #[serde(skip)]
    pub(super) view: Option<View>,
}

impl Row {
    pub fn spared(summary: Summary, why: &Spared, ledger: &Ledger, yes: bool) -> Self {
        let is_waiting = matches!(why, Spared::Waiting(_));
        let row = Self { summary, action: "keep", why: why.to_string(), is_waiting, ..Self::default() };
        let note = match why {
            Spared::UnknownAge => {
                "its age is unknown, so it stays and fails a sweep. --older-than 0s takes it, and --exclude leaves it out"
            }
            Spared::UnknownState => {
                "whether it runs is unknown, so it stays and fails a sweep. --exclude leaves it out"
            }
            _ => return row,
        };
        Self { remaining: remaining(ledger), blockers: blockers(ledger), stuck: yes, notes: vec![note.into()], ..row }
    }

    pub fn taken(mut summary: Summary, report: Report, has_page: bool) -> Self {
        let ledger = report.ledger;
        summary.problems.clone_from(&ledger.problems);
        let view = report.view().inspect_err(|error| summary.problems.push(error.to_string())).ok();
        let is_protected = ledger.is_clear() && ledger.deletions().next().is_none();
        let why = match (is_protected, ledger.kept_data().next()) {
            (true, Some(_)) => "all that is left of it is users' data, or stays with that".into(),
            (true, None) => "all that is left of it is protected".into(),
            (false, _) => why_taken(&summary, ledger),
        };
        let is_deleted = |record: &&Record| record.status == Status::Gone && !record.was_already_gone();
        Self {
            summary,
            action: if is_protected { "keep" } else { "delete" },
            why,
            outcome: (!ledger.is_preview() && !is_protected).then(|| report.outcome()),
            deleted: ledger.deletions().filter(is_deleted).map(|record| record.entry.item.key.to_string()).collect(),
            remaining: remaining(ledger),
            blockers: blockers(ledger),
            kept_data: KeptData::of(ledger),
            doubtful: ledger.kept(Claim::Doubtful).map(|record| record.entry.item.key.to_string()).collect(),
            unchecked: ledger.unchecked.clone(),
            stuck: !ledger.is_preview() && ledger.awaits_choice(),
            notes: view.iter().flat_map(View::for_sweep).collect(),
            is_waiting: false,
            totals: view.as_ref().map(Totals::of).unwrap_or_default(),
            advice: view.iter().flat_map(|view| view.advice.clone()).collect(),
            view: view.filter(|_| has_page),
        }
    }

    pub fn is_fine(&self) -> bool {
        self.summary.problems.is_empty() && !self.stuck && self.outcome.is_none_or(|outcome| outcome == "done")
    }

    /// `delete`, `keep` or `wait`; after a teardown `deleted`, `incomplete` or `interrupted`.
    pub(super) fn status(&self) -> &'static str {
        let action = if self.is_waiting { "wait" } else { self.action };
        self.outcome.map_or(action, |outcome| if outcome == "done" { "deleted" } else { outcome })
    }

    /// Its name, region, size, status, state, owner, networks and reason; among `many` accounts, its account first.
    pub(super) fn cells(&self, many: bool) -> Vec<String> {
        let Summary { name, region, resources, state, owner, networks, .. } = &self.summary;
        let blocked = (!self.blockers.is_empty()).then(|| format!("; blocked by {}", self.blockers.join(", ")));
        let why = self.why.clone() + &blocked.unwrap_or_default();
        let (region, owner) = (region.clone().unwrap_or_default(), owner.clone().unwrap_or("-".into()));
        let (status, networks) = (self.status().into(), text::join(networks, ","));
        let cells = [name.clone(), region, resources.to_string(), status, (*state).into(), owner, networks, why];
        many.then(|| self.summary.account.clone().unwrap_or_default()).into_iter().chain(cells).collect()
    }
}

fn why_taken(summary: &Summary, ledger: &Ledger) -> String {
    let why = match summary.idle_seconds {
        Some(_) => format!("nothing was made in it for {}", text::age(summary.idle_seconds)),
        None if summary.is_resumed => "an earlier run began to delete it".into(),
        None if let Some(seen) = &summary.dates.first_seen => {
            format!("nothing in it has a date, and it was first seen at {seen}")
        }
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
