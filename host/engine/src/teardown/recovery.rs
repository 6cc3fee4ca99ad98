//! The one rule for what is remembered: a resource that no listing proves any more comes back only if it is
//! unchanged, and khost itself began to delete it or its proof. Whatever people did to it stands.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use futures::future::join_all;

use super::{Cloud, MOST_POLLED};
use crate::item::{Claim, Evidence, Fault, Item, Key, Progress, Watch};
use crate::listing::{self, Gap, Listing};

/// The pause before asking again what a lagging read may have got wrong.
const SECOND_LOOK: Duration = Duration::from_millis(500);

/// What an earlier listing, a journal or a saved plan knows.
#[derive(Clone, Default)]
pub struct Memory {
    /// Planned, and not known to be gone.
    pub items: BTreeMap<Key, Arc<Item>>,
    /// Planned, and reported gone.
    pub gone: BTreeMap<Key, Arc<Item>>,
    pub deeds: Deeds,
    /// An entry for each teardown that was finished here: its plan's digest, or nothing.
    pub finished: HashSet<String>,
}

/// What khost itself has done.
#[derive(Clone, Default)]
pub struct Deeds {
    /// It asked for their deletion. Even one that was refused may have taken a step, such as detaching a gateway.
    pub begun: HashSet<Key>,
    /// How many deletions that would end each, its own or a taker's, were asked for and not refused.
    ending: HashMap<Key, u32>,
    /// It saw that people had taken their proof away. Only a listing can claim these again.
    pub(super) released: HashSet<Key>,
}

impl Deeds {
    pub(super) fn start(&mut self, key: &Key) {
        self.begun.insert(key.clone());
        self.carry(key);
    }

    pub(super) fn carry(&mut self, key: &Key) {
        *self.ending.entry(key.clone()).or_default() += 1;
    }

    pub(super) fn refuse(&mut self, key: &Key) {
        self.ending.entry(key.clone()).and_modify(|count| *count = count.saturating_sub(1));
    }

    pub(super) fn ends(&self, key: &Key) -> bool {
        self.ending.get(key).is_some_and(|&count| count > 0)
    }
}

impl Memory {
    /// What a listing is told of the past.
    pub fn remembered(&self) -> Vec<Arc<Item>> {
        self.all().filter(|item| item.claim == Claim::Owned).cloned().collect()
    }

    /// Whether khost has deleted anything here.
    pub fn has_acted(&self) -> bool {
        !self.finished.is_empty() || self.deeds.ending.values().any(|&count| count > 0)
    }

    fn all(&self) -> impl Iterator<Item = &Arc<Item>> {
        self.items.values().chain(self.gone.values().filter(|item| !self.items.contains_key(&item.key)))
    }

