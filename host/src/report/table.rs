//! Plain text for a terminal.

use anyhow::Result;
use comfy_table::{Table, presets};

use super::{HEADER, Report, cells};
use crate::item::Claim;
use crate::plan::Action;
use crate::teardown::ledger::Record;
use crate::text::clean;

/// One long name or ARN would otherwise push every row's reason off the screen. Other formats cut nothing.
const WIDEST: usize = 52;

pub fn columns<const N: usize>(header: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    let mut table = Table::new();
    table.load_preset(presets::NOTHING).set_header(header).add_rows(rows.map(|row| row.map(|cell| clean(&cell))));
    table.column_iter_mut().for_each(|column| _ = column.set_padding((0, 2)));
    table.trim_fmt() + "\n"
}

pub(super) fn render(report: Report) -> Result<String> {
    let mut out = String::new();
    let mut section = |title: &str, records: Vec<&Record>| {
        if !records.is_empty() {
            out += &format!("{title}\n{}\n", columns(HEADER, records.into_iter().map(row)));
        }
    };
    if report.is_preview() {
        section("To delete:", report.ordered(Action::Delete)?);
        section("To keep:", report.ordered(Action::Keep)?);
    } else {
        section("Kept:", report.ordered(Action::Keep)?);
    }
    let obstacles = report.obstacles();
    if !obstacles.is_empty() {
        out += if report.is_preview() { "Cannot be deleted as things stand:\n" } else { "Left:\n" };
        out.extend(obstacles.iter().map(|line| format!("  {}\n", clean(line))));
        if report
            .ledger
            .records
            .values()
            .any(|it| it.entry.item.claim == Claim::Foreign && it.entry.action == Action::Keep)
        {
            out += "Remove what is not the cluster's, or name it with --also KIND/ID.\n";
        }
        out += "\n";
    }
    Ok(format!("{}\n\n{out}{}\n", report.heading(), report.summary()))
}

fn row(record: &Record) -> [String; 4] {
    let [kind, name, id, why] = cells(record);
    // A blocker stays whole, for --also.
    if record.entry.item.claim == Claim::Foreign {
        return [kind, name, id, why];
    }
    let id = if id.contains(&name) { String::new() } else { shorten(&id) };
    [kind, shorten(&name), id, why]
}

fn shorten(text: &str) -> String {
    let (length, tail) = (text.chars().count(), WIDEST / 4);
    if length <= WIDEST {
        return text.into();
    }
    text.chars().take(WIDEST - tail - 1).chain(['…']).chain(text.chars().skip(length - tail)).collect()
}
