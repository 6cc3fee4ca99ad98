//! A sweep's plan or result: one line for each cluster, and totals.

mod row;
mod standing;
mod totals;

use std::path::Path;

use anyhow::Result;
use jiff::Timestamp;
use maud::html;
use serde_json::json;

pub use self::row::{Dates, Row, Summary};
pub use self::standing::Standing;
use self::totals::Totals;
use super::table::{self, Page};
use super::{Advice, Context, html, json, markdown, units, write_page, yaml};
use crate::cli::SweepFormat;
use crate::text::{self, count};

const HEADER: [&str; 8] = ["CLUSTER", "REGION", "RESOURCES", "ACTION", "STATE", "OWNER", "NETWORKS", "WHY"];
/// The position of STATE.
const FIRST_DETAIL: usize = 4;
/// Lines for one cluster. One blocker can hold hundreds of resources.
const MOST_TROUBLES: usize = 8;

/// A whole sweep.
pub struct SweepView {
    heading: String,
    /// When it began.
    time: Timestamp,
    /// Whether the clusters themselves stay.
    leftovers: bool,
    about: Vec<String>,
    /// Empty unless it was asked for many.
    accounts: Vec<Standing>,
    rows: Vec<Row>,
    totals: Totals,
    /// What concerns no one cluster, such as a region that could not be read.
    problems: Vec<String>,
    advice: Vec<Advice>,
}

impl SweepView {
    pub fn new(
        heading: String,
        time: Timestamp,
        context: &Context,
        rows: Vec<Row>,
        accounts: Vec<Standing>,
        problems: Vec<String>,
    ) -> Self {
        let (mut totals, mut advice) = (Totals::default(), Vec::<Advice>::new());
        for row in &rows {
            *totals.clusters.entry(row.status()).or_default() += 1;
            totals.add(&row.totals);
            for more in &row.advice {
                match advice.iter_mut().find(|known| known.text == more.text) {
                    Some(known) => known.commands.extend(more.commands.clone()),
                    None => advice.push(more.clone()),
                }
            }
        }
        let about = [context.sources(), Standing::omissions(&accounts)].concat();
        Self { heading, time, leftovers: context.leftovers, about, accounts, rows, totals, problems, advice }
    }

    pub fn is_fine(&self) -> bool {
        self.problems.is_empty() && self.rows.iter().all(Row::is_fine)
    }

    fn is_many(&self) -> bool {
        !self.accounts.is_empty()
    }

