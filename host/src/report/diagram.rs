//! The graph as SVG, in columns by how much must go first.

use std::collections::{BTreeMap, BTreeSet};

use maud::{Markup, html};

use super::view::{Row, View};

/// More of one kind in a column are drawn as one box of small squares, or the edges would be a blur.
const MOST_NAMED: usize = 3;
const WIDTH: usize = 190;
const COLUMN_GAP: usize = 70;
const ROW_GAP: usize = 10;
const NAMED_HEIGHT: usize = 38;
const SQUARE: usize = 11;
const SQUARES_A_ROW: usize = 16;
const LONGEST_LABEL: usize = 28;

struct Shape {
    members: Vec<usize>,
    x: usize,
    y: usize,
    height: usize,
}

pub(super) fn render(view: &View, prefix: &str) -> Markup {
    let shapes = lay_out(&view.rows);
    let mut shape_of = vec![0; view.rows.len()];
    for (number, shape) in shapes.iter().enumerate() {
        shape.members.iter().for_each(|&at| shape_of[at] = number);
    }
    // True where the critical path runs along the edge.
    let mut edges: BTreeMap<(usize, usize), bool> = BTreeMap::new();
    for (at, row) in view.rows.iter().enumerate() {
        for wait in row.waits.iter().filter(|wait| shapes[shape_of[wait.on]].x < shapes[shape_of[at]].x) {
            *edges.entry((shape_of[wait.on], shape_of[at])).or_default() |= wait.critical;
        }
    }
    let width = shapes.iter().map(|shape| shape.x + WIDTH + 2).max().unwrap_or(0);
    let height = shapes.iter().map(|shape| shape.y + shape.height + 2).max().unwrap_or(0);
    html! {
        // It shrinks to fit only while it can be read, and then scrolls.
        svg width=(width) style={ "min-width:" (width * 3 / 4) "px" } viewBox={ "0 0 " (width) " " (height) }
            role="img" aria-label="Dependency graph" {
            @for ((from, to), on_path) in edges { path.edge.critical[on_path] d=(curve(&shapes[from], &shapes[to])) {} }
            @for shape in &shapes { (draw(&view.rows, prefix, shape)) }
        }
    }
}

fn curve(from: &Shape, to: &Shape) -> String {
    let (x1, y1, x2, y2) = (from.x + WIDTH, from.y + from.height / 2, to.x, to.y + to.height / 2);
    format!("M{x1} {y1}C{} {y1} {} {y2} {x2} {y2}", x1 + COLUMN_GAP, x2 - COLUMN_GAP)
}

fn lay_out(rows: &[Row]) -> Vec<Shape> {
    // What nothing waits for, and waits for nothing, comes last in its column.
    let mut groups: BTreeMap<(usize, bool, &str), Vec<usize>> = BTreeMap::new();
    let awaited: BTreeSet<_> = rows.iter().flat_map(|row| &row.waits).map(|wait| wait.on).collect();
    for (at, row) in rows.iter().enumerate() {
        let alone = row.waits.is_empty() && !awaited.contains(&at);
        groups.entry((row.depth, alone, &row.kind)).or_default().push(at);
    }
    let (mut shapes, mut bottoms) = (Vec::new(), BTreeMap::new());
    for ((depth, ..), group) in groups {
        for members in group.chunks(if group.len() > MOST_NAMED { group.len() } else { 1 }) {
            let height =
                if members.len() == 1 { NAMED_HEIGHT } else { 26 + members.len().div_ceil(SQUARES_A_ROW) * SQUARE };
            let y = bottoms.entry(depth).or_insert(2);
            shapes.push(Shape { members: members.to_vec(), x: 2 + depth * (WIDTH + COLUMN_GAP), y: *y, height });
            *y += height + ROW_GAP;
        }
    }
    shapes
}

fn draw(rows: &[Row], prefix: &str, Shape { members, x, y, height }: &Shape) -> Markup {
    let link = |at: usize, drawing: Markup| {
        let row = &rows[at];
        let tip = format!("{}/{}: {}", row.kind, row.id, row.explanation());
        html! { a.(row.status).critical[row.critical] href={ "#" (prefix) (at) } { title { (tip) } (drawing) } }
    };
    let label = |class: &str, down: usize, text: &str| {
        let cut = String::from_iter(text.chars().take(LONGEST_LABEL));
        html! { text class=(class) x=(x + 7) y=(y + down) { (cut) @if cut.len() < text.len() { "…" } } }
    };
    let (frame, first) = (html! { rect x=(x) y=(y) width=(WIDTH) height=(height) rx="5" {} }, &rows[members[0]]);
    if let [only] = members[..] {
        return link(only, html! { (frame) (label("kind", 15, &first.kind)) (label("name", 30, &first.name)) });
    }
    html! {
        g.group { (frame) (label("kind", 15, &format!("{} × {}", members.len(), first.kind))) }
        @for (place, &at) in members.iter().enumerate() {
            @let (x, y) = (x + 7 + place % SQUARES_A_ROW * SQUARE, y + 21 + place / SQUARES_A_ROW * SQUARE);
            (link(at, html! { rect.square x=(x) y=(y) width="9" height="9" {} }))
        }
    }
}
