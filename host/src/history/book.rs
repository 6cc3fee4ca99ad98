//! What a ledger's lines add up to. Only clusters that still exist take memory.
//!
//! A line may come twice, or after later ones, as when the ledgers of shards are joined.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;

use super::line::{Address, Fingerprint, Fingerprints, Happening, Line};
use crate::scope::Place;

/// For one cluster. Jobs with different flags each have their own, and a forgotten one is given again.
const MOST_NOTICES: usize = 8;

#[derive(Default)]
pub struct Book(BTreeMap<Address, Incarnation>);

/// One cluster, from its first sight on.
pub struct Incarnation {
    pub id: String,
    pub owner: Option<String>,
    pub first_seen: Timestamp,
    /// As in [`Happening::FirstSeen`].
    pub undated: bool,
    /// All that was seen of it, less what is known to have gone.
    pub known: Fingerprints,
    /// By their time.
    notices: BTreeMap<Timestamp, Terms>,
    withdrawn: Timestamp,
}

/// What a notice says, or would have to say now.
#[derive(Default)]
pub struct Terms {
    pub owner: Option<String>,
    /// The tags by which someone has asked to keep the cluster, though their time may be over.
    pub keep_tags: BTreeSet<String>,
    pub going: Fingerprints,
}

impl Book {
    pub fn get(&self, cluster: &Address) -> Option<&Incarnation> {
        self.0.get(cluster)
    }

    pub fn in_place<'a>(&'a self, place: &Place) -> impl Iterator<Item = (&'a Address, &'a Incarnation)> {
        let all = self.0.range(Address::new(place, "")..);
        all.take_while(|(cluster, _)| **cluster == Address::new(place, &cluster.name))
    }

    pub fn add(&mut self, Line { time, cluster, owner, incarnation: id, event, .. }: Line) {
        let time = time.0;
        if let Happening::FirstSeen { undated, fingerprints: known } = event {
            if self.0.get(&cluster).is_none_or(|it| it.id != id && it.first_seen <= time) {
                let (notices, withdrawn) = (BTreeMap::new(), Timestamp::MIN);
                let new = Incarnation { id, owner, first_seen: time, undated, known, notices, withdrawn };
                self.0.insert(cluster, new);
            }
            return;
        }
        let Some(it) = self.0.get_mut(&cluster).filter(|it| it.id == id) else { return };
        match event {
            Happening::Grew { fingerprints } => {
                it.notices.values_mut().for_each(|terms| terms.going.extend(&fingerprints));
                it.known.extend(fingerprints);
            }
            Happening::Shrank { fingerprints } => fingerprints.iter().for_each(|lost| it.forget(lost)),
            Happening::Notice { keep_tags, fingerprints: going } => {
                if time > it.withdrawn {
                    it.notices.entry(time).or_insert(Terms { owner, keep_tags, going });
                }
                if it.notices.len() > MOST_NOTICES {
                    it.notices.pop_first();
                }
            }
            Happening::Withdrawn => {
                it.withdrawn = it.withdrawn.max(time);
                it.notices.retain(|given, _| *given > time);
            }
            Happening::Deleted { fingerprint, .. } => it.forget(&fingerprint),
            Happening::Absent => it.known.clear(),
            Happening::FirstSeen { .. } | Happening::Deleting { .. } => {}
        }
        if it.known.is_empty() {
            self.0.remove(&cluster);
        }
    }
}

impl Incarnation {
    fn forget(&mut self, gone: &Fingerprint) {
        self.known.remove(gone);
        for terms in self.notices.values_mut() {
            terms.going.remove(gone);
        }
    }

    /// The time of the earliest notice that still counts. What is not `known` must be only replacements.
    pub fn notified(&self, now: &Terms) -> Option<Timestamp> {
        let counts = |then: &Terms| {
            // What bore the owner's tag may have been deleted already.
            (now.owner.is_none() || now.owner == then.owner)
                && now.keep_tags.is_subset(&then.keep_tags)
                && now.going.difference(&then.going).all(|it| !self.known.contains(it))
        };
        self.notices.iter().find(|(_, then)| counts(then)).map(|(time, _)| *time)
    }