    /// What was to end with another resource and need no deletion of its own, each with that other.
    fn passengers(&self) -> HashMap<&Key, &Key> {
        let mut passengers = HashMap::new();
        for taker in self.all() {
            let direct: HashSet<&Key> = taker.recreates.iter().chain(&taker.blocked_by).collect();
            let goes_first = |key: &Key| self.items.get(key).is_some_and(|member| member.blocks.contains(&taker.key));
            let left_to_it = taker.takes_along.iter().filter(|key| !direct.contains(key) && !goes_first(key));
            passengers.extend(left_to_it.map(|key| (key, &taker.key)));
        }
        passengers
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Missing {
    Gone,
    /// It exists, and nothing says any more that it is the cluster's.
    Disowned,
}

/// The remembered resources that a listing does not show as the cluster's.
struct Absent<'a> {
    memory: &'a Memory,
    listed: HashMap<&'a Key, &'a Arc<Item>>,
    answers: Vec<(Arc<Item>, Progress)>,
}

/// For a run's first listing. Returns what was put back, and what became of those that `listing` still lacks.
pub(super) async fn resume(
    cloud: &impl Cloud,
    listing: &mut Listing,
    memory: &Memory,
) -> (HashSet<Key>, Vec<(Arc<Item>, Missing)>) {
    let absent = Absent::look_up(cloud, listing, memory).await;
    // Between runs, what outlives its taker was saved by someone: a disk that no longer ends with its machine.
    let back = absent.vouched_for(&memory.passengers());
    let (mut answers, mut doubtful) = (Vec::new(), Vec::new());
    for (item, answer) in absent.answers {
        let is_left = item.claim == Claim::Owned && !back.contains(&item.key);
        match answer {
            // The plugin has its own word on it.
            Progress::Present(_) if is_left && absent.listed.contains_key(&item.key) => {}
            // A new tag may be another cluster's, and then --also must not reach it.
            Progress::Present(tags) if is_left && !item.gained_tags(&tags) => {
                doubtful.push(Arc::new(Item { tags, ..as_doubtful(&item) }));
            }
            answer => answers.push((item, answer)),
        }
    }
    put_back(listing, doubtful);
    let missing = settle(listing, answers, &back);
    (back, missing)
}

/// For a later listing. Returns what became of those that were not put back.
pub(super) async fn reconcile(cloud: &impl Cloud, listing: &mut Listing, memory: &Memory) -> Vec<(Arc<Item>, Missing)> {
    let absent = Absent::look_up(cloud, listing, memory).await;
    let (back, answers) = (absent.vouched_for(&HashMap::new()), absent.answers);
    settle(listing, answers, &back)
}

fn settle(
    listing: &mut Listing,
    answers: Vec<(Arc<Item>, Progress)>,
    back: &HashSet<Key>,
) -> Vec<(Arc<Item>, Missing)> {
    let (mut missing, mut returning) = (Vec::new(), Vec::new());
    for (item, answer) in answers {
        match answer {
            _ if back.contains(&item.key) => returning.push(item),
            _ if answer.is_there() => missing.push((item, Missing::Disowned)),
            Progress::Failed(fault) => listing.gaps.push(gap(&item, fault)),
            _ => missing.push((item, Missing::Gone)),
        }
    }
    put_back(listing, returning);
    missing
}

/// Without its edges, which are of another time.
fn as_doubtful(item: &Item) -> Item {
    let note = "it was the cluster's, but its proof has gone, and not by khost's doing";
    Item {
        claim: Claim::Doubtful,
        evidence: vec![Evidence::Note(note.into())],
        blocks: Vec::new(),
        blocked_by: Vec::new(),
        recreates: Vec::new(),
        traits: crate::item::Traits { control_plane: false, ..item.traits },
        ..item.clone()
    }
}

impl<'a> Absent<'a> {
    async fn look_up(cloud: &impl Cloud, listing: &'a Listing, memory: &'a Memory) -> Self {
        // A failed source hides items that are still there, and perhaps shared by now.
        let hidden: HashSet<&String> =
            listing.gaps.iter().filter(|gap| !gap.tolerated).flat_map(|gap| &gap.kinds).collect();
        let listed: HashMap<&Key, &Arc<Item>> = listing.items.iter().map(|item| (&item.key, item)).collect();
        let (mut answers, mut unknown) = (Vec::new(), Vec::new());
        for item in memory.items.values() {
            match listed.get(&item.key) {
                // What was named with --also is listed as someone else's all along.
                Some(now) if matches!(now.claim, Claim::Owned | Claim::Shared) || item.claim != Claim::Owned => {}
                Some(now) if item.was_replaced_by(now) => answers.push((item.clone(), Progress::Gone)),
                _ if item.claim == Claim::Unsupported || hidden.contains(&item.key.kind) => {}
                _ => unknown.push(item.clone()),
            }
        }
        let mut looked = look_up(cloud, unknown).await;

        // One "not there" may be stale, and nothing else says that these were ever deleted.
        let unexplained = |(item, progress): &mut (Arc<Item>, Progress)| {
            *progress == Progress::Gone && !memory.deeds.ends(&item.key) && cloud.is_live()
        };
        let unexplained: Vec<_> = looked.extract_if(.., unexplained).map(|(item, _)| item).collect();
        if !unexplained.is_empty() {
            tokio::time::sleep(SECOND_LOOK).await;
            looked.extend(look_up(cloud, unexplained).await);
        }
        answers.append(&mut looked);
        Self { memory, listed, answers }
    }

