//! When each resource was being deleted, as bars over an axis of seconds.

use std::collections::HashMap;
use std::time::Duration;

use maud::{Markup, html};

use super::view::View;

/// More of one kind share a lane, so that a large cluster's timeline fits a screen or two.
const MOST_LANES_A_KIND: usize = 6;
const MOST_TICKS: f64 = 5.0;

/// One resource's deletion.
#[derive(Clone, Copy)]
struct Bar {
    at: usize,
    start: Duration,
    end: Duration,
}

struct Chart<'a> {
    view: &'a View,
    prefix: &'a str,
    total: Duration,
}

/// Nothing for a preview, or a run that started nothing.
pub(super) fn render(view: &View, prefix: &str) -> Markup {
    let Some(total) = view.elapsed.map(|total| total.max(Duration::from_millis(1))) else { return html! {} };
    let rows = view.rows.iter().enumerate();
    let mut bars: Vec<_> =
        rows.filter_map(|(at, row)| Some(Bar { at, start: row.started?, end: row.ended.unwrap_or(total) })).collect();
    if bars.is_empty() {
        return html! {};
    }
    bars.sort_by_key(|bar| bar.start);
    let chart = Chart { view, prefix, total };
    let critical = bars.iter().filter(|bar| view.rows[bar.at].critical).map(|&bar| vec![bar]).collect();
    html! {
        h2 { "Critical path" } p { "The chain of waits that ended last. The axis includes the last check." }
        (chart.draw(critical))
        h2 { "Timeline" } (chart.draw(chart.lanes(&bars)))
    }
}

/// The seconds between the marks of an axis: 1, 2 or 5 times a power of ten.
fn tick(total: f64) -> f64 {
    let least = total / MOST_TICKS;
    let power = 10_f64.powf(least.log10().floor());
    [1.0, 2.0, 5.0].map(|factor| factor * power).into_iter().find(|&tick| tick >= least).unwrap_or(10.0 * power)
}

impl Chart<'_> {
    fn share(&self, seconds: f64) -> String {
        format!("{:.3}%", 100.0 * seconds / self.total.as_secs_f64())
    }

    fn lanes(&self, bars: &[Bar]) -> Vec<Vec<Bar>> {
        let mut by_kind: HashMap<_, Vec<_>> = HashMap::new();
        for &bar in bars {
            by_kind.entry(&self.view.rows[bar.at].kind).or_default().push(bar);
        }
        let mut lanes = Vec::new();
        for bars in by_kind.into_values() {
            if bars.len() > MOST_LANES_A_KIND {
                lanes.push(bars);
            } else {
                lanes.extend(bars.into_iter().map(|bar| vec![bar]));
            }
        }
        lanes.sort_by_key(|lane| (lane[0].start, lane[0].at));
        lanes
    }

    fn draw(&self, lanes: Vec<Vec<Bar>>) -> Markup {
        let total = self.total.as_secs_f64();
        let tick = tick(total);
        let decimals = (-tick.log10().floor()).max(0.0) as usize;
        let marks = (0..).map(|number| f64::from(number) * tick).take_while(|&seconds| seconds <= total);
        html! {
            div.chart style={ "--tick:" (self.share(tick)) } {
                div.lane.axis {
                    span {}
                    span { @for at in marks { b style={ "left:" (self.share(at)) } { (format!("{at:.decimals$} s")) } } }
                }
                @for lane in &lanes { (self.lane(lane)) }
            }
        }
    }

    /// `bars` are not empty, and in the order that they start.
    fn lane(&self, bars: &[Bar]) -> Markup {
        let first = &self.view.rows[bars[0].at];
        let (is_one, end) = (bars.len() == 1, bars.iter().map(|bar| bar.end).max().unwrap_or_default());
        let place = |bar: &Bar| {
            let (start, length) = (bar.start.as_secs_f64(), bar.end.saturating_sub(bar.start).as_secs_f64());
            format!("left:{};width:{}", self.share(start), self.share(length))
        };
        html! {
            a.lane.(first.status).critical[is_one && first.critical] href={ "#" (self.prefix) (bars[0].at) } {
                span { @if is_one { (first.kind) " " (first.name) } @else { (bars.len()) " × " (first.kind) } }
                span { @for bar in bars { i class=(self.view.rows[bar.at].status) style=(place(bar)) {} } }
                span { (format!("{:.1} s", end.saturating_sub(bars[0].start).as_secs_f64())) }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_axis_has_round_marks() {
        assert_eq!([5.0, 7.0, 45.0, 101.0, 900.0].map(super::tick), [1.0, 2.0, 10.0, 50.0, 200.0]);
    }
}
