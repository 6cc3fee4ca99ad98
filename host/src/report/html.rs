//! One self-contained page, with no script and nothing to fetch.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::Result;

use super::{Report, diagram};
use crate::plan::graph::Graph;
use crate::teardown::ledger::Record;
use crate::text::clean;

const STYLE: &str = include_str!("page.css");
/// Links in one cell. A subnet may wait for thousands of instances.
const MOST_LINKS: usize = 4;

pub(super) fn escape(text: &str) -> String {
    html_escape::encode_quoted_attribute(&clean(text)).into_owned()
}

pub(super) fn render(report: Report) -> Result<String> {
    let (records, graph) = report.graph()?;
    let path = report.ledger.critical_path();
    let critical: BTreeSet<_> = path.iter().filter_map(|record| graph.position(&record.entry.item.key)).collect();
    let trouble = report.ledger.problems.iter().cloned().chain(report.obstacles());
    let trouble: String = trouble.map(|line| format!("<li>{}</li>", escape(&line))).collect();
    let statuses: BTreeSet<_> = records.iter().map(|record| report.status(record)).collect();
    let legend: String =
        statuses.iter().map(|status| format!(r#"<span class="status {status}">{status}</span> "#)).collect();
    Ok(format!(
        r#"<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>khost: {cluster}</title><style>{STYLE}</style></head><body>
<h1>{heading}</h1><p class="summary">{summary}</p><ul class="trouble">{trouble}</ul>
{timeline}
<h2>Graph</h2><p>{legend} Each resource waits for those joined to it on the left. Point at one for its reason.</p>
<div class="scroll">{diagram}</div>
<h2>Resources</h2>
<table><thead><tr><th>Status<th>Kind<th>Name<th>Why<th>Waits for</thead><tbody>
{rows}</tbody></table></body></html>
"#,
        cluster = escape(&report.origin.cluster),
        heading = escape(&report.heading()),
        summary = escape(&report.summary()),
        timeline = report.ledger.elapsed.map(|total| timeline(report, &records, &critical, total)).unwrap_or_default(),
        diagram = diagram::render(report, &records, &graph, &critical),
        rows = String::from_iter((0..records.len()).map(|at| row(report, &records, &graph, at))),
    ))
}

fn row(report: Report, records: &[&Record], graph: &Graph, at: usize) -> String {
    let (record, status) = (records[at], report.status(records[at]));
    let (kind, name, id) = (&record.entry.item.key.kind, &record.entry.item.name, &record.entry.item.key.id);
    let id = if id == name { String::new() } else { format!("<small>{}</small>", escape(id)) };
    let why = Vec::from_iter(record.entry.why().iter().map(|why| escape(why))).join("<br>");
    let earlier: BTreeSet<_> = graph.earlier[at].iter().filter(|edge| !edge.cyclic).map(|edge| edge.other).collect();
    let links = earlier.iter().take(MOST_LINKS).map(|&other| {
        let item = &records[other].entry.item;
        format!(r##"<a href="#r{other}">{} {}</a>"##, escape(&item.key.kind), escape(&item.name))
    });
    let more = (earlier.len() > MOST_LINKS).then(|| format!("and {} more", earlier.len() - MOST_LINKS));
    format!(
        "<tr id=\"r{at}\"><td><span class=\"status {status}\">{status}</span><td>{}<td>{}{id}<td>{why}<td>{}\n",
        escape(kind),
        escape(name),
        Vec::from_iter(links.chain(more)).join("<br>")
    )
}

fn timeline(report: Report, records: &[&Record], critical: &BTreeSet<usize>, total: Duration) -> String {
    let mut started: Vec<_> = (0..records.len()).filter_map(|at| Some((records[at].started?, at))).collect();
    started.sort();
    let bar = |&(start, at): &(Duration, usize)| {
        let (record, percent) = (records[at], |time: Duration| 100.0 * time.div_duration_f64(total));
        let (item, length) = (&record.entry.item, record.ended.unwrap_or(total).saturating_sub(start));
        format!(
            r##"<a class="lane {}{}" href="#r{at}"><span>{} {}</span><span><i style="left:{:.2}%;width:{:.2}%"></i></span><span>{:.1} s</span></a>"##,
            report.status(record),
            if critical.contains(&at) { " critical" } else { "" },
            escape(&item.key.kind),
            escape(&item.name),
            percent(start),
            percent(length),
            length.as_secs_f64()
        )
    };
    if started.is_empty() {
        return String::new();
    }
    format!(
        r#"<h2>Critical path</h2><p>The chain of waits that ended last. The full width is {:.1} s, the last check included.</p>
<div class="scroll">{}</div><h2>Timeline</h2><div class="scroll timeline">{}</div>"#,
        total.as_secs_f64(),
        String::from_iter(started.iter().filter(|(_, at)| critical.contains(at)).map(bar)),
        String::from_iter(started.iter().map(bar))
    )
}
