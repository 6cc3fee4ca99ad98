//! A cluster's age, and what a sweep makes of it.

use std::collections::HashSet;
use std::time::Duration;

use jiff::{Timestamp, civil};

use super::graph::Link;
use super::{Action, History, Plan};
use crate::item::{Claim, Field, Item};
use crate::words;

/// Google's label keys cannot hold a slash.
const KEEP_UNTIL_TAGS: [&str; 3] = ["keep-until", "khost-keep-until", "khost/keep-until"];

/// Why a sweep leaves a cluster alone. The least is the best reason.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
pub enum Spared {
    /// `--state` or `--tag` is not after it.
    #[error("{0}")]
    Unchosen(String),
    #[error("{0}")]
    InUse(String),
    #[error("it could not be listed whole")]
    Unlisted,
    #[error("whether it runs is unknown")]
    UnknownState,
    #[error("its age is unknown")]
    UnknownAge,
    /// Its owner's time to object has not run out.
    #[error("{0}")]
    Waiting(String),
}

/// How long a cluster must have been idle for a sweep to take it.
#[derive(Clone, Copy)]
pub struct AgeLimit {
    pub older_than: Duration,
    /// When the sweep began.
    pub now: Timestamp,
}

impl Plan {
    pub fn owned(&self) -> impl Iterator<Item = &Item> {
        self.items().filter(|item| item.speaks_for_cluster())
    }

    /// The seconds since its oldest resource was made.
    pub fn age_seconds(&self, now: Timestamp) -> Option<u64> {
        self.owned().filter_map(|item| item.created).min().map(|created| since(created, now))
    }

    /// The seconds since its newest resource was made, a group's replacements aside.
    pub fn idle_seconds(&self, now: Timestamp) -> Option<u64> {
        // A plugin file cannot vouch for another plugin's resources. A built-in plugin's dates speak for the cluster.
        let dated = || self.lasting().filter(|item| item.created.is_some());
        let witnesses: HashSet<&String> = dated().map(|item| &item.author.sha256).collect();
        let is_known = dated().any(|item| item.author.built_in)
            || self.owned().all(|item| witnesses.contains(&item.author.sha256));
        dated().filter_map(|item| item.created).max().filter(|_| is_known).map(|created| since(created, now))
    }

    /// The owned items whose age says something. A group replaces its members for as long as it lives.
    fn lasting(&self) -> impl Iterator<Item = &Item> {
        let is_replacement = |at: usize, item: &Item| {
            let edges = self.graph.earlier[at].iter().filter(|edge| edge.link == Link::Recreates);
            let mut groups = edges.map(|edge| &self.entries[edge.other].item);
            let vouches = |group: &Item| group.created.is_some() && group.author.sha256 == item.author.sha256;
            !item.traits.control_plane && groups.any(|group| vouches(group))
        };
        let lasts = move |(at, item): &(usize, &Item)| item.speaks_for_cluster() && !is_replacement(*at, item);
        self.items().enumerate().filter(lasts).map(|(_, item)| item)
    }
}

impl AgeLimit {
    /// `unchosen` is what the sweep's selection has against the cluster.
    pub(super) fn apply(&self, plan: &mut Plan, history: &History, unchosen: Option<Spared>) {
        let is_marked = |item: &&Item| item.speaks_for_cluster() || item.claim == Claim::Unsupported;
        let claim_on = |item: &Item| Some(Spared::InUse(format!("{} has {}", item.key, kept_until(item, self.now)?)));
        let claimed = plan.items().filter(is_marked).find_map(claim_on);
        let reasons = [unchosen, claimed.or_else(|| self.youth(plan, history))];
        plan.spared = history.spared.clone().or(reasons.into_iter().flatten().min());
        if history.is_first_listing() {
            return;
        }
        for at in 0..plan.entries.len() {
            if plan.entries[at].action != Action::Delete {
                continue;
            }
            if let Some(reason) = &plan.spared {
                plan.entries[at].skip(format!("the cluster is in use again: {reason}"));
            } else if is_stray(plan, at, history) {
                plan.entries[at].skip("appeared during the sweep, and its age is unknown".into());
            }
        }
    }

    fn youth(&self, plan: &Plan, history: &History) -> Option<Spared> {
        let newest = plan.lasting().filter(|item| !history.knows(item)).filter_map(|item| item.created).max();
        let idle = newest.map(|created| since(created, self.now));
        if idle.is_some_and(|idle| idle < self.older_than.as_secs()) {
            return Some(Spared::InUse(format!("something in it is only {} old", words::age(idle))));
        }
        // What has a date goes first, so the rest of a cluster that got stuck often has none.
        let is_resumed = plan.deletions().all(|item| history.resumed.contains(&item.key));
        let needs_age = history.is_first_listing() && !is_resumed && !self.older_than.is_zero();
        (needs_age && plan.idle_seconds(self.now).is_none()).then_some(Spared::UnknownAge)
    }
}

/// The `keep-until` tag that still holds, in words.
pub(super) fn kept_until(item: &Item, now: Timestamp) -> Option<String> {
    keep_until_tags(item).find_map(|tag| match keep_until(&tag.value) {
        Some(end) if end <= now => None,
        Some(_) => Some(format!("{}={}", tag.name, tag.value)),
        None => Some(format!("{}={}, which is no date", tag.name, tag.value)),
    })
}

pub fn keep_until_tags(item: &Item) -> impl Iterator<Item = &Field> {
    item.tags.iter().filter(|tag| KEEP_UNTIL_TAGS.iter().any(|known| known.eq_ignore_ascii_case(&tag.name)))
}

/// A newcomer with no date could be the first piece of a successor, unless it hangs on what is being deleted.
fn is_stray(plan: &Plan, at: usize, history: &History) -> bool {
    let item = &plan.entries[at].item;
    let edges = plan.graph.later[at].iter().chain(&plan.graph.earlier[at]);
    let mut neighbours = edges.map(|edge| &plan.entries[edge.other].item);
    item.created.is_none()
        && !history.knows(item)
        && !neighbours.any(|other| other.author == item.author && history.knows(other))
}

fn since(created: u64, now: Timestamp) -> u64 {
    now.as_second().unsigned_abs().saturating_sub(created)
}

/// A moment with an offset; or a date, which lasts until it has ended everywhere on earth.
fn keep_until(value: &str) -> Option<Timestamp> {
    let end_of = |day: civil::Date| format!("{}T00:00-12:00", day.tomorrow().ok()?).parse().ok();
    // The last days of the year 9999 end past any timestamp.
    let whole_day = || Some(end_of(value.trim().parse().ok()?).unwrap_or(Timestamp::MAX));
    value.trim().parse().ok().or_else(whole_day)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_date_is_kept_through_its_last_hour_anywhere() {
        let end = |value| keep_until(value).map(|end| end.to_string());
        assert_eq!(end("2030-01-31").unwrap(), "2030-02-01T12:00:00Z");
        assert_eq!(end(" 2030-01-31T10:00:00+02:00").unwrap(), "2030-01-31T08:00:00Z");
        assert_eq!(keep_until("9999-12-31"), Some(Timestamp::MAX));
        assert_eq!([end("forever"), end("01/02/2030"), end("")], [None, None, None]);
    }
}
