//! One reading of an account, indexed so that judging a name costs about that cluster's size.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;

use crate::fact::{Fact, Key, Life, Relation};
use crate::mark::Mark;

/// Positions in the sorted facts, by some text.
#[derive(Default)]
struct Index(BTreeMap<String, Vec<usize>>);

impl Index {
    fn add(&mut self, term: &str, position: usize) {
        match self.0.get_mut(term) {
            Some(positions) if positions.last() == Some(&position) => {}
            Some(positions) => positions.push(position),
            None => drop(self.0.insert(term.into(), vec![position])),
        }
    }

    fn get(&self, term: &str) -> &[usize] {
        self.0.get(term).map_or(&[], Vec::as_slice)
    }

    fn starting(&self, prefix: String) -> impl Iterator<Item = &usize> {
        let from_prefix = self.0.range::<str, _>((Bound::Included(prefix.as_str()), Bound::Unbounded));
        from_prefix.take_while(move |(term, _)| term.starts_with(&prefix)).flat_map(|(_, positions)| positions)
    }
}

fn reversed(text: &str) -> String {
    text.chars().rev().collect()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric())
}

/// Every lookup yields facts in an order that does not depend on the order in which they were read.
pub struct Inventory<D> {
    facts: Vec<Fact<D>>,
    marks: Vec<Vec<Mark>>,
    referrers: BTreeMap<Key, Vec<(Relation, usize)>>,
    by_mark: Index,
    by_name: Index,
    by_reversed_name: Index,
    by_network: Index,
    by_address: Index,
    by_dns_owner: Index,
    by_target: Index,
    /// What has no mark, by each word of its tags' keys, and by the first word of its name and of its tags' values.
    unmarked_by_word: Index,
}

impl<D> Inventory<D> {
    /// Of two facts with one key, the later counts. `marks_of` gives a fact's marks, for whichever clusters.
    pub fn new(mut facts: Vec<Fact<D>>, marks_of: impl Fn(&Fact<D>) -> Vec<Mark>) -> Self {
        facts.reverse();
        facts.sort_by(|one, other| one.key.cmp(&other.key));
        facts.dedup_by(|one, other| one.key == other.key);
        let mut inventory = Self {
            facts: Vec::new(),
            marks: Vec::with_capacity(facts.len()),
            referrers: BTreeMap::new(),
            by_mark: Index::default(),
            by_name: Index::default(),
            by_reversed_name: Index::default(),
            by_network: Index::default(),
            by_address: Index::default(),
            by_dns_owner: Index::default(),
            by_target: Index::default(),
            unmarked_by_word: Index::default(),
        };
        for (position, fact) in facts.iter().enumerate() {
            inventory.index(position, fact, marks_of(fact));
        }
        Self { facts, ..inventory }
    }

    fn index(&mut self, position: usize, fact: &Fact<D>, mut marks: Vec<Mark>) {
        marks.sort();
        for mark in &marks {
            self.by_mark.add(&mark.cluster, position);
        }
        if marks.is_empty() {
            let tags = fact.known_tags().iter();
            let in_tags = tags.flat_map(|tag| words(&tag.name).chain(words(&tag.value).take(1)));
            in_tags.chain(words(&fact.name).take(1)).for_each(|word| self.unmarked_by_word.add(word, position));
        }
        self.marks.push(marks);
        self.by_name.add(&fact.name, position);
        self.by_reversed_name.add(&reversed(&fact.name), position);
        if let Some(network) = &fact.network {
            self.by_network.add(network, position);
        }
        for address in &fact.addresses {
            self.by_address.add(address, position);
        }
        if let Some(owner) = fact.record.as_ref().and_then(|record| record.external_dns_owner()) {
            self.by_dns_owner.add(owner, position);
        }
        for target in fact.record.iter().flat_map(|record| record.targets()) {
            self.by_target.add(target, position);
        }
        for reference in &fact.references {
            self.referrers.entry(reference.to.clone()).or_default().push((reference.relation, position));
        }
    }

    /// Sorted by key.
    pub fn facts(&self) -> &[Fact<D>] {
        &self.facts
    }

    pub fn into_facts(self) -> Vec<Fact<D>> {
        self.facts
    }

    fn position(&self, kind: &str, id: &str) -> Option<usize> {
        self.facts.binary_search_by(|fact| (fact.key.kind, fact.key.id.as_str()).cmp(&(kind, id))).ok()
    }

    fn at<'a>(&'a self, positions: &'a [usize]) -> impl Iterator<Item = &'a Fact<D>> + Clone {
        positions.iter().map(|&position| &self.facts[position])
    }

    pub fn find(&self, kind: &str, id: &str) -> Option<&Fact<D>> {
        self.position(kind, id).map(|position| &self.facts[position])
    }

    pub fn get(&self, key: &Key) -> Option<&Fact<D>> {
        self.find(key.kind, &key.id)
    }

    /// All of a kind. A rule that walks these costs the account's size for each cluster, so prefer another lookup.
    pub fn of_kind(&self, kind: &str) -> &[Fact<D>] {
        let start = self.facts.partition_point(|fact| fact.key.kind < kind);
        let end = self.facts.partition_point(|fact| fact.key.kind <= kind);
        &self.facts[start..end]
    }

    /// A fact's marks, for whichever clusters, the strongest first for each.
    pub fn marks(&self, fact: &Fact<D>) -> &[Mark] {
        let position = self.facts.element_offset(fact).or_else(|| self.position(fact.key.kind, &fact.key.id));
        position.map_or(&[], |position| &self.marks[position])
    }

    /// Every name that any mark has.
    pub fn marked_names(&self) -> impl Iterator<Item = &str> {
        self.by_mark.0.keys().map(String::as_str)
    }

