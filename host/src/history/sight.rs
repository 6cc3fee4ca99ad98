//! Sets the clusters that a sweep found against those that the ledger knows.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use jiff::Timestamp;

use super::book::Terms;
use super::line::{Fingerprint, Fingerprints, Happening};
use super::recorder::Heading;
use super::{Chronicle, address, identity, to_the_second};
use crate::fleet::Found;
use crate::item::Item;
use crate::plan::KEEP_TAG;
use crate::plan::age::{self, Spared};
use crate::scope::Place;
use crate::text;

/// What the ledger knows of a cluster that is there now.
pub struct Sight {
    pub heading: Heading,
    pub terms: Terms,
    pub notified: Option<Timestamp>,
    first_seen: Timestamp,
    /// As in [`Happening::FirstSeen`].
    undated: bool,
}

impl Chronicle {
    /// Records the clusters of one account, and gives an age to each that has none. `names` has every cluster of
    /// each region that was read.
    pub async fn review<'f, 'a: 'f>(
        &self,
        found: impl Iterator<Item = &'f mut Found<'a>>,
        names: &BTreeMap<Place, BTreeSet<String>>,
        yes: bool,
    ) -> Result<()> {
        let _turn = self.recorder.turn(yes).await?;
        // Of what was listed in part, nothing can be said.
        for found in found.filter(|it| it.ledger.problems.is_empty() && !it.is_empty()) {
            let sight = self.sight(found, yes)?;
            found.dates.first_seen = Some(to_the_second(sight.first_seen));
            self.date(found, &sight);
            if found.plan.spared.is_none() {
                self.recorder.expect(sight.heading);
            }
        }
        if yes {
            names.iter().try_for_each(|(place, names)| self.note_absences(place, names))?;
        }
        Ok(())
    }

    /// With `yes`, writes down what is new.
    pub(super) fn sight(&self, found: &Found, yes: bool) -> Result<Sight> {
        let (sight, news) = self.compare(found);
        for happening in news.into_iter().filter(|_| yes) {
            self.recorder.write(&sight.heading, happening)?;
        }
        Ok(sight)
    }

    fn compare(&self, found: &Found) -> (Sight, Vec<Happening>) {
        let (book, cluster, terms) = (self.recorder.book(), address(&found.cluster), terms(found));
        let mut fingerprints = identity::fingerprints(found.whole());
        let earlier = book.get(&cluster).map(|it| (it, newcomers(found, &fingerprints, &it.known)));
        fingerprints.extend(&terms.going);
        let heading = |incarnation| Heading { cluster, owner: terms.owner.clone(), incarnation };
        match earlier {
            Some((same, newcomers)) if newcomers.is_empty() => {
                let (gained, lost) = (&fingerprints - &same.known, &same.known - &fingerprints);
                let is_all_listed = found.whole().unchecked.is_empty() && found.policy.skip_kinds.is_empty();
                let grew = (!gained.is_empty()).then_some(Happening::Grew { fingerprints: gained });
                let shrank = (!lost.is_empty() && is_all_listed).then_some(Happening::Shrank { fingerprints: lost });
                let withdrawn = same.was_claimed(&terms).then_some(Happening::Withdrawn);
                let (heading, notified) = (heading(same.id.clone()), same.notified(&terms));
                let sight = Sight { heading, terms, notified, first_seen: same.first_seen, undated: same.undated };
                (sight, [grew, shrank, withdrawn].into_iter().flatten().collect())
            }
            other => {
                let undated = other.is_some_and(|(before, newcomers)| {
                    before.undated || newcomers.iter().any(|it| it.created.is_none())
                });
                let heading = heading(format!("{:016x}", fastrand::u64(..)));
                let sight = Sight { heading, terms, notified: None, first_seen: Timestamp::now(), undated };
                (sight, vec![Happening::FirstSeen { undated, fingerprints }])
            }
        }
    }

    /// An old volume's date says nothing of the new VPC beside it.
    fn date(&self, found: &mut Found, sight: &Sight) {
        let has_no_age = found.plan.spared.take_if(|reason| *reason == Spared::UnknownAge).is_some();
        let Some(limit) = found.policy.age.filter(|_| has_no_age || sight.undated) else { return };
        let seconds = self.began.duration_since(sight.first_seen).as_secs().max(0).unsigned_abs();
        if seconds < limit.older_than.as_secs() {
            let why = format!("its age is unknown, and it was first seen only {} ago", text::age(Some(seconds)));
            found.plan.spared.get_or_insert(Spared::InUse(why));
        }
    }

    /// A successor's resources may look just the same.
    fn note_absences(&self, place: &Place, names: &BTreeSet<String>) -> Result<()> {
        let mut absent = Vec::new();
        for (cluster, known) in self.recorder.book().in_place(place) {
            if !names.contains(&cluster.name) && known.first_seen < self.began {
                let (owner, incarnation) = (known.owner.clone(), known.id.clone());
                absent.push(Heading { cluster: cluster.clone(), owner, incarnation });
            }
        }
        absent.iter().try_for_each(|heading| self.recorder.write(heading, Happening::Absent).map(drop))
    }
}

/// A sweep for leftovers lists twice, and the listing that counts may show more than that of the `whole`.
fn newcomers<'a>(found: &'a Found, whole: &Fingerprints, known: &Fingerprints) -> Vec<&'a Item> {
    let is_stray = |item: &&Item| [whole, known].iter().all(|it| !it.contains(&Fingerprint::of(item)));
    let strays = found.plan.deletions().map(AsRef::as_ref).filter(is_stray);
    identity::newcomers(found.whole(), known).into_iter().chain(strays).collect()
}

fn terms(found: &Found) -> Terms {
    let mut keep_tags = BTreeSet::new();
    for item in found.whole().owned() {
        // There this tag keeps the whole cluster too.
        let on_plane =
            item.tags.iter().filter(|it| item.traits.control_plane && it.name.eq_ignore_ascii_case(KEEP_TAG));
        keep_tags.extend(age::keep_until_tags(item).chain(on_plane).map(|tag| format!("{}={}", tag.name, tag.value)));
    }
    let going = found.plan.deletions().map(|item| Fingerprint::of(item)).collect();
    Terms { owner: found.plan.owner.clone(), keep_tags, going }
}