    /// Those that come back. One of the `passengers` does so only with its taker.
    fn vouched_for(&self, passengers: &HashMap<&Key, &Key>) -> HashSet<Key> {
        let deeds = &self.memory.deeds;
        let there = || self.answers.iter().filter(|(_, answer)| answer.is_there());
        let unproved = self.unproved_by_khost();
        let qualifies = |(item, answer): &&(Arc<Item>, Progress)| match answer {
            _ if deeds.released.contains(&item.key) => false,
            Progress::Pending(_) => true,
            Progress::Present(tags) if !item.has_tags(tags) => false,
            Progress::Present(_) | Progress::Blocked(_) => unproved.contains(&item.key),
            Progress::Gone | Progress::Failed(_) => false,
        };
        let mut back: HashSet<&Key> = there().filter(qualifies).map(|(item, _)| &item.key).collect();
        let outlived = |(item, answer): &&(Arc<Item>, Progress)| {
            !matches!(answer, Progress::Pending(_)) && passengers.get(&item.key).is_some_and(|by| !back.contains(by))
        };
        for (item, _) in Vec::from_iter(there().filter(outlived)) {
            back.remove(&item.key);
        }

        // What people took back takes with it all that was reached through it.
        let is_lent = |item: &&Arc<Item>| item.claim == Claim::Owned && self.claim(&item.key) == Some(Claim::Shared);
        let taken_back = (there().map(|(item, _)| &item.key).filter(|key| !back.contains(key)))
            .chain(self.memory.items.values().filter(is_lent).map(|item| &item.key))
            .chain(deeds.released.iter().filter(|key| self.claim(key) != Some(Claim::Owned)));
        let disowned = self.resting_on(taken_back.collect());
        back.into_iter().filter(|key| !disowned.contains(key)).cloned().collect()
    }

    /// The items without a tag whose proof khost itself may have removed.
    fn unproved_by_khost(&self) -> HashSet<&Key> {
        let deeds = &self.memory.deeds;
        let ended = || self.memory.all().filter(|item| deeds.ends(&item.key));
        // A node group or a control plane may remove what it made before khost comes to that.
        let made = ended().flat_map(|item| &item.recreates).filter(|key| !self.listed.contains_key(key));
        let is_touched = |item: &&Arc<Item>| deeds.begun.contains(&item.key) || deeds.ends(&item.key);
        let is_untagged = |item: &&Arc<Item>| item.referrers().next().is_some();
        let absent = self.answers.iter().filter(|(_, answer)| answer.is_there()).map(|(item, _)| item);
        let touched = Vec::from_iter(absent.filter(is_touched).filter(is_untagged).map(|item| &item.key));
        let proofs = deeds.ending.keys().filter(|key| deeds.ends(key)).chain(made).chain(touched.iter().copied());
        self.resting_on(proofs.collect()).into_iter().chain(touched).collect()
    }

    /// All that only these proved, in any number of steps, as far as no listing claims it.
    fn resting_on<'k>(&'k self, mut proofs: Vec<&'k Key>) -> HashSet<&'k Key> {
        let mut proved_by: HashMap<&Key, Vec<&Key>> = HashMap::new();
        for item in self.memory.all().filter(|item| self.claim(&item.key) != Some(Claim::Owned)) {
            item.referrers().for_each(|proof| proved_by.entry(proof).or_default().push(&item.key));
        }
        let mut found = HashSet::new();
        while let Some(proof) = proofs.pop() {
            proofs.extend(proved_by.remove(proof).into_iter().flatten().filter(|&key| found.insert(key)));
        }
        found
    }

    fn claim(&self, key: &Key) -> Option<Claim> {
        self.listed.get(key).map(|item| item.claim)
    }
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
