//! What becomes of a planned item that a fresh listing no longer shows.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use futures::future::join_all;

use super::{Cloud, MOST_POLLED};
use crate::item::{Claim, Fault, Item, Key, Progress, Watch};
use crate::listing::{self, Gap, Listing};

/// The pause before asking again what a lagging read may have got wrong.
const SECOND_LOOK: Duration = Duration::from_millis(500);

/// What an earlier listing, a journal or a saved plan knows.
#[derive(Clone, Default)]
pub struct Memory {
    /// Planned, and not known to be gone.
    pub items: BTreeMap<Key, Arc<Item>>,
    /// Those that khost began to delete.
    pub started: HashSet<Key>,
    /// Planned, and reported gone.
    pub gone: BTreeMap<Key, Arc<Item>>,
}

impl Memory {
    /// What a listing is told of the past.
    pub fn remembered(&self) -> Vec<Arc<Item>> {
        let gone = self.gone.values().filter(|item| !self.items.contains_key(&item.key));
        self.items.values().chain(gone).filter(|item| item.claim == Claim::Owned).cloned().collect()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Missing {
    Gone,
    /// It exists, and nothing says any more that it is the cluster's.
    Disowned,
}

/// Puts back into `listing` the items whose only evidence the teardown itself destroyed, and says
/// what became of the others. One whose tag was taken off is never put back: someone meant to keep it.
pub(super) async fn reconcile(cloud: &impl Cloud, listing: &mut Listing, memory: &Memory) -> Vec<(Arc<Item>, Missing)> {
    // A failed source hides items that are still there, and perhaps shared by now.
    let hidden: HashSet<&String> =
        listing.gaps.iter().filter(|gap| !gap.tolerated).flat_map(|gap| &gap.kinds).collect();
    let claims: HashMap<Key, Claim> = listing.items.iter().map(|item| (item.key.clone(), item.claim)).collect();
    let is_claimed = |key: &Key| matches!(claims.get(key), Some(Claim::Owned | Claim::Shared));
    // What was named with --also is listed as someone else's all along.
    let is_listed = |item: &Item| is_claimed(&item.key) || item.claim != Claim::Owned && claims.contains_key(&item.key);
    let can_be_asked = |item: &Item| item.claim != Claim::Unsupported && !hidden.contains(&item.key.kind);
    let absent = memory.items.values().filter(|item| !is_listed(item) && can_be_asked(item));
    let mut answers = look_up(cloud, absent.cloned().collect()).await;

    // One "not there" may be stale, and nothing else says that these were ever deleted.
    let unexplained = |(item, progress): &mut (Arc<Item>, Progress)| {
        *progress == Progress::Gone && !memory.started.contains(&item.key) && cloud.is_live()
    };
    let unexplained: Vec<_> = answers.extract_if(.., unexplained).map(|(item, _)| item).collect();
    if !unexplained.is_empty() {
        tokio::time::sleep(SECOND_LOOK).await;
        answers.extend(look_up(cloud, unexplained).await);
    }

    let trail_lost = |item: &Item| {
        let touched = |key| memory.started.contains(key);
        item.referrers().any(|referrer| touched(&item.key) || touched(referrer) || !is_claimed(referrer))
    };
    let (mut missing, mut back) = (Vec::new(), Vec::new());
    for (item, progress) in answers {
        match progress {
            Progress::Gone => missing.push((item, Missing::Gone)),
            Progress::Pending(_) => back.push(item),
            Progress::Present(tags) if trail_lost(&item) && !item.gained_tags(&tags) => back.push(item),
            Progress::Blocked(_) if trail_lost(&item) => back.push(item),
            Progress::Present(_) | Progress::Blocked(_) | Progress::Failed(Fault::Protected(_)) => {
                missing.push((item, Missing::Disowned));
            }
            Progress::Failed(fault) => listing.gaps.push(gap(&item, fault)),
        }
    }
    // What was reached only through a disowned item goes with it.
    let mut disowned: HashSet<Key> =
        missing.iter().filter(|(_, fate)| *fate == Missing::Disowned).map(|(item, _)| item.key.clone()).collect();
    loop {
        let orphans: Vec<_> = back.extract_if(.., |item| item.referrers().any(|key| disowned.contains(key))).collect();
        if orphans.is_empty() {
            break;
        }
        disowned.extend(orphans.iter().map(|item| item.key.clone()));
        missing.extend(orphans.into_iter().map(|item| (item, Missing::Disowned)));
    }
    put_back(listing, back);
    missing
}

pub(super) fn put_back(listing: &mut Listing, items: Vec<Arc<Item>>) {
    if !items.is_empty() {
        listing.items = listing::merge(std::mem::take(&mut listing.items).into_iter().chain(items));
    }
}

pub(super) fn gap(item: &Item, fault: Fault) -> Gap {
    Gap { kinds: vec![item.key.kind.clone()], fault, tolerated: false }
}

/// Polls by id, one call for each kind.
pub async fn look_up(cloud: &impl Cloud, mut items: Vec<Arc<Item>>) -> Vec<(Arc<Item>, Progress)> {
    items.sort_by(|a, b| a.key.cmp(&b.key));
    let batches = items.chunk_by(|a, b| a.key.kind == b.key.kind).flat_map(|kind| kind.chunks(MOST_POLLED));
    let ask = async |batch: &[Arc<Item>]| {
        let watches = batch.iter().map(|item| Watch { item: item.clone(), ticket: None }).collect();
        cloud.poll(watches).await.unwrap_or_else(|fault| vec![Progress::Failed(fault); batch.len()])
    };
    let answers = join_all(batches.map(ask)).await;
    items.into_iter().zip(answers.into_iter().flatten()).collect()
}