    /// What has a mark, of any stance, with this name.
    pub fn marked<'a>(&'a self, cluster: &str) -> impl Iterator<Item = &'a Fact<D>> + Clone + use<'a, D> {
        self.at(self.by_mark.get(cluster))
    }

    /// What has exactly this name, of any kind.
    pub fn named<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a Fact<D>> + Clone + use<'a, D> {
        self.at(self.by_name.get(name))
    }

    pub fn name_starts<'a>(&'a self, prefix: &str) -> impl Iterator<Item = &'a Fact<D>> + use<'a, D> {
        self.by_name.starting(prefix.into()).map(|&position| &self.facts[position])
    }

    pub fn name_ends<'a>(&'a self, suffix: &str) -> impl Iterator<Item = &'a Fact<D>> + use<'a, D> {
        self.by_reversed_name.starting(reversed(suffix)).map(|&position| &self.facts[position])
    }

    pub fn in_network<'a>(&'a self, network: &str) -> impl Iterator<Item = &'a Fact<D>> + Clone + use<'a, D> {
        self.at(self.by_network.get(network))
    }

    /// What answers at an address, spelt as in a fact or a record.
    pub fn answering<'a>(&'a self, address: &str) -> impl Iterator<Item = &'a Fact<D>> + Clone + use<'a, D> {
        self.at(self.by_address.get(address))
    }

    /// The DNS records that lead to an address.
    pub fn leading_to<'a>(&'a self, address: &str) -> impl Iterator<Item = &'a Fact<D>> + Clone + use<'a, D> {
        self.at(self.by_target.get(address))
    }

    /// The DNS records that lead to an address which starts so.
    pub fn target_starts<'a>(&'a self, prefix: &str) -> impl Iterator<Item = &'a Fact<D>> + use<'a, D> {
        self.by_target.starting(prefix.into()).map(|&position| &self.facts[position])
    }

    /// What has no mark and may bear this name.
    pub(crate) fn unmarked_like<'a>(&'a self, cluster: &str) -> impl Iterator<Item = &'a Fact<D>> + use<'a, D> {
        self.at(self.unmarked_by_word.get(words(cluster).next().unwrap_or_default()))
    }

    /// external-dns's TXT records that have this owner id.
    pub fn noted_by<'a>(&'a self, owner: &str) -> impl Iterator<Item = &'a Fact<D>> + Clone + use<'a, D> {
        self.at(self.by_dns_owner.get(owner))
    }

    /// What refers to a key, and how. The key need not be a fact's.
    pub fn referrers<'a>(&'a self, key: &Key) -> impl Iterator<Item = (Relation, &'a Fact<D>)> + Clone + use<'a, D> {
        let found = self.referrers.get(key).map_or(&[][..], Vec::as_slice);
        found.iter().map(|&(relation, position)| (relation, &self.facts[position]))
    }

    /// The facts of one kind that refer to a key.
    pub fn referring<'a>(
        &'a self,
        kind: &'static str,
        key: &Key,
    ) -> impl Iterator<Item = &'a Fact<D>> + Clone + use<'a, D> {
        self.referrers(key).map(|(_, fact)| fact).filter(move |fact| fact.is(kind))
    }

    /// The facts of one kind that a fact refers to.
    pub fn referred<'a>(&'a self, fact: &'a Fact<D>, kind: &'static str) -> impl Iterator<Item = &'a Fact<D>> + Clone {
        fact.referred(kind).filter_map(|key| self.get(key))
    }

    /// Those to which `fact` has the relation `forward`, and those that have `backward` to it.
    fn linked<'a>(
        &'a self,
        fact: &'a Fact<D>,
        forward: Relation,
        backward: Relation,
    ) -> impl Iterator<Item = &'a Fact<D>> {
        let theirs = self.referrers(&fact.key).filter(move |(relation, _)| *relation == backward);
        fact.related(forward).filter_map(|key| self.get(key)).chain(theirs.map(|(_, other)| other))
    }

    /// What its deletion takes along, whichever of the two says so.
    pub fn parts<'a>(&'a self, fact: &'a Fact<D>) -> impl Iterator<Item = &'a Fact<D>> {
        self.linked(fact, Relation::Contains, Relation::PartOf)
    }

    /// Its parts, their parts, and so on.
    pub fn all_parts<'a>(&'a self, fact: &'a Fact<D>) -> Vec<&'a Fact<D>> {
        let (mut found, mut open, mut seen) = (Vec::new(), vec![fact], BTreeSet::from([&fact.key]));
        while let Some(whole) = open.pop() {
            let fresh: Vec<_> = self.parts(whole).filter(|part| seen.insert(&part.key)).collect();
            open.extend(&fresh);
            found.extend(fresh);
        }
        found
    }

    /// What would take it along.
    pub fn wholes<'a>(&'a self, fact: &'a Fact<D>) -> impl Iterator<Item = &'a Fact<D>> {
        self.linked(fact, Relation::PartOf, Relation::Contains)
    }

    /// Its users, and for a network all that is in it. What has ended, or comes and goes with another, is left out.
    pub fn holders<'a>(&'a self, fact: &'a Fact<D>) -> Vec<&'a Fact<D>> {
        let inside = self.in_network(&fact.key.id).filter(|_| fact.network.as_ref() == Some(&fact.key.id));
        let all = self.users(fact).chain(inside);
        all.filter(|other| other.key != fact.key && !other.implicit && other.life != Life::Ended).collect()
    }

    /// What must be gone before it can go.
    pub fn users<'a>(&'a self, fact: &'a Fact<D>) -> impl Iterator<Item = &'a Fact<D>> {
        self.linked(fact, Relation::UsedBy, Relation::Uses)
    }
}