    fn header(&self) -> impl Iterator<Item = &'static str> {
        self.is_many().then_some("ACCOUNT").into_iter().chain(HEADER)
    }

    fn cells(&self) -> impl Iterator<Item = Vec<String>> {
        self.rows.iter().map(|row| row.cells(self.is_many()))
    }

    pub fn publish(&self, format: SweepFormat, page: Option<&Path>, yes: bool) -> Result<()> {
        let document = || {
            json!({
                "version": 1, "time": format!("{:.0}", self.time), "accounts": self.accounts,
                "clusters": self.rows, "totals": self.totals, "problems": self.problems,
            })
        };
        text::print(match format {
            SweepFormat::Json => json(&document())?,
            SweepFormat::Yaml => yaml(&document())?,
            SweepFormat::Markdown => self.markdown(),
            SweepFormat::Table => {
                self.table(if !yes && self.totals.resources > 0 { "Add --yes to delete." } else { "" })
            }
        })?;
        if matches!(format, SweepFormat::Json | SweepFormat::Yaml) {
            self.advice.iter().for_each(Advice::note);
            Standing::omissions(&self.accounts).iter().for_each(|line| text::note(format_args!("note: {line}")));
        }
        self.problems.iter().for_each(|problem| text::note(format_args!("error: {problem}")));
        page.map_or(Ok(()), |path| write_page(path, self.html()))
    }

    fn trouble(&self) -> Vec<String> {
        let of_row = |row: &Row| {
            let title = row.summary.title(self.is_many());
            let mut lines = [&row.summary.problems[..], &row.remaining].concat();
            let more = lines.split_off(MOST_TROUBLES.min(lines.len())).len();
            lines.extend((more > 0).then(|| format!("and {more} more; -o json lists each")));
            Vec::from_iter(lines.iter().chain(&row.notes).map(|line| format!("{title}: {line}")))
        };
        self.problems.iter().cloned().chain(self.rows.iter().flat_map(of_row)).collect()
    }

    /// Totals by kind, data first.
    fn kinds(&self) -> Vec<String> {
        let Totals { kinds, data_kinds, data_bytes, .. } = &self.totals;
        let phrase = |(kind, number): (&String, &usize)| count(*number, kind);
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
        let leftovers = count(totals.resources, "leftover");
        let waiting = if clusters("wait") > 0 { format!(", {} waiting", clusters("wait")) } else { String::new() };
        if self.rows.is_empty() {
            let reach = if self.problems.is_empty() { "" } else { " in what could be read" };
            return format!("No cluster matches{reach}.");
        }
        if self.rows.iter().all(|row| row.outcome.is_none()) {
            let doomed = count(clusters("delete"), "cluster");
            let work =
                if self.leftovers { format!("{leftovers} of {doomed}") } else { format!("{doomed} with {resources}") };
            let held = if totals.remaining > 0 { format!(" ({} more held)", totals.remaining) } else { String::new() };
            return format!("Total: {work} to delete{held}, {kept} to keep{waiting}. Nothing was changed.");
        }
        let done = count(clusters("deleted"), "cluster");
        let work = if self.leftovers { format!("{leftovers} of {done}") } else { format!("{done} and {resources}") };
        let mut summary = format!("Total: deleted {work}, kept {kept}{waiting}");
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

    fn table(&self, hint: &str) -> String {
        let (mut head, mut foot) = (Page::new(table::width()), Page::new(table::width()));
        head.line(0, &self.heading);
        head.lines(0, &self.about);
        head.gap();
        foot.lines(0, &self.trouble());
        foot.advice(&self.advice);
        foot.lines(0, &self.kinds());
        foot.line(0, &format!("{} {hint}", self.summary()));
        let rows =
            if self.rows.is_empty() { String::new() } else { table::columns(self.header(), self.cells()) + "\n" };
        head.finish() + &rows + &foot.finish()
    }

    fn markdown(&self) -> String {
        let rows = if self.rows.is_empty() { String::new() } else { markdown::table(self.header(), self.cells()) };
        let notes = markdown::paragraph(&[self.trouble(), self.kinds(), self.about.clone()].concat());
        markdown::title(&self.heading, &self.summary()) + &rows + &notes + &markdown::advice(&self.advice)
    }

    fn html(&self) -> String {
        let body = html! {
            (html::list("about", &self.about))
            p.summary { (self.summary()) }
            (html::list("trouble", &self.trouble())) (html::list("totals", &self.kinds())) (html::advice(&self.advice))
            (html::filter())
            h2 { "Clusters" }
            table.clusters {
                thead { tr { @for name in ["Status", "Cluster", "Account", "Region", "Size", "State", "Owner", "Networks", "Why"] { th { (name) } } } }
                tbody { @for row in &self.rows {
                    @let Summary { name, account, region, resources, .. } = &row.summary;
                    tr {
                        td { (html::badge(row.status())) } td { (name) }
                        @for place in [account, region] { td { (place.as_deref().unwrap_or_default()) } }
                        td { (count(*resources, "resource")) }
                        @for cell in &row.cells(false)[FIRST_DETAIL..] { td { (cell) } }
                    }
                } }
            }
            @for (number, view) in self.rows.iter().flat_map(|row| &row.view).enumerate() {
                details { summary { (view.heading) } (html::body(view, &format!("c{number}r"))) }
            }
        };
        html::document("sweep", &self.heading, body)
    }
}
