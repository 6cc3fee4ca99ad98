//! A sweep's plan or result: one line for each cluster, and totals.

use std::collections::BTreeMap;

use serde::Serialize;

use super::html::{self, escape};
use super::table::{self, Page};
use super::view::{Section, View};
use super::{Advice, markdown, units};
use crate::text::count;

const HEADER: [&str; 5] = ["CLUSTER", "REGION", "RESOURCES", "ACTION", "WHY"];
/// Lines for one cluster. One blocker can hold hundreds of resources.
const MOST_TROUBLES: usize = 8;

/// One cluster in one region.
pub struct Line {
    pub name: String,
    pub region: String,
    pub resources: usize,
    /// `delete` or `keep`; after a teardown `deleted`, `incomplete` or `interrupted`.
    pub status: &'static str,
    pub why: String,
    /// What could not be listed, and what is in the way.
    pub trouble: Vec<String>,
    /// Never shortened.
    pub notes: Vec<String>,
}

/// Sums over all clusters.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Totals {
    /// By [`Line::status`].
    pub clusters: BTreeMap<&'static str, usize>,
    /// How many are to be deleted, or after a teardown were.
    pub resources: usize,
    pub already_gone: usize,
    pub remaining: usize,
    /// How many stay as users' data.
    pub kept_data: usize,
    /// `resources` by kind, and those of them that store data.
    pub kinds: BTreeMap<String, usize>,
    pub data_kinds: BTreeMap<String, usize>,
    /// The sizes that are known.
    pub data_bytes: u64,
}

/// A whole sweep.
pub struct SweepView {
    pub heading: String,
    pub about: Vec<String>,
    pub lines: Vec<Line>,
    pub totals: Totals,
    /// What concerns no one cluster, such as a region that could not be read.
    pub problems: Vec<String>,
    pub advice: Vec<Advice>,
    pub deleted: bool,
}

impl Totals {
    /// `taken` are the reports of the clusters that the sweep takes.
    pub fn of(lines: &[Line], taken: &[View]) -> Self {
        let mut totals = Self::default();
        lines.iter().for_each(|line| *totals.clusters.entry(line.status).or_default() += 1);
        taken.iter().for_each(|view| totals.add(view));
        totals
    }

    fn add(&mut self, view: &View) {
        for row in &view.rows {
            match row.section {
                Section::Data | Section::Delete => {
                    self.resources += 1;
                    *self.kinds.entry(row.kind.clone()).or_default() += 1;
                    if let Some(data) = &row.data {
                        *self.data_kinds.entry(row.kind.clone()).or_default() += 1;
                        self.data_bytes = self.data_bytes.saturating_add(data.bytes.unwrap_or(0));
                    }
                }
                Section::AlreadyGone => self.already_gone += 1,
                Section::Held => self.remaining += 1,
                Section::KeptData => self.kept_data += 1,
                Section::Keep | Section::Doubtful | Section::Unsupported => {}
            }
        }
    }
}

impl SweepView {
    fn cells(&self) -> impl ExactSizeIterator<Item = [String; 5]> {
        self.lines.iter().map(|Line { name, region, resources, status, why, .. }| {
            [name.clone(), region.clone(), resources.to_string(), (*status).into(), why.clone()]
        })
    }

    fn trouble(&self) -> Vec<String> {
        let of_line = |line: &Line| {
            let more = (line.trouble.len() > MOST_TROUBLES).then(|| line.trouble.len() - MOST_TROUBLES);
            let shown = line.trouble.iter().take(MOST_TROUBLES).cloned();
            let all =
                shown.chain(more.map(|more| format!("and {more} more; -o json lists each"))).chain(line.notes.clone());
            Vec::from_iter(all.map(|it| format!("{}: {it}", line.name)))
        };
        self.problems.iter().cloned().chain(self.lines.iter().flat_map(of_line)).collect()
    }

