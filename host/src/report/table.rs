//! Plain text. In a pipe each resource has one line; on a terminal, each stands below what takes it along.
//! Neither cuts a name or an id.

use std::collections::HashMap;

use comfy_table::{Table, presets};
use textwrap::core::display_width;
use textwrap::{Options, WordSeparator, WordSplitter};

use super::Advice;
use super::view::{Row, Section, View};
use crate::text::{self, printable};

/// A longer cell pushes the rest of its own line along, and not that of every line.
const WIDEST_COLUMN: usize = 52;
const NARROWEST_TERMINAL: usize = 40;
/// A longer run of like resources is folded.
const LONGEST_RUN: usize = 12;
const SHOWN_OF_A_RUN: usize = 5;
const LONGEST_SHORT_ID: usize = 60;
const DEEPEST_INDENT: usize = 5;

/// The width to fit, if output goes to a terminal or `COLUMNS` is set.
pub fn width() -> Option<usize> {
    let chosen = text::variable("COLUMNS").and_then(|columns| columns.parse().ok());
    let measured = || terminal_size::terminal_size_of(std::io::stdout()).map(|(width, _)| usize::from(width.0));
    chosen.or_else(measured).map(|width| width.max(NARROWEST_TERMINAL))
}

pub fn columns<'a>(
    header: impl IntoIterator<Item = &'a str>,
    rows: impl Iterator<Item = impl AsRef<[String]>>,
) -> String {
    let mut table = Table::new();
    let shown = rows.map(|row| Vec::from_iter(row.as_ref().iter().map(|cell| printable(cell))));
    table.load_preset(presets::NOTHING).set_header(Vec::from_iter(header)).add_rows(shown);
    table.column_iter_mut().for_each(|column| _ = column.set_padding((0, 2)));
    let mut page = Page::new(width());
    table.trim_fmt().lines().for_each(|line| page.line(0, line));
    page.finish()
}

/// Lines of text, wrapped between words if there is a width.
pub struct Page {
    text: String,
    width: Option<usize>,
}

impl Page {
    pub fn new(width: Option<usize>) -> Self {
        Self { text: String::new(), width }
    }

    pub fn line(&mut self, indent: usize, line: &str) {
        let (first, later) = (" ".repeat(indent), " ".repeat(indent + 2));
        let options = Options::new(self.width.unwrap_or(usize::MAX))
            .initial_indent(&first)
            .subsequent_indent(&later)
            .break_words(false)
            .word_separator(WordSeparator::AsciiSpace)
            .word_splitter(WordSplitter::NoHyphenation);
        for part in textwrap::wrap(&printable(line), options) {
            // An id is never cut, so one that is too long gives up its indent.
            let is_too_long = self.width.is_some_and(|width| display_width(&part) > width);
            self.text += if is_too_long { part.trim() } else { part.trim_end() };
            self.text.push('\n');
        }
    }

    pub fn lines(&mut self, indent: usize, lines: &[String]) {
        lines.iter().for_each(|line| self.line(indent, line));
    }

    /// Each on one line, to be pasted.
    pub fn advice(&mut self, advice: &[Advice]) {
        for Advice { text, commands } in advice {
            self.line(0, text);
            self.text.extend(commands.iter().map(|command| format!("  {}\n", printable(command))));
            self.gap();
        }
    }

    pub fn gap(&mut self) {
        self.text.push('\n');
    }

    pub fn finish(self) -> String {
        self.text
    }
}

pub(super) fn render(view: &View, width: Option<usize>) -> String {
    let mut page = Page::new(width);
    page.line(0, &view.heading);
    page.lines(0, &view.about);
    page.gap();
    // A plan opens with what decides whether to approve it. A result is short, and ends with that.
    let overview = [view.totals(), view.caveats.clone()].concat();
    if view.is_preview() && !overview.is_empty() {
        page.lines(0, &overview);
        page.line(0, &view.summary);
        page.gap();
    }
    // A run has named each resource as it went, and what is left is among the obstacles.
    let is_shown = |section: &Section| view.is_preview() || *section >= Section::KeptData;
    for (section, places) in view.sections().into_iter().filter(|(section, _)| is_shown(section)) {
        page.line(0, &format!("{}:", section.title(view.is_preview())));
        if width.is_some() {
            as_tree(&mut page, &view.rows, &places)
        } else {
            in_columns(&mut page, &fold(&view.rows, &places))
        }
        page.gap();
    }
    if !view.obstacles.is_empty() {
        page.line(0, if view.is_preview() { "Cannot be deleted as things stand:" } else { "Left:" });
        page.lines(2, &view.obstacles);
        page.gap();
    }
    page.advice(&view.advice);
    if !view.is_preview() {
        page.lines(0, &overview);
    }
    page.line(0, &view.summary);
    page.finish()
}

/// A row, and how many more like it are left out after it.
struct Shown<'a> {
    at: usize,
    row: &'a Row,
    folded: usize,
}

impl Shown<'_> {
    fn fold_line(&self) -> Option<String> {
        let Self { row, folded, .. } = self;
        (*folded > 0).then(|| format!("... and {folded} more of the kind {}; -o json lists each", row.kind))
    }
}

