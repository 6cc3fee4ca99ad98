//! What a teardown is doing: a live display on a terminal, plain lines elsewhere.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use crate::item::{Item, Key};
use crate::teardown::{Awaited, Event};
use crate::text;

const TEMPLATE: &str = "{spinner} {elapsed:>3} [{bar:24}] {pos}/{len}  {wide_msg}";
/// How many resources one report of the wait names.
const MOST_AWAITED: usize = 5;
const LONGEST_STATUS: usize = 60;

/// A resource with its place, since ids repeat between accounts and regions.
type Spot = (String, Key);
type Life = (Spot, Option<String>, Option<u64>);

pub struct Progress {
    /// Hidden where standard error is no terminal.
    bar: ProgressBar,
    start: Instant,
    planned: RefCell<HashSet<Spot>>,
    /// What was said to be gone, with what tells it from a namesake. A read that lags can make one end twice.
    ended: RefCell<HashSet<Life>>,
    /// By kind.
    under_way: RefCell<BTreeMap<String, HashSet<Spot>>>,
}

/// A ticket may end in the cloud's own status: `DELETING`, or `operation-12#RUNNING`.
fn status_in(ticket: &str) -> Option<&str> {
    let is_word = |text: &&str| !text.is_empty() && text.chars().all(|c| c.is_ascii_alphabetic() || " _-".contains(c));
    ticket.rsplit('#').next().filter(is_word).filter(|status| status.len() <= LONGEST_STATUS)
}

fn spot(place: &str, item: &Item) -> Spot {
    (place.into(), item.key.clone())
}

impl Progress {
    pub fn new() -> Self {
        let style = ProgressStyle::with_template(TEMPLATE).unwrap_or_else(|_| ProgressStyle::default_bar());
        let bar = ProgressBar::new(0).with_style(style.progress_chars("=> "));
        Self {
            bar,
            start: Instant::now(),
            planned: RefCell::default(),
            ended: RefCell::default(),
            under_way: RefCell::default(),
        }
    }

    /// `place` heads each line, unless it is empty.
    pub fn observe(&self, place: &str, event: &Event) {
        match *event {
            Event::Round(items) => {
                self.planned.borrow_mut().extend(items.iter().map(|item| spot(place, item)));
                self.bar.set_length(self.bar.position() + self.planned.borrow().len() as u64);
                self.bar.enable_steady_tick(Duration::from_millis(120));
            }
            Event::Starting(items) => {
                for item in items {
                    self.under_way.borrow_mut().entry(item.key.kind.clone()).or_default().insert(spot(place, item));
                }
                self.show_under_way();
            }
            Event::Gone(item) | Event::AlreadyGone(item) if !self.is_first_end(place, item) => self.count(place, item),
            Event::Gone(item) => self.end(place, item, "deleted", ""),
            Event::AlreadyGone(item) => self.end(place, item, "gone   ", " already"),
            Event::Proved(_) | Event::Released(_) | Event::Carrying(_) | Event::Refused(_) => {}
            Event::Awaiting(awaited) => self.name_waits(place, awaited),
            Event::Failed(item, fault) => self.end(place, item, "failed ", &format!(": {fault}")),
            Event::Checking if self.bar.is_hidden() => self.line(place, "checking by id, and listing again"),
            Event::Checking => self.bar.set_message("checking by id, and listing again"),
        }
    }

    pub fn finish(&self) {
        self.bar.finish_and_clear();
    }

    /// Refusals first, and then the longest waits.
    fn name_waits(&self, place: &str, awaited: &[Awaited]) {
        let mut awaited = Vec::from_iter(awaited);
        awaited.sort_by_key(|it| Reverse((it.refusal.is_some(), it.item.traits.control_plane, it.waited)));
        for Awaited { item, refusal, ticket, waited } in awaited.iter().take(MOST_AWAITED) {
            let status = match refusal {
                Some(reason) => format!("refused, and tried again until --timeout: {reason}"),
                None => ticket.and_then(status_in).unwrap_or("being deleted").into(),
            };
            self.line(place, &format!("waiting for {} for {}: {status}", item.key, text::age(Some(waited.as_secs()))));
        }
        if awaited.len() > MOST_AWAITED {
            self.line(place, &format!("waiting for {} more", awaited.len() - MOST_AWAITED));
        }
    }

    fn is_first_end(&self, place: &str, item: &Item) -> bool {
        self.ended.borrow_mut().insert((spot(place, item), item.incarnation.clone(), item.created))
    }

    fn count(&self, place: &str, item: &Item) {
        self.planned.borrow_mut().remove(&spot(place, item));
        self.under_way.borrow_mut().get_mut(&item.key.kind).map(|ids| ids.remove(&spot(place, item)));
        self.bar.inc(1);
        self.show_under_way();
    }

    fn end(&self, place: &str, item: &Item, verb: &str, detail: &str) {
        self.count(place, item);
        let name = if item.key.id.contains(&item.name) { String::new() } else { format!(" ({})", item.name) };
        self.line(place, &format!("{verb} {}{name}{detail}", item.key));
    }

    fn line(&self, place: &str, line: &str) {
        let gap = if place.is_empty() { "" } else { "  " };
        self.bar
            .suspend(|| text::note(format_args!("{:6.1} s  {place}{gap}{line}", self.start.elapsed().as_secs_f64())));
    }

    fn show_under_way(&self) {
        if !self.bar.is_hidden() {
            let under_way = self.under_way.borrow();
            let kinds =
                under_way.iter().filter(|(_, ids)| !ids.is_empty()).map(|(kind, ids)| text::count(ids.len(), kind));
            self.bar.set_message(Vec::from_iter(kinds).join(", "));
        }
    }
}
