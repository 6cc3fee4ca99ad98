//! A plan or a result, for people and for programs.

mod advice;
mod compose;
mod context;
mod diagram;
mod dot;
mod html;
mod markdown;
pub mod progress;
pub mod sweep;
pub mod table;
mod timeline;
mod units;
pub mod view;

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use serde::Serialize;

pub use self::advice::{Advice, shell_line};
pub use self::context::Context;
use crate::cli::{Format, PlanFormat};
use crate::item::{Data, Item};
use crate::plan::Action;
use crate::plan::file::{self, Origin, Resource};
use crate::teardown::ledger::{Ledger, Record, Status};
use crate::text;

#[derive(Clone, Copy)]
pub struct Report<'a> {
    pub origin: &'a Origin,
    pub ledger: &'a Ledger,
    pub context: &'a Context,
}

/// What `-o json` prints after `--yes`.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RunResult<'a> {
    version: u32,
    #[serde(flatten)]
    origin: &'a Origin,
    installers: &'a BTreeSet<String>,
    state: &'static str,
    networks: &'a BTreeSet<String>,
    owner: &'a Option<String>,
    still_held: &'a [String],
    outcome: &'static str,
    seconds: f64,
    deleted: usize,
    already_gone: usize,
    /// The kinds that could not be listed, and that `done` does not speak of.
    unchecked: &'a BTreeSet<String>,
    kept_data: Vec<KeptData>,
    warnings: Vec<String>,
    problems: Vec<&'a String>,
    critical_path: Vec<String>,
    resources: Vec<ResourceResult>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ResourceResult {
    #[serde(flatten)]
    resource: Resource,
    status: &'static str,
    /// Its status is `deleted`, but not by this run.
    already_gone: bool,
    reason: Option<String>,
    started_seconds: Option<f64>,
    ended_seconds: Option<f64>,
}

pub fn json(document: &impl Serialize) -> Result<String> {
    // JSON escapes the low control characters, and leaves the high ones that a terminal also obeys.
    let mut escaped = String::new();
    for c in serde_json::to_string_pretty(document)?.chars() {
        if text::is_hidden(c) && c != '\n' { escaped += &format!("\\u{:04x}", u32::from(c)) } else { escaped.push(c) }
    }
    Ok(escaped + "\n")
}

pub fn yaml(document: &impl Serialize) -> Result<String> {
    let yaml = serde_saphyr::to_string(document)?;
    // The library leaves changes of writing direction unescaped. JSON is YAML too.
    if yaml.chars().any(|c| text::is_hidden(c) && c != '\n') { json(document) } else { Ok(yaml) }
}

/// Prints `document`, or for people `table`.
pub fn print(format: Format, document: &impl Serialize, table: String) -> Result<()> {
    text::print(match format {
        Format::Table => table,
        Format::Json => json(document)?,
        Format::Yaml => yaml(document)?,
    })
}

/// Its failure is no bad input: by now things may have been deleted.
fn write_page(path: &Path, page: String) -> Result<()> {
    text::write(path, page).map_err(|error| anyhow::anyhow!("{error}"))
}

/// A resource with users' data that stays.
#[derive(Serialize)]
pub struct KeptData {
    kind: String,
    id: String,
    name: String,
    bytes: Option<u64>,
    served: Option<String>,
}

impl KeptData {
    pub fn of(ledger: &Ledger) -> Vec<Self> {
        let kept = |item: &Item| {
            let Data { bytes, served } = item.data.clone().unwrap_or_default();
            Self { kind: item.key.kind.clone(), id: item.key.id.clone(), name: item.name.clone(), bytes, served }
        };
        ledger.kept_data().map(|record| kept(&record.entry.item)).collect()
    }
}

impl<'a> Report<'a> {
    /// Prints the report, where `document` is its JSON form, and writes its page.
    pub fn publish<D: Serialize>(
        self,
        format: PlanFormat,
        page: Option<&Path>,
        document: impl FnOnce() -> Result<D>,
    ) -> Result<()> {
        text::print(match format {
            PlanFormat::Table => table::render(&self.view()?, table::width()),
            PlanFormat::Json => json(&document()?)?,
            PlanFormat::Yaml => yaml(&document()?)?,
            PlanFormat::Dot => dot::render(&self.view()?),
            PlanFormat::Markdown => markdown::render(&self.view()?),
        })?;
        if !matches!(format, PlanFormat::Table | PlanFormat::Markdown) {
            self.context.advice.iter().for_each(Advice::note);
        }
        self.warnings().iter().for_each(|warning| text::note(format_args!("warning: {warning}")));
        self.ledger.problems.iter().for_each(|problem| text::note(format_args!("error: {problem}")));
        page.map_or(Ok(()), |path| write_page(path, html::render(&self.view()?)))
    }

    /// Shows a preview to someone who is about to be asked, and leaves standard output to a format for programs.
    pub fn show_before_asking(self, format: PlanFormat) -> Result<()> {
        let table = table::render(&self.view()?, table::width());
        if format == PlanFormat::Table {
            text::print(table + "\n")?;
        } else {
            table.lines().for_each(text::note);
        }
        self.warnings().iter().for_each(|warning| text::note(format_args!("warning: {warning}")));
        Ok(())
    }

    pub fn outcome(self) -> &'static str {
        match self.ledger.interruption {
            Some(_) => "interrupted",
            None if self.ledger.is_done() => "done",
            None => "incomplete",
        }
    }

    pub fn result(self) -> RunResult<'a> {
        let seconds = |time: std::time::Duration| time.as_millis() as f64 / 1000.0;
        let resource = |record: &Record| ResourceResult {
            resource: (&record.entry).into(),
            status: self.status(record),
            already_gone: record.was_already_gone(),
            reason: record.obstacle(),
            started_seconds: record.started.map(seconds),
            ended_seconds: record.ended.map(seconds),
        };
        RunResult {
            version: file::VERSION,
            origin: self.origin,
            installers: &self.ledger.installers,
            state: self.ledger.outline.state.word(),
            networks: &self.ledger.outline.networks,
            owner: &self.ledger.owner,
            still_held: &self.context.still_held,
            outcome: self.outcome(),
            deleted: self.ledger.deleted(),
            already_gone: self.ledger.already_gone(),
            unchecked: &self.ledger.unchecked,
            kept_data: KeptData::of(self.ledger),
            warnings: self.warnings(),
            seconds: self.ledger.elapsed.map_or(0.0, seconds),
            problems: self.ledger.problems.iter().chain(&self.ledger.interruption).collect(),
            critical_path: self.ledger.critical_path().iter().map(|it| it.entry.item.key.to_string()).collect(),
            resources: self.ledger.records.values().map(resource).collect(),
        }
    }

    fn warnings(self) -> Vec<String> {
        [&self.context.warnings[..], &self.ledger.warnings].concat()
    }

    fn is_preview(self) -> bool {
        self.ledger.is_preview()
    }

    fn status(self, record: &Record) -> &'static str {
        match (record.entry.action, &record.status) {
            (Action::Delete, Status::Held(_)) if self.is_preview() => "held",
            (Action::Delete, _) if self.is_preview() => "delete",
            (_, _) if self.is_preview() => "keep",
            (Action::Delete, Status::Gone) => "deleted",
            (Action::Delete, _) => "remains",
            (Action::Keep, _) => "kept",
            (Action::Skip, _) => "skipped",
        }
    }
}
