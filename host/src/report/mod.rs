//! A plan or a result, for people and for programs.

mod diagram;
mod dot;
mod html;
pub mod markdown;
pub mod progress;
pub mod table;

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use serde::Serialize;

use crate::cli::PlanFormat;
use crate::item::Item;
use crate::plan::Action;
use crate::plan::file::{self, Origin, Resource};
use crate::plan::graph::Graph;
use crate::teardown::ledger::{Ledger, Record, Status};
use crate::text;

#[derive(Clone, Copy)]
pub struct Report<'a> {
    pub origin: &'a Origin,
    pub ledger: &'a Ledger,
}

/// What `-o json` prints after `--yes`.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RunResult<'a> {
    version: u32,
    #[serde(flatten)]
    origin: &'a Origin,
    outcome: &'static str,
    seconds: f64,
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

impl<'a> Report<'a> {
    /// Prints the report, where `document` is its JSON form, and writes its page.
    pub fn publish<D: Serialize>(
        self,
        format: PlanFormat,
        page: Option<&Path>,
        document: impl FnOnce() -> Result<D>,
    ) -> Result<()> {
        text::print(match format {
            PlanFormat::Table => table::render(self)?,
            PlanFormat::Json => json(&document()?)?,
            PlanFormat::Yaml => yaml(&document()?)?,
            PlanFormat::Dot => dot::render(self)?,
            PlanFormat::Markdown => markdown::render(self)?,
        })?;
        self.ledger.warnings.iter().for_each(|warning| text::note(format_args!("warning: {warning}")));
        self.ledger.problems.iter().for_each(|problem| text::note(format_args!("error: {problem}")));
        // Not as bad input: by now things may have been deleted.
        let write = |path: &Path| text::write(path, html::render(self)?).map_err(|error| anyhow::anyhow!("{error}"));
        page.map_or(Ok(()), write)
    }

    pub fn heading(self) -> String {
        let Origin { cluster, account, project, region, .. } = self.origin;
        let places = [("account", account), ("project", project), ("region", region)];
        let places = places.iter().filter_map(|(name, value)| Some(format!(", {name} {}", value.as_ref()?)));
        text::clean(&format!("Cluster {cluster}{}", String::from_iter(places)))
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
            reason: record.obstacle(),
            started_seconds: record.started.map(seconds),
            ended_seconds: record.ended.map(seconds),
        };
        RunResult {
            version: file::VERSION,
            origin: self.origin,
            outcome: self.outcome(),
            seconds: self.ledger.elapsed.map_or(0.0, seconds),
            problems: self.ledger.problems.iter().chain(&self.ledger.interruption).collect(),
            critical_path: self.ledger.critical_path().iter().map(|it| it.entry.item.key.to_string()).collect(),
            resources: self.ledger.records.values().map(resource).collect(),
        }
    }

    fn is_preview(self) -> bool {
        self.ledger.elapsed.is_none()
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

    /// Every record, and the graph over their positions.
    fn graph(self) -> Result<(Vec<&'a Record>, Graph)> {
        let items: Vec<Arc<Item>> = self.ledger.records.values().map(|record| record.entry.item.clone()).collect();
        Ok((self.ledger.records.values().collect(), Graph::new(&items)?))
    }

    /// Those with this action, roughly in the order that they go.
    fn ordered(self, action: Action) -> Result<Vec<&'a Record>> {
        let (records, graph) = self.graph()?;
        let mut deepest = std::collections::HashMap::new();
        for (record, depth) in records.iter().zip(graph.depths()) {
            let known = deepest.entry(&record.entry.item.key.kind).or_insert(0);
            *known = depth.max(*known);
        }
        let mut chosen: Vec<_> = records.iter().copied().filter(|record| record.entry.action == action).collect();
        chosen.sort_by_key(|record| {
            let item = &record.entry.item;
            (deepest[&item.key.kind], &item.key.kind, &item.name)
        });
        Ok(chosen)
    }

    /// A sentence for each resource that will stay, or has stayed, against the user's wish.
    fn obstacles(self) -> Vec<String> {
        let relevant = |record: &Record| !self.is_preview() || matches!(record.status, Status::Held(_));
        let sentence = |(key, record): (_, &Record)| {
            let joint = if matches!(record.status, Status::Held(_)) { " is" } else { ":" };
            Some(format!("{key}{joint} {}", record.obstacle().filter(|_| relevant(record))?))
        };
        self.ledger.records.iter().filter_map(sentence).collect()
    }

    /// The closing line.
    fn summary(self) -> String {
        let ledger = self.ledger;
        let count = |test: &dyn Fn(&Record) -> bool| ledger.records.values().filter(|record| test(record)).count();
        let kept = count(&|record| record.entry.action == Action::Keep);
        let Some(elapsed) = ledger.elapsed else {
            let next = match (ledger.problems.is_empty(), ledger.deletions().count()) {
                (false, _) => " This plan cannot be run as it is.",
                (true, 0) => "",
                (true, _) => " Nothing was changed; add --yes to delete.",
            };
            return format!("{} to delete, {kept} to keep.{next}", ledger.deletions().count());
        };
        let mut deleted =
            format!("Deleted {} in {:.1} s", text::count(ledger.deleted(), "resource"), elapsed.as_secs_f64());
        if ledger.already_gone() > 0 {
            deleted += &format!(" ({} already gone)", ledger.already_gone());
        }
        let left = count(&Record::remains);
        match &ledger.interruption {
            Some(reason) => format!("Stopped: {reason}. {deleted}, with {left} left. Run the same command to finish."),
            None if ledger.is_done() && kept == 0 => format!("{deleted}. Verified: nothing is left."),
            None if ledger.is_done() => format!("{deleted}, and kept {kept}. Verified: nothing else is left."),
            None if left == 0 => format!("{deleted}, but could not verify that nothing is left."),
            None => format!("{deleted}, with {left} left."),
        }
    }
}

/// The cells that the table and Markdown share. The id is left out where it is the name.
fn cells(record: &Record) -> [String; 4] {
    let item = &record.entry.item;
    let id = if item.key.id == item.name { String::new() } else { item.key.id.clone() };
    [item.key.kind.clone(), item.name.clone(), id, record.entry.why().join("; ")]
}

const HEADER: [&str; 4] = ["KIND", "NAME", "ID", "WHY"];