/// What rows must share to be folded together: the kind, and the reasons but for the ids in them.
/// A row has none if the user would miss something that only it says.
fn likeness(row: &Row) -> Option<(&str, Vec<&str>)> {
    let words =
        row.why.iter().flat_map(|why| why.split(' ')).filter(|word| !word.contains(|c: char| c.is_ascii_digit()));
    match row.section {
        // One that holds something is named again as its holder.
        Section::Doubtful => Some((&row.kind, Vec::new())),
        _ => row.is_plain().then(|| (&*row.kind, words.collect())),
    }
}

fn fold<'a>(rows: &'a [Row], places: &[usize]) -> Vec<Shown<'a>> {
    let mut sizes: HashMap<_, usize> = HashMap::new();
    for likeness in places.iter().filter_map(|&at| likeness(&rows[at])) {
        *sizes.entry(likeness).or_default() += 1;
    }
    let mut met: HashMap<_, usize> = HashMap::new();
    let show = |&at: &usize| {
        let row = &rows[at];
        let Some(likeness) = likeness(row).filter(|likeness| sizes[likeness] > LONGEST_RUN) else {
            return Some(Shown { at, row, folded: 0 });
        };
        let size = sizes[&likeness];
        let place = met.entry(likeness).or_default();
        *place += 1;
        let folded = if *place == SHOWN_OF_A_RUN { size - SHOWN_OF_A_RUN } else { 0 };
        (*place <= SHOWN_OF_A_RUN).then_some(Shown { at, row, folded })
    };
    places.iter().filter_map(show).collect()
}

fn padded(cell: &str, width: usize) -> String {
    format!("{cell}{}", " ".repeat(width.saturating_sub(display_width(cell))))
}

fn in_columns(page: &mut Page, shown: &[Shown]) {
    let cells = |row: &Row| {
        [row.kind.clone(), row.name.clone(), row.other_id().into(), row.age(), row.contents()]
            .map(|cell| printable(&cell))
    };
    let body: Vec<_> = shown.iter().map(|it| cells(it.row)).collect();
    let header = ["KIND", "NAME", "ID", "AGE", "DATA"].map(String::from);
    // A column with nothing in it is left out.
    let widths = (0..header.len()).filter_map(|column| {
        let widest = body.iter().map(|cells| display_width(&cells[column])).max().filter(|&widest| widest > 0)?;
        Some((column, widest.clamp(header[column].len(), WIDEST_COLUMN)))
    });
    let widths: Vec<_> = widths.collect();
    let line = |cells: &[String; 5], why: &str| {
        String::from_iter(widths.iter().map(|&(column, width)| padded(&cells[column], width) + "  ")) + why
    };
    page.line(0, &line(&header, "WHY"));
    for (it, cells) in shown.iter().zip(&body) {
        page.line(0, &line(cells, &it.row.why.join("; ")));
        page.lines(4, &it.row.consequences());
        page.lines(0, it.fold_line().as_slice());
    }
}

/// Kind by kind, with the evidence once if all share it.
fn as_tree(page: &mut Page, rows: &[Row], places: &[usize]) {
    let mut parts: HashMap<Option<usize>, Vec<usize>> = HashMap::new();
    for &at in places {
        // What a fold may not leave out must not stand below a row that it may.
        parts.entry(rows[at].part_of.filter(|_| rows[at].is_plain())).or_default().push(at);
    }
    for kind in parts.remove(&None).unwrap_or_default().chunk_by(|&a, &b| rows[a].kind == rows[b].kind) {
        let first = &rows[kind[0]];
        let is_alike = kind.iter().all(|&at| rows[at].why == first.why);
        let why = if is_alike { first.why.join("; ") } else { String::new() };
        page.line(2, &format!("{}: {why}", text::count(kind.len(), &first.kind)));
        let mut waiting = Vec::from_iter(fold(rows, kind).into_iter().rev().map(|shown| (0, shown)));
        while let Some((depth, shown)) = waiting.pop() {
            let (row, indent) = (shown.row, 4 + 2 * DEEPEST_INDENT.min(depth));
            let evidence = (depth == 0 && !is_alike).then(|| row.why.join("; "));
            page.line(indent, &in_words(row, depth > 0, evidence));
            page.lines(indent + 2, &row.effects);
            page.lines(indent, shown.fold_line().as_slice());
            let below = fold(rows, &parts.remove(&Some(shown.at)).unwrap_or_default());
            waiting.extend(below.into_iter().rev().map(|part| (depth + 1, part)));
        }
    }
}

/// A part says its kind, and leaves its age to the whole. A long id, such as an ARN, comes last.
fn in_words(row: &Row, is_part: bool, evidence: Option<String>) -> String {
    let is_long = row.id.len() > LONGEST_SHORT_ID && row.id != row.name;
    let title = match (is_long, row.id.contains(&row.name)) {
        (true, _) => row.name.clone(),
        (false, true) => row.id.clone(),
        (false, false) => format!("{} ({})", row.id, row.name),
    };
    let age = row.age_seconds.filter(|_| !is_part).map(|_| format!("{} old", row.age()));
    let title = if is_part { format!("{} {title}", row.kind) } else { title };
    let all = [Some(title), Some(row.contents()), age, evidence, is_long.then(|| row.id.clone())];
    text::join(all.into_iter().flatten().filter(|part| !part.is_empty()), "  ")
}