    /// Totals by kind, data first.
    fn kinds(&self) -> Vec<String> {
        let Totals { kinds, data_kinds, data_bytes, .. } = &self.totals;
        let phrase = |(kind, number): (&String, &usize)| format!("{number} {kind}");
        let data: Vec<_> = data_kinds.iter().map(phrase).collect();
        let rest: Vec<_> = kinds.iter().filter(|(kind, _)| !data_kinds.contains_key(*kind)).map(phrase).collect();
        let mut sentences = Vec::new();
        if !data.is_empty() {
            let size = (*data_bytes > 0).then(|| format!(" (at least {})", units::size(*data_bytes)));
            sentences.push(format!("Data: {}{}.", data.join(", "), size.unwrap_or_default()));
        }
        if !rest.is_empty() {
            sentences.push(format!("{}: {}.", if data.is_empty() { "In all" } else { "Besides" }, rest.join(", ")));
        }
        if self.totals.kept_data > 0 {
            sentences.push(format!("Users' data stays: {}.", count(self.totals.kept_data, "resource")));
        }
        sentences
    }

    fn summary(&self) -> String {
        let totals = &self.totals;
        let clusters = |status| totals.clusters.get(status).copied().unwrap_or(0);
        let (resources, kept) = (count(totals.resources, "resource"), clusters("keep"));
        if self.lines.is_empty() {
            return "No cluster matches.".into();
        }
        if !self.deleted {
            let doomed = count(clusters("delete"), "cluster");
            let held = if totals.remaining > 0 { format!(" ({} more held)", totals.remaining) } else { String::new() };
            return format!("Total: {doomed} with {resources} to delete{held}, {kept} to keep. Nothing was changed.");
        }
        let mut summary =
            format!("Total: deleted {} and {resources}, kept {kept}", count(clusters("deleted"), "cluster"));
        if totals.already_gone > 0 {
            summary += &format!("; {} already gone", count(totals.already_gone, "resource"));
        }
        let unfinished = clusters("incomplete") + clusters("interrupted");
        if unfinished > 0 {
            summary += &format!(
                "; {} unfinished, with {} left",
                count(unfinished, "cluster"),
                totals.remaining + totals.kept_data
            );
        }
        summary + "."
    }

    pub fn table(&self, hint: Option<&str>) -> String {
        let (mut head, mut foot) = (Page::new(table::width()), Page::new(table::width()));
        head.line(0, &self.heading);
        head.lines(0, &self.about);
        head.gap();
        foot.lines(0, &self.trouble());
        foot.advice(&self.advice);
        foot.lines(0, &self.kinds());
        foot.line(0, &format!("{} {}", self.summary(), hint.unwrap_or_default()));
        let rows = if self.lines.is_empty() { String::new() } else { table::columns(HEADER, self.cells()) + "\n" };
        head.finish() + &rows + &foot.finish()
    }

    pub fn markdown(&self) -> String {
        let rows = if self.lines.is_empty() { String::new() } else { markdown::table(HEADER, self.cells()) };
        let notes = markdown::paragraph(&[self.trouble(), self.kinds(), self.about.clone()].concat());
        markdown::title(&self.heading, &self.summary()) + &rows + &notes + &markdown::advice(&self.advice)
    }

    /// `clusters` are the reports of those that the sweep takes.
    pub fn html(&self, clusters: &[View]) -> String {
        let mut body = html::list("about", &self.about);
        body += &format!(r#"<p class="summary">{}</p>"#, escape(&self.summary()));
        body += &(html::list("trouble", &self.trouble())
            + &html::list("totals", &self.kinds())
            + &html::advice(&self.advice));
        body += r#"<h2>Clusters</h2><table class="clusters"><thead><tr><th>Status<th>Cluster<th>Region<th>Size<th>Why</thead>"#;
        for line in &self.lines {
            let cells = [&line.name, &line.region, &count(line.resources, "resource"), &line.why];
            body += &format!("<tr><td>{}<td>{}\n", html::badge(line.status), cells.map(|it| escape(it)).join("<td>"));
        }
        body += "</table>\n";
        for (number, view) in clusters.iter().enumerate() {
            let report = html::body(view, &format!("c{number}r"));
            body += &format!("<details><summary>{}</summary>{report}</details>\n", escape(&view.heading));
        }
        html::document("sweep", &self.heading, &body)
    }
}
