//! What a sweep prints and saves.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use serde::Serialize;
use serde_json::json;

use super::census::{Found, Summary};
use super::surroundings;
use crate::cli::{Sweep, SweepFormat};
use crate::exit::bad_input;
use crate::item::Claim;
use crate::plan::Policy;
use crate::plan::file::PlanFile;
use crate::report::sweep::{Line, SweepView, Totals};
use crate::report::view::View;
use crate::report::{self, Advice, Context, KeptData};
use crate::session::Session;
use crate::teardown::ledger::Ledger;
use crate::text;

/// One cluster in one region, as `-o json` has it.
#[derive(Serialize)]
pub struct Row {
    #[serde(flatten)]
    pub summary: Summary,
    /// `delete` or `keep`.
    pub action: &'static str,
    pub why: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outcome: Option<&'static str>,
    /// "KIND/ID: reason" for each resource that is left, or in a preview cannot go as things stand.
    pub remaining: Vec<String>,
    /// "KIND/ID" of each resource at the root of that.
    pub blockers: Vec<String>,
    #[serde(flatten)]
    pub left: Left,
    /// It fails the sweep by staying: its age is unknown, or nobody has said what becomes of its data.
    #[serde(skip)]
    pub stuck: bool,
    /// What a reader should know of it, though it is no trouble.
    #[serde(skip)]
    pub notes: Vec<String>,
    /// The report of a cluster that the sweep takes.
    #[serde(skip)]
    pub view: Option<View>,
}

/// What a cluster that the sweep takes may leave behind.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Left {
    pub kept_data: Vec<KeptData>,
    /// "KIND/ID" of each.
    doubtful: Vec<String>,
    unchecked: BTreeSet<String>,
}

impl Left {
    pub fn of(ledger: &Ledger) -> Self {
        let doubtful = ledger.kept(Claim::Doubtful).map(|record| record.entry.item.key.to_string());
        Self { kept_data: KeptData::of(ledger), doubtful: doubtful.collect(), unchecked: ledger.unchecked.clone() }
    }
}

impl Row {
    pub fn is_fine(&self) -> bool {
        self.summary.problems.is_empty() && !self.stuck && self.outcome.is_none_or(|outcome| outcome == "done")
    }

    fn line(&self) -> Line {
        let blocked = (!self.blockers.is_empty()).then(|| format!("; blocked by {}", self.blockers.join(", ")));
        Line {
            name: self.summary.name.clone(),
            region: self.summary.region.clone().unwrap_or_default(),
            resources: self.summary.resources,
            status: self.outcome.map_or(self.action, |outcome| if outcome == "done" { "deleted" } else { outcome }),
            why: self.why.clone() + &blocked.unwrap_or_default(),
            trouble: [&self.summary.problems[..], &self.remaining].concat(),
            notes: self.notes.clone(),
        }
    }
}

/// Finds out before anything is deleted whether the files can be written.
pub fn prepare(args: &Sweep) -> Result<()> {
    if let Some(folder) = &args.out {
        let made = fs::create_dir_all(folder).and_then(|()| tempfile::tempfile_in(folder));
        made.map_err(|error| bad_input!("cannot write to the folder {}: {error}. Check the path", folder.display()))?;
    }
    args.report.as_deref().map_or(Ok(()), text::check_writable)
}

/// Warns of other plans in the folder, since a job that runs them all would delete what this sweep spares.
pub fn save_plans<'a>(
    folder: &Path,
    doomed: impl Iterator<Item = &'a Found<'a>>,
    policy: &Policy,
    context: &Context,
) -> Result<()> {
    let saved: BTreeSet<_> = doomed.map(|found| save_plan(folder, found, policy, context)).collect::<Result<_>>()?;
    let files = fs::read_dir(folder)?.flatten().map(|entry| entry.path());
    let is_other = |path: &PathBuf| path.extension().is_some_and(|it| it == "json") && !saved.contains(path);
    for path in BTreeSet::from_iter(files.filter(is_other)) {
        text::note(format_args!("warning: {} is not of this sweep. Remove it if it is an old plan", path.display()));
    }
    Ok(())
}

fn save_plan(folder: &Path, found: &Found, policy: &Policy, context: &Context) -> Result<PathBuf> {
    let origin = found.cluster.origin();
    let region = origin.region.as_ref().map(|region| format!(".{}", region.replace('/', "-"))).unwrap_or_default();
    let stamp = surroundings::stamp(found.cluster.session, context);
    let file = PlanFile::new(&origin, stamp, policy, &found.plan)?;
    let path = folder.join(format!("{}{region}.json", origin.cluster));
    text::write(&path, report::json(&file)?)?;
    Ok(path)
}

/// "Sweep, account 123456789012, region eu-west-1".
pub fn heading(sessions: &[Session], context: &Context) -> String {
    let [account, project, region] = ["account", "project", "region"].map(|name| sessions.first()?.setting(name));
    let region = region.filter(|_| sessions.len() == 1);
    let place = context.place(account.as_deref(), project.as_deref(), region.as_deref());
    if sessions.len() > 1 { format!("Sweep{place}, {} regions", sessions.len()) } else { format!("Sweep{place}") }
}

/// `problems` are those of no one cluster.
pub fn publish(
    args: &Sweep,
    heading: String,
    context: &Context,
    mut rows: Vec<Row>,
    problems: Vec<String>,
) -> Result<()> {
    let views: Vec<_> = rows.iter_mut().filter_map(|row| row.view.take()).collect();
    let lines: Vec<_> = rows.iter().map(Row::line).collect();
    let tagging = views.iter().flat_map(|view| &view.advice).flat_map(|advice| advice.commands.clone());
    let sweep = SweepView {
        heading,
        about: context.sources(),
        totals: Totals::of(&lines, &views),
        lines,
        problems,
        advice: Advice::on_tagging(tagging.collect()).into_iter().chain(context.advice.clone()).collect(),
        deleted: rows.iter().any(|row| row.outcome.is_some()),
    };
    let document = || json!({"version": 1, "clusters": rows, "totals": sweep.totals, "problems": sweep.problems});
    text::print(match args.output {
        SweepFormat::Json => report::json(&document())?,
        SweepFormat::Yaml => report::yaml(&document())?,
        SweepFormat::Markdown => sweep.markdown(),
        SweepFormat::Table => sweep.table((!args.yes && sweep.totals.resources > 0).then_some("Add --yes to delete.")),
    })?;
    if matches!(args.output, SweepFormat::Json | SweepFormat::Yaml) {
        sweep.advice.iter().for_each(Advice::note);
    }
    sweep.problems.iter().for_each(|problem| text::note(format_args!("error: {problem}")));
    // Not as bad input: by now things may have been deleted.
    let write = |path: &Path| text::write(path, sweep.html(&views)).map_err(|error| anyhow!("{error}"));
    args.report.as_deref().map_or(Ok(()), write)
}
