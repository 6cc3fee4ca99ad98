//! The graph for Graphviz. An arrow runs from what goes first to what waits for it.

use super::view::{Row, Section, View};
use crate::text::printable;

/// Graphviz reads backslashes and HTML entities even inside quotes.
fn escape(text: &str) -> String {
    printable(text).replace('\\', r"\\").replace('"', "\\\"").replace('&', "&amp;")
}

fn label<'a>(lines: impl IntoIterator<Item = &'a String>) -> String {
    let lines: Vec<_> = lines.into_iter().filter(|line| !line.is_empty()).map(|line| escape(line)).collect();
    lines.join("\\n")
}

fn node(at: usize, row: &Row) -> String {
    let age = row.age_seconds.map(|_| format!("{} old", row.age())).unwrap_or_default();
    let lines = [row.kind.clone(), row.name.clone(), row.other_id().into(), age, row.contents()];
    let style = if row.section < Section::KeptData { "solid" } else { "dashed" };
    let shape = if row.data.is_some() { ", shape=cylinder" } else { "" };
    let (label, tooltip) = (label(lines.iter().chain(&row.consequences())), escape(&row.why.join("; ")));
    format!("  n{at} [label=\"{label}\", tooltip=\"{tooltip}\", style={style}{shape}];\n")
}

pub(super) fn render(view: &View) -> String {
    let totals = view.totals();
    let title = label([&view.heading].into_iter().chain(&view.about).chain(&totals).chain(&view.caveats));
    let mut out =
        format!("digraph khost {{\n  label=\"{title}\";\n  labelloc=t;\n  rankdir=LR;\n  node [shape=box];\n");
    out.extend(view.rows.iter().enumerate().map(|(at, row)| node(at, row)));
    for (at, row) in view.rows.iter().enumerate() {
        for wait in &row.waits {
            let style = if wait.line == "solid" { String::new() } else { format!(" [style={}]", wait.line) };
            out += &format!("  n{} -> n{at}{style};\n", wait.on);
        }
    }
    out + "}\n"
}
