//! A listing during or after a teardown, weighed against what the teardown knows.
//!
//! Reads lag behind writes. So an item counts as gone once a look-up by id and a listing have both missed it, and
//! is deleted again only once it has been seen for longer than a lag would explain.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

use super::Cloud;
use super::recovery::{self, Memory, Missing};
use crate::item::{Claim, Item, Key, Progress};
use crate::listing::Listing;

/// The pauses before something that was deleted is looked up again. Only then is it believed to be there.
const FURTHER_LOOKS: [Duration; 3] = [Duration::ZERO, Duration::from_millis(400), Duration::from_secs(1)];

/// What the ledger knew when a listing began.
pub struct Before {
    pub memory: Memory,
    pub remembered: Vec<Arc<Item>>,
    pub departed: Vec<Departed>,
}

/// An item that was reported gone.
pub struct Departed {
    pub item: Arc<Item>,
    pub proved: bool,
    /// Whether a lag could explain that a read still shows it: this run deleted it, and not long ago.
    pub may_linger: bool,
}

pub struct Sighting {
    pub began: Instant,
    /// Without what it showed only because it lagged.
    pub listing: Listing,
    pub missing: Vec<(Arc<Item>, Missing)>,
    /// Of those that were reported gone, the ones that are, and the ones that are there after all.
    pub proved: Vec<Key>,
    pub survivors: Vec<Key>,
}

pub async fn check(cloud: &impl Cloud, Before { mut memory, remembered, departed }: Before) -> Sighting {
    let began = Instant::now();
    let unproved = departed.iter().filter(|it| !it.proved).map(|it| it.item.clone()).collect();
    let (answers, mut listing) = tokio::join!(recovery::look_up(cloud, unproved), cloud.list(remembered));
    let mut by_id: HashMap<Key, Progress> = keyed(answers).collect();

    let listed: HashMap<&Key, &Arc<Item>> = listing.items.iter().map(|item| (&item.key, item)).collect();
    let is_listed = |item: &Item| listed.get(&item.key).is_some_and(|now| !item.was_replaced_by(now));
    // What has an identity never comes back, and what no plugin can delete cannot be looked up either.
    let needs_asking = |item: &Item| is_listed(item) && !item.has_identity() && item.claim != Claim::Unsupported;
    let again = departed.iter().filter(|it| it.proved && needs_asking(&it.item)).map(|it| it.item.clone());
    by_id.extend(keyed(recovery::look_up(cloud, again.collect()).await));
    for pause in FURTHER_LOOKS {
        let is_seen = |it: &&Departed| by_id.get(&it.item.key).is_some_and(Progress::is_there);
        let seen: Vec<_> =
            departed.iter().filter(|it| it.may_linger).filter(is_seen).map(|it| it.item.clone()).collect();
        if seen.is_empty() {
            break;
        }
        tokio::time::sleep(pause).await;
        by_id.extend(keyed(recovery::look_up(cloud, seen).await));
    }

    let (mut proved, mut survivors, mut unlisted) = (Vec::new(), Vec::new(), Vec::new());
    let (mut stale, mut gaps) = (HashSet::new(), Vec::new());
    for Departed { item, proved: was_proved, may_linger } in departed {
        let key = item.key.clone();
        match (by_id.remove(&key), is_listed(&item)) {
            (Some(answer), true) if answer.is_there() => survivors.push(key),
            (Some(answer), false) if answer.is_there() => {
                survivors.push(key.clone());
                let is_unchanged = !matches!(&answer, Progress::Present(tags) if !item.has_tags(tags));
                if is_unchanged && memory.deeds.ends(&key) && !matches!(answer, Progress::Failed(_)) {
                    unlisted.push(item);
                } else {
                    memory.items.insert(key, item);
                }
            }
            (Some(Progress::Failed(fault)), _) => gaps.push(recovery::gap(&item, fault)),
            (_, true) if was_proved || may_linger => drop(stale.insert(key)),
            (_, true) => survivors.push(key),
            (_, false) => proved.push(key),
        }
    }
    if !stale.is_empty() {
        tracing::debug!(count = stale.len(), "the listing still shows resources that are gone");
        listing.items.retain(|item| !stale.contains(&item.key));
    }
    let missing = recovery::reconcile(cloud, &mut listing, &memory).await;
    recovery::put_back(&mut listing, unlisted);
    listing.gaps.extend(gaps);
    Sighting { began, listing, missing, proved, survivors }
}

fn keyed(answers: Vec<(Arc<Item>, Progress)>) -> impl Iterator<Item = (Key, Progress)> {
    answers.into_iter().map(|(item, progress)| (item.key.clone(), progress))
}
