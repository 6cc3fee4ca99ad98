//! Reading the account in waves, all kinds side by side, until the judge has no more questions.

use std::collections::{BTreeMap, BTreeSet};

use crate::rules::kind::PROFILE;
use crate::rules::{Account, Fact, Leads, Settings};
use khost_judge::{Key, Tags};
use khost_sdk::{join, join_all};

use crate::api::AwsError;
use crate::kind::{Found, Kind};
use crate::kinds;
use crate::reading::{Reading, Wave};
use crate::resource::{ARN, Handle, Resource};

/// All that has been read.
#[derive(Default)]
pub struct Stock {
    pub facts: BTreeMap<Key, Fact>,
    pub handles: BTreeMap<Key, Handle>,
    /// The first error of each kind that had one.
    pub failures: BTreeMap<&'static str, AwsError>,
    /// The leads that have been followed.
    followed: Leads,
}

/// The part of a wave that concerns single resources.
#[derive(Default)]
struct Errands {
    /// To look up by id.
    lookups: BTreeSet<Key>,
    details: BTreeSet<Key>,
}

impl Stock {
    /// The first wave.
    pub async fn list(reading: &Reading<'_>) -> Self {
        let mut stock = Self::default();
        let lists = join_all(kinds::ALL.iter().map(|kind| (kind.list)(reading))).await;
        for (kind, found) in kinds::ALL.iter().zip(lists) {
            stock.take(kind.name, found, &BTreeSet::new());
        }
        stock
    }

    /// Lends the facts to the judge.
    pub fn consult<T>(&mut self, settings: &Settings, ask: impl FnOnce(&Account) -> T) -> T {
        let account = Account::new(std::mem::take(&mut self.facts).into_values().collect(), settings.clone());
        let answer = ask(&account);
        self.facts = account.into_facts().into_iter().map(|fact| (fact.key.clone(), fact)).collect();
        answer
    }

    /// Reads whatever the judge asks for that has not been read. Returns whether there was anything.
    pub async fn follow(&mut self, reading: &Reading<'_>, leads: &Leads) -> bool {
        let errands = self.errands(leads);
        let profiles = fresh(&leads.profiles, &mut self.followed.profiles);
        let arn = |name: String| Some(self.handles.get(&Key::new(PROFILE, name))?.selected(ARN)?.to_owned());
        let mut records = fresh(&leads.records, &mut self.followed.records);
        if records.is_empty() {
            records = fresh(&leads.guessed_records, &mut self.followed.records);
        }
        let wave = Wave {
            reading,
            leads,
            profiles: profiles.into_iter().filter_map(arn).collect(),
            networks: fresh(&leads.networks, &mut self.followed.networks),
            addresses: fresh(&leads.addresses, &mut self.followed.addresses),
            records,
        };
        let places = wave.networks.len() + wave.profiles.len() + wave.addresses.len() + wave.records.len();
        if places + errands.lookups.len() + errands.details.len() == 0 {
            return false;
        }
        let readable: Vec<_> = kinds::ALL.iter().filter(|kind| !self.failures.contains_key(kind.name)).collect();
        let results = join_all(readable.iter().map(|kind| self.read(kind, &wave, &errands))).await;
        for (kind, [followed, looked_up, detailed]) in readable.into_iter().zip(results) {
            self.take(kind.name, followed, &BTreeSet::new());
            self.take(kind.name, looked_up, &BTreeSet::new());
            self.take(kind.details_kind.unwrap_or(kind.name), detailed, &errands.details);
        }
        true
    }

    fn errands(&mut self, leads: &Leads) -> Errands {
        let may_exist = |key: &Key| kinds::named(key.kind).is_some_and(|kind| !kind.is_listed_whole);
        let mut lookups: BTreeSet<_> = fresh(&leads.tags, &mut self.followed.tags).into_iter().collect();
        lookups.extend(fresh(&leads.missing, &mut self.followed.missing).into_iter().filter(may_exist));
        // Details are added to what a look-up gives, so they wait for the next wave.
        let ready = leads.details.difference(&lookups).cloned().collect();
        Errands { details: fresh(&ready, &mut self.followed.details).into_iter().collect(), lookups }
    }

    async fn read(&self, kind: &Kind, wave: &Wave<'_>, errands: &Errands) -> [Found; 3] {
        let of_kind = |key: &&Key| key.kind == kind.name;
        let look_up = async {
            let ids: Vec<_> = errands.lookups.iter().filter(of_kind).map(|key| key.id.as_str()).collect();
            let mut found = if ids.is_empty() { Vec::new() } else { (kind.look)(&ids).await? };
            found.retain(|resource| errands.lookups.contains(&resource.fact.key));
            Ok(found)
        };
        let complete = async {
            let candidates: Vec<_> = errands.details.iter().filter(of_kind).filter_map(|key| self.get(key)).collect();
            if candidates.is_empty() { Ok(Vec::new()) } else { (kind.details)(wave.reading, candidates).await }
        };
        join!((kind.follow)(wave), look_up, complete).into()
    }

    fn get(&self, key: &Key) -> Option<Resource> {
        Some(Resource { fact: self.facts.get(key)?.clone(), handle: self.handles.get(key)?.clone() })
    }

    /// Unless it is among those just `completed`, a resource does not replace an earlier one, which may have details.
    fn take(&mut self, kind: &'static str, found: Found, completed: &BTreeSet<Key>) {
        let resources = found.unwrap_or_else(|error| {
            self.failures.entry(kind).or_insert(error);
            Vec::new()
        });
        for Resource { fact, handle } in resources {
            let is_known = self.facts.get(&fact.key).is_some_and(|known| known.tags != Tags::Unread);
            if completed.contains(&fact.key) || !is_known {
                self.handles.insert(fact.key.clone(), Handle { raw: Default::default(), ..handle });
                self.facts.insert(fact.key.clone(), fact);
            }
        }
    }

    /// Whether an item that was listed earlier has since been replaced by another of its name.
    pub fn has_successor(&self, key: &Key, incarnation: Option<&str>) -> bool {
        let now = self.handles.get(key).and_then(|handle| handle.incarnation.as_deref());
        incarnation.zip(now).is_some_and(|(then, now)| then != now)
    }
}

/// Those of `wanted` that are not yet in `done`, to which they are added.
fn fresh<T: Clone + Ord>(wanted: &BTreeSet<T>, done: &mut BTreeSet<T>) -> Vec<T> {
    wanted.iter().filter(|&one| done.insert(one.clone())).cloned().collect()
}
