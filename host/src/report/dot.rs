//! The graph for Graphviz. An arrow runs from what goes first to what waits for it.

use anyhow::Result;

use super::Report;
use crate::plan::Action;
use crate::plan::graph::Link;
use crate::text::clean;

/// Graphviz reads backslashes and HTML entities even inside quotes.
fn escape(text: &str) -> String {
    clean(text).replace('\\', r"\\").replace('"', "\\\"").replace('&', "&amp;")
}

pub(super) fn render(report: Report) -> Result<String> {
    let (records, graph) = report.graph()?;
    let mut out = format!(
        "digraph khost {{\n  label=\"{}\";\n  labelloc=t;\n  rankdir=LR;\n  node [shape=box];\n",
        escape(&report.heading())
    );
    for (at, record) in records.iter().enumerate() {
        let (item, why) = (&record.entry.item, escape(&record.entry.why().join("; ")));
        let style = if record.entry.action == Action::Delete { "solid" } else { "dashed" };
        let (kind, name, id) = (escape(&item.key.kind), escape(&item.name), escape(&item.key.id));
        let id = if id == name { String::new() } else { format!("\\n{id}") };
        out += &format!("  n{at} [label=\"{kind}\\n{name}{id}\", tooltip=\"{why}\", style={style}];\n");
    }
    for (at, edges) in graph.later.iter().enumerate() {
        for edge in edges {
            let style = match edge.link {
                Link::Blocks => "",
                Link::Recreates => " [style=dashed]",
                Link::TakesAlong => " [style=bold]",
                Link::Evidence => " [style=dotted]",
            };
            out += &format!("  n{at} -> n{}{style};\n", edge.other);
        }
    }
    Ok(out + "}\n")
}
