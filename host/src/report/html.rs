//! One self-contained page, with nothing to fetch.

use std::collections::BTreeSet;

use jiff::Timestamp;
use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::view::{Row, View};
use super::{Advice, diagram, timeline, units};
use crate::text::printable;

const STYLE: &str = include_str!("page.css");
/// The page's only script, which `POLICY` allows by its SHA-256.
const FILTER: &str = "for (const row of document.querySelectorAll('tbody tr')) row.hidden = \
    !this.value.toLowerCase().split(' ').every(word => row.textContent.toLowerCase().includes(word))";
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; \
    script-src 'unsafe-hashes' 'sha256-BNgz8vtqNQt37b5wKKq19m+uRaL9LXm3ohwvy9h0CZw='";
/// The prefix of anchors on a page of one cluster. A sweep's page has one filter for all.
const ONLY_CLUSTER: &str = "r";
/// Links in one cell. A subnet may wait for thousands of instances.
const MOST_LINKS: usize = 3;

/// Text in which a path or an ARN may break between its parts, and not at a hyphen inside one.
fn breakable(text: &str) -> Markup {
    html! {
        @for (at, word) in text.split(' ').enumerate() {
            @if at > 0 { " " }
            @for (at, part) in word.split_inclusive(['/', '=', ':']).enumerate() {
                @if at > 0 { wbr; }
                @if part.contains('-') { span.w { (part) } } @else { (part) }
            }
        }
    }
}

pub(super) fn list(class: &str, lines: &[String]) -> Markup {
    html! { @if !lines.is_empty() { ul class=(class) { @for line in lines { li { (line) } } } } }
}

pub(super) fn advice(advice: &[Advice]) -> Markup {
    html! { @for it in advice { p { (it.text) } div.scroll { @for command in &it.commands { pre { (command) } } } } }
}

pub(super) fn filter() -> Markup {
    let label = "Filter the tables by kind, name, id, claim or evidence";
    html! { input #filter type="search" placeholder=(label) aria-label=(label) oninput=(FILTER); }
}

pub(super) fn badge(status: &str) -> Markup {
    html! { span class={ "status " (status) } { (status) } }
}

pub(super) fn document(title: &str, heading: &str, body: Markup) -> String {
    let page = html! {
        h1 { (heading) }
        p.about { "Written " (units::moment(Timestamp::now())) " by khost " (env!("CARGO_PKG_VERSION")) "." }
        (body)
    };
    let whole = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                title { "khost: " (printable(title)) }
                style { (PreEscaped(STYLE)) }
            }
            // Escaping leaves changes of writing direction, with which a name could pass for another.
            body { (PreEscaped(printable(&page.into_string()))) }
        }
    };
    whole.into_string() + "\n"
}

pub(super) fn render(view: &View) -> String {
    document(&view.cluster, &view.heading, body(view, ONLY_CLUSTER))
}

/// All but the heading. Each row's anchor is `prefix` and its place.
pub(super) fn body(view: &View, prefix: &str) -> Markup {
    html! {
        (list("about", &view.about))
        p.summary { (view.summary) }
        (list("trouble", &[&view.problems[..], &view.obstacles].concat()))
        (list("totals", &[&view.totals()[..], &view.caveats, &view.warnings].concat()))
        (advice(&view.advice))
        @if !view.rows.is_empty() {
            (timeline::render(view, prefix))
            h2 { "Graph" }
            p {
                @for status in BTreeSet::from_iter(view.rows.iter().map(|row| row.status)) { (badge(status)) " " }
                "Each resource waits for those joined to it on the left. Point at one for its reason."
            }
            div.scroll { (diagram::render(view, prefix)) }
        }
        @if prefix == ONLY_CLUSTER && !view.rows.is_empty() { (filter()) }
        @for (section, places) in view.sections() {
            h2 { (section.title(view.is_preview())) " (" (places.len()) ")" }
            table.resources {
                thead { tr { @for name in ["Status", "Kind", "Name", "Age", "Why", "Waits for"] { th { (name) } } } }
                tbody { @for at in places { tr id={ (prefix) (at) } { (cells(view, prefix, &view.rows[at])) } } }
            }
        }
    }
}

fn cells(view: &View, prefix: &str, row: &Row) -> Markup {
    let earlier: BTreeSet<_> = row.waits.iter().filter(|wait| !wait.cyclic).map(|wait| wait.on).collect();
    html! {
        td { (badge(row.status)) }
        td { (row.kind) }
        td { (row.name) small { (breakable(row.other_id())) } b { (breakable(&row.contents())) } }
        td { (row.age()) }
        td {
            @for why in &row.why { div { (breakable(why)) } }
            @for effect in row.consequences() { b { (breakable(&effect)) } }
        }
        td {
            @for &at in earlier.iter().take(MOST_LINKS) {
                a href={ "#" (prefix) (at) } { (view.rows[at].kind) " " (breakable(&view.rows[at].name)) } br;
            }
            @if earlier.len() > MOST_LINKS { "and " (earlier.len() - MOST_LINKS) " more" }
        }
    }
}
