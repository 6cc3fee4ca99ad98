//! When each resource was being deleted, as bars over an axis of seconds.

use std::collections::HashMap;
use std::time::Duration;

use super::html::escape;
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
pub(super) fn render(view: &View, prefix: &str) -> String {
    let Some(total) = view.elapsed.map(|total| total.max(Duration::from_millis(1))) else { return String::new() };
    let rows = view.rows.iter().enumerate();
    let mut bars: Vec<_> =
        rows.filter_map(|(at, row)| Some(Bar { at, start: row.started?, end: row.ended.unwrap_or(total) })).collect();
    if bars.is_empty() {
        return String::new();
    }
    bars.sort_by_key(|bar| bar.start);
    let chart = Chart { view, prefix, total };
    let critical = bars.iter().filter(|bar| view.rows[bar.at].critical).map(|&bar| vec![bar]).collect();
    format!(
        "<h2>Critical path</h2><p>The chain of waits that ended last. The axis includes the last check.</p>\n{}\n\
         <h2>Timeline</h2>{}\n",
        chart.draw(critical),
        chart.draw(chart.lanes(&bars)),
    )
}

/// The seconds between the marks of an axis: 1, 2 or 5 times a power of ten.
fn tick(total: f64) -> f64 {
    let least = total / MOST_TICKS;
    let power = 10_f64.powf(least.log10().floor());
    [1.0, 2.0, 5.0].map(|factor| factor * power).into_iter().find(|&tick| tick >= least).unwrap_or(10.0 * power)
}

impl Chart<'_> {
    fn percent(&self, seconds: f64) -> f64 {
        100.0 * seconds / self.total.as_secs_f64()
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

    fn draw(&self, lanes: Vec<Vec<Bar>>) -> String {
        let total = self.total.as_secs_f64();
        let tick = tick(total);
        let decimals = (-tick.log10().floor()).max(0.0) as usize;
        let marks = (0..).map(|number| f64::from(number) * tick).take_while(|&seconds| seconds <= total);
        let mark = |seconds| format!(r#"<b style="left:{:.2}%">{seconds:.decimals$} s</b>"#, self.percent(seconds));
        format!(
            r#"<div class="chart" style="--tick:{:.3}%"><div class="lane axis"><span></span><span>{}</span></div>{}</div>"#,
            self.percent(tick),
            String::from_iter(marks.map(mark)),
            String::from_iter(lanes.iter().map(|lane| self.lane(lane))),
        )
    }

    /// `bars` are not empty, and in the order that they start.
    fn lane(&self, bars: &[Bar]) -> String {
        let first = &self.view.rows[bars[0].at];
        let (label, critical) = match bars.len() {
            1 => (format!("{} {}", first.kind, first.name), if first.critical { " critical" } else { "" }),
            count => (format!("{count} × {}", first.kind), ""),
        };
        let draw = |bar: &Bar| {
            let left = self.percent(bar.start.as_secs_f64());
            let width = self.percent(bar.end.saturating_sub(bar.start).as_secs_f64());
            format!(r#"<i class="{}" style="left:{left:.2}%;width:{width:.2}%"></i>"#, self.view.rows[bar.at].status)
        };
        let end = bars.iter().map(|bar| bar.end).max().unwrap_or_default();
        format!(
            r##"<a class="lane {}{critical}" href="#{}{}"><span>{}</span><span>{}</span><span>{:.1} s</span></a>"##,
            first.status,
            self.prefix,
            bars[0].at,
            escape(&label),
            String::from_iter(bars.iter().map(draw)),
            end.saturating_sub(bars[0].start).as_secs_f64(),
        )
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_axis_has_round_marks() {
        assert_eq!([5.0, 7.0, 45.0, 101.0, 900.0].map(super::tick), [1.0, 2.0, 10.0, 50.0, 200.0]);
    }
}
