//! What becomes of a planned item that a fresh listing no longer shows.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use futures::future::join_all;

use super::{Cloud, MOST_POLLED};
use crate::discovery::{Gap, Listing};
use crate::item::{self, Claim, Fault, Item, Key, Progress, Watch};

/// What an earlier round, a journal or a saved plan knows.
#[derive(Clone, Default)]
pub struct Memory {
    /// Planned, and not known to be gone.
    pub items: BTreeMap<Key, Arc<Item>>,
    /// Those that khost began to delete.
    pub started: HashSet<Key>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Missing {
    Gone,
    /// It exists, and nothing says any more that it is the cluster's.
    Disowned,
}

/// Puts back into `listing` the items whose only evidence the teardown itself destroyed, and says
/// what became of the others. One whose tag was taken off is never put back: someone meant to keep it.
pub async fn reconcile(cloud: &impl Cloud, listing: &mut Listing, memory: &Memory) -> Vec<(Arc<Item>, Missing)> {
    // A failed source hides items that are still there, and perhaps shared by now.
    let unlisted: HashSet<&String> = listing.gaps.iter().flat_map(|gap| &gap.kinds).collect();
    let claimed = listing.items.iter().filter(|item| item.claim != Claim::Foreign);
    let claimed: HashSet<Key> = claimed.map(|item| item.key.clone()).collect();
    let foreign: HashSet<&Key> =
        listing.items.iter().filter(|item| item.claim == Claim::Foreign).map(|it| &it.key).collect();
    // A blocker named with --also is listed as foreign all along.
    let listed =
        |item: &Item| claimed.contains(&item.key) || item.claim == Claim::Foreign && foreign.contains(&item.key);
    let absent = memory.items.values().filter(|item| !listed(item) && !unlisted.contains(&item.key.kind));
    let answers = look_up(cloud, absent.cloned().collect()).await;

    let trail_lost = |item: &Item| {
        let touched = |key| memory.started.contains(key);
        item.referrers().any(|referrer| touched(&item.key) || touched(referrer) || !claimed.contains(referrer))
    };
    let (mut missing, mut back) = (Vec::new(), Vec::new());
    for (item, progress) in answers {
        match progress {
            Progress::Gone => missing.push((item, Missing::Gone)),
            Progress::Pending(_) => back.push(item),
            Progress::Blocked(_) | Progress::Present(_) if trail_lost(&item) => back.push(item),
            Progress::Blocked(_) | Progress::Present(_) | Progress::Failed(Fault::Protected(_)) => {
                missing.push((item, Missing::Disowned))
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
    if !back.is_empty() {
        listing.items = item::merge(std::mem::take(&mut listing.items).into_iter().chain(back));
    }
    missing
}

pub fn gap(item: &Item, fault: Fault) -> Gap {
    Gap { kinds: vec![item.key.kind.clone()], fault }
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
