//! One self-contained page, with no script and nothing to fetch.

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::view::{Row, View};
use super::{Advice, diagram, timeline, units};
use crate::text::printable;

const STYLE: &str = include_str!("page.css");
/// Links in one cell. A subnet may wait for thousands of instances.
const MOST_LINKS: usize = 3;

pub(super) fn escape(text: &str) -> String {
    html_escape::encode_quoted_attribute(&printable(text)).into_owned()
}

/// Text in which a path or an ARN may break between its parts, and not at a hyphen inside one.
fn breakable(text: &str) -> String {
    let whole =
        |part: &str| if part.contains('-') { format!("<span class=w>{}</span>", escape(part)) } else { escape(part) };
    let word = |word: &str| Vec::from_iter(word.split_inclusive(['/', '=', ':']).map(whole)).join("<wbr>");
    Vec::from_iter(printable(text).split(' ').map(word)).join(" ")
}

pub(super) fn list(class: &str, lines: &[String]) -> String {
    let items: String = lines.iter().map(|line| format!("<li>{}", escape(line))).collect();
    if items.is_empty() { items } else { format!(r#"<ul class="{class}">{items}</ul>"#) }
}

/// A whole page around `body`, which is markup.
pub(super) fn document(title: &str, heading: &str, body: &str) -> String {
    format!(
        r#"<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>khost: {}</title><style>{STYLE}</style></head><body>
<h1>{}</h1><p class="about">Written {} by khost {}.</p>
{body}</body></html>
"#,
        escape(title),
        escape(heading),
        units::moment(Timestamp::now()),
        env!("CARGO_PKG_VERSION"),
    )
}

pub(super) fn render(view: &View) -> String {
    document(&view.cluster, &view.heading, &body(view, "r"))
}

/// All but the heading. Each row's anchor is `prefix` and its place.
pub(super) fn body(view: &View, prefix: &str) -> String {
    let mut out = list("about", &view.about);
    out += &format!(r#"<p class="summary">{}</p>"#, escape(&view.summary));
    out += &list("trouble", &[&view.problems[..], &view.obstacles].concat());
    out += &list("totals", &[&view.totals()[..], &view.caveats, &view.warnings].concat());
    out += &advice(&view.advice);
    if view.rows.is_empty() {
        return out;
    }
    out += &timeline::render(view, prefix);
    let statuses: BTreeSet<_> = view.rows.iter().map(|row| row.status).collect();
    let legend: Vec<_> = statuses.into_iter().map(badge).collect();
    out += &format!(
        "<h2>Graph</h2><p>{} Each resource waits for those joined to it on the left. Point at one for its reason.</p>\n\
         <div class=\"scroll\">{}</div>\n",
        legend.join(" "),
        diagram::render(view, prefix),
    );
    for (section, places) in view.sections() {
        let rows: String = places.iter().map(|&at| row(view, prefix, at)).collect();
        out += &format!(
            "<h2>{} ({})</h2><table class=\"resources\"><thead><tr><th>Status<th>Kind<th>Name<th>Age<th>Why\
             <th>Waits for</thead><tbody>\n{rows}</tbody></table>\n",
            escape(section.title(view.is_preview())),
            places.len(),
        );
    }
    out
}

pub(super) fn advice(advice: &[Advice]) -> String {
    let block = |Advice { text, commands }: &Advice| {
        let commands: Vec<_> = commands.iter().map(|command| escape(command)).collect();
        format!(r#"<p>{text}</p><pre class="scroll">{}</pre>"#, commands.join("\n"))
    };
    advice.iter().map(block).collect()
}

pub(super) fn badge(status: &'static str) -> String {
    format!(r#"<span class="status {status}">{status}</span>"#)
}

fn row(view: &View, prefix: &str, at: usize) -> String {
    let row = &view.rows[at];
    let wrapped = |tag: &str, text: &str| match text {
        "" => String::new(),
        text => format!("<{tag}>{}</{tag}>", breakable(text)),
    };
    let name = escape(&row.name) + &wrapped("small", row.other_id()) + &wrapped("b", &row.contents());
    let reasons = row.why.iter().map(|why| wrapped("div", why));
    let why: String = reasons.chain(row.consequences().iter().map(|effect| wrapped("b", effect))).collect();
    format!(
        "<tr id=\"{prefix}{at}\"><td>{}<td>{}<td>{name}<td>{}<td>{why}<td>{}</tr>\n",
        badge(row.status),
        escape(&row.kind),
        row.age(),
        waits(view, prefix, row),
    )
}

fn waits(view: &View, prefix: &str, row: &Row) -> String {
    let earlier: BTreeSet<_> = row.waits.iter().filter(|wait| !wait.cyclic).map(|wait| wait.on).collect();
    let link = |&at: &usize| {
        let Row { kind, name, .. } = &view.rows[at];
        format!(r##"<a href="#{prefix}{at}">{} {}</a>"##, escape(kind), breakable(name))
    };
    let more = (earlier.len() > MOST_LINKS).then(|| format!("and {} more", earlier.len() - MOST_LINKS));
    let lines: Vec<_> = earlier.iter().take(MOST_LINKS).map(link).chain(more).collect();
    lines.join("<br>")
}