    /// Whether someone has asked to keep it since its latest notice.
    pub fn was_claimed(&self, now: &Terms) -> bool {
        self.notices.last_key_value().is_some_and(|(_, then)| !now.keep_tags.is_subset(&then.keep_tags))
    }
}

#[cfg(test)]
mod tests {
    use super::super::line::{Moment, Resource};
    use super::*;
    use crate::item::sample::item;

    fn prints(keys: &str) -> Fingerprints {
        keys.split_whitespace().map(|key| Fingerprint::of(&item(key, |_| {}))).collect()
    }

    /// Each is "SECOND INCARNATION EVENT KEY...".
    fn book(lines: &[&str]) -> Book {
        let mut book = Book::default();
        for line in lines {
            let words = Vec::from_iter(line.split(' '));
            let fingerprints = prints(&words[3..].join(" "));
            let event = match words[2] {
                "seen" => Happening::FirstSeen { undated: false, fingerprints },
                "grew" => Happening::Grew { fingerprints },
                "notice" => Happening::Notice { keep_tags: BTreeSet::new(), fingerprints },
                "withdrawn" => Happening::Withdrawn,
                "deleted" => {
                    let item = item(words[3], |_| {});
                    Happening::Deleted { resource: Resource::from(&*item), fingerprint: Fingerprint::of(&item) }
                }
                _ => Happening::Absent,
            };
            let time = Moment(Timestamp::from_second(words[0].parse().unwrap()).unwrap());
            let (cluster, owner) = (Address::default(), Some("ana".into()));
            book.add(Line { version: 1, time, cluster, owner, incarnation: words[1].into(), event });
        }
        book
    }

    fn notified(lines: &[&str], terms: &Terms) -> Option<i64> {
        book(lines).get(&Address::default())?.notified(terms).map(Timestamp::as_second)
    }

    #[test]
    fn a_notice_counts_for_its_own_incarnation_and_what_it_named() {
        let (seen, notice) = ("1 a seen vm/1 disk/1", "2 a notice vm/1");
        let cases: [(&[&str], &str, Option<i64>); 11] = [
            (&[seen], "vm/1", None),
            (&[seen, notice], "vm/1", Some(2)),
            (&[seen, notice], "vm/1 disk/1", None),
            (&[seen, notice, "3 a notice vm/1 disk/1"], "vm/1", Some(2)),
            (&[seen, notice, "3 a notice vm/1 disk/1"], "disk/1", Some(3)),
            (&[seen, notice, "3 a grew vm/2"], "vm/2", Some(2)),
            (&[seen, notice, "3 a withdrawn"], "vm/1", None),
            (&[seen, notice, "3 b seen vm/1"], "vm/1", None),
            // Joined with an older copy of itself.
            (&[seen, notice, "3 a withdrawn", seen, notice], "vm/1", None),
            (&[seen, notice, "3 b seen vm/1", seen, notice], "vm/1", None),
            (&[seen, notice, seen], "vm/1", Some(2)),
        ];
        for (lines, going, expected) in cases {
            assert_eq!(notified(lines, &Terms { going: prints(going), ..Terms::default() }), expected, "{lines:?}");
        }
    }

    #[test]
    fn another_owner_or_a_new_keep_until_needs_another_notice() {
        let lines = ["1 a seen vm/1", "2 a notice vm/1"];
        let owned_by = |owner: &str| Terms { owner: Some(owner.into()), ..Terms::default() };
        let kept = Terms { keep_tags: ["keep-until=2001-01-01".into()].into(), ..Terms::default() };
        assert_eq!([owned_by("ana"), owned_by("bo"), kept].map(|now| notified(&lines, &now)), [Some(2), None, None]);
    }

    #[test]
    fn a_cluster_that_has_gone_is_forgotten() {
        assert!(book(&["1 a seen vm/1", "2 a deleted vm/1"]).0.is_empty());
        assert!(book(&["1 a seen vm/1", "2 a absent"]).0.is_empty());
        assert_eq!(book(&["1 a seen vm/1 vm/2", "2 a deleted vm/1", "3 b absent"]).0.len(), 1);
    }
}
