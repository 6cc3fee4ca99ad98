//! Markdown for a CI job's summary.

use super::Advice;
use super::view::{Row, Section, View};
use crate::text::printable;

/// GitHub takes at most 1 MiB as a job's summary. Only plain deletions are left out for that.
const MOST_PLAIN_ROWS: usize = 1000;

/// Text that stays text: no markup, link, mention or cell border.
fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for c in printable(text).chars() {
        if r"\`*_[]<>|&~#@:!$".contains(c) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}

pub fn table<'a>(
    header: impl IntoIterator<Item = &'a str>,
    rows: impl Iterator<Item = impl AsRef<[String]>>,
) -> String {
    let header = Vec::from_iter(header);
    let mut out = format!("| {} |\n|{}\n", header.join(" | "), "---|".repeat(header.len()));
    out.extend(
        rows.map(|row| format!("| {} |\n", crate::text::join(row.as_ref().iter().map(|cell| escape(cell)), " | "))),
    );
    out + "\n"
}

/// A list with the blank line that ends it, or nothing.
pub fn paragraph(lines: &[String]) -> String {
    let list: String = lines.iter().map(|line| format!("- {}\n", escape(line))).collect();
    if list.is_empty() { list } else { list + "\n" }
}

pub(super) fn title(heading: &str, summary: &str) -> String {
    format!("### {}\n\n**{}**\n\n", escape(heading), escape(summary))
}

/// Indented, since no text can end such a block of code as a fence could be ended.
pub(super) fn advice(advice: &[Advice]) -> String {
    let block = |Advice { text, commands }: &Advice| {
        let lines: String = commands.iter().map(|command| format!("    {}\n", printable(command))).collect();
        format!("{text}\n\n{lines}\n")
    };
    advice.iter().map(block).collect()
}

fn cells(row: &Row) -> [String; 6] {
    [row.kind.clone(), row.name.clone(), row.other_id().into(), row.age(), row.contents(), row.explanation()]
}

pub(super) fn render(view: &View) -> String {
    let mut out = title(&view.heading, &view.summary);
    out += &paragraph(
        &[&view.problems[..], &view.obstacles, &view.totals(), &view.caveats, &view.warnings, &view.about].concat(),
    );
    out += &advice(&view.advice);
    for (section, places) in view.sections() {
        let all = || places.iter().map(|&at| &view.rows[at]);
        let mut plain = 0;
        let shown = all().filter(|row| {
            plain += usize::from(row.is_plain());
            !row.is_plain() || plain <= MOST_PLAIN_ROWS
        });
        let mut rows = table(["KIND", "NAME", "ID", "AGE", "DATA", "WHY"], shown.map(cells));
        if plain > MOST_PLAIN_ROWS {
            rows += &format!("And {} more; `-o json` has them all.\n\n", plain - MOST_PLAIN_ROWS);
        }
        let is_open = matches!(section, Section::Data | Section::KeptData) || all().any(|row| !row.effects.is_empty());
        let open = if is_open { " open" } else { "" };
        let title = section.title(view.is_preview());
        out += &format!("<details{open}><summary>{title} ({})</summary>\n\n{rows}</details>\n\n", places.len());
    }
    out
}
