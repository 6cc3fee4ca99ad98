//! Markdown for a CI job's summary.

use super::view::{KEEP_ADVICE, Row, Section, View};
use crate::text::clean;

/// GitHub cuts a job's summary at 1 MiB.
const MOST_ROWS: usize = 1000;

/// Text that stays text: no markup, link, mention or cell border.
fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for c in clean(text).chars() {
        if r"\`*_[]<>|&~#@:!$".contains(c) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}

pub fn table<const N: usize>(header: [&str; N], rows: impl ExactSizeIterator<Item = [String; N]>) -> String {
    let more = rows.len().saturating_sub(MOST_ROWS);
    let mut out = format!("| {} |\n|{}\n", header.join(" | "), "---|".repeat(N));
    out.extend(rows.take(MOST_ROWS).map(|row| format!("| {} |\n", row.map(|cell| escape(&cell)).join(" | "))));
    if more > 0 { format!("{out}\nAnd {more} more; `-o json` has them all.\n\n") } else { out + "\n" }
}

pub fn list(lines: impl IntoIterator<Item = String>) -> String {
    lines.into_iter().take(MOST_ROWS).map(|line| format!("- {}\n", escape(&line))).collect()
}

/// A list with the blank line that ends it, or nothing.
pub fn paragraph(lines: &[String]) -> String {
    if lines.is_empty() { String::new() } else { list(lines.iter().cloned()) + "\n" }
}

pub(super) fn title(heading: &str, summary: &str) -> String {
    format!("### {}\n\n**{}**\n\n", escape(heading), escape(summary))
}

/// Indented, since no text can end such a block of code as a fence could be ended.
pub(super) fn commands(keep_commands: &[String]) -> String {
    let lines = keep_commands.iter().take(MOST_ROWS).map(|command| format!("    {}\n", clean(command)));
    if keep_commands.is_empty() { String::new() } else { format!("{KEEP_ADVICE}\n\n{}\n", String::from_iter(lines)) }
}

fn cells(row: &Row) -> [String; 6] {
    [row.kind.clone(), row.name.clone(), row.other_id().into(), row.age(), row.contents(), row.explanation()]
}

pub(super) fn render(view: &View) -> String {
    let mut out = title(&view.heading, &view.summary);
    out += &paragraph(
        &[&view.problems[..], &view.obstacles, &view.totals(), &view.caveats, &view.warnings, &view.about].concat(),
    );
    out += &commands(&view.keep_commands);
    for (section, places) in view.sections() {
        let rows = table(["KIND", "NAME", "ID", "AGE", "DATA", "WHY"], places.iter().map(|&at| cells(&view.rows[at])));
        let open = if section == Section::Data { " open" } else { "" };
        let title = section.title(view.is_preview());
        out += &format!("<details{open}><summary>{title} ({})</summary>\n\n{rows}</details>\n\n", places.len());
    }
    out
}
