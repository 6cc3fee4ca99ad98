//! Markdown for a CI job's summary.

use anyhow::Result;

use super::{HEADER, Report, cells};
use crate::plan::Action;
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

pub(super) fn render(report: Report) -> Result<String> {
    let mut out = format!("### {}\n\n**{}**\n\n", escape(&report.heading()), escape(&report.summary()));
    let trouble = list(report.ledger.problems.iter().cloned().chain(report.obstacles()));
    if !trouble.is_empty() {
        out += &(trouble + "\n");
    }
    let titles = if report.is_preview() { ["To delete", "To keep"] } else { ["Deleted", "Kept"] };
    for (title, action) in titles.into_iter().zip([Action::Delete, Action::Keep]) {
        let mut records = report.ordered(action)?;
        records.retain(|record| report.is_preview() || !record.remains());
        if !records.is_empty() {
            let rows = table(HEADER, records.iter().copied().map(cells));
            out += &format!("<details><summary>{title} ({})</summary>\n\n{rows}</details>\n\n", records.len());
        }
    }
    Ok(out)
}
