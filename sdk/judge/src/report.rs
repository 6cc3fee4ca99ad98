//! From a settled inquiry to a judgement: which resources are reported, and with which edges.
//!
//! What stays holds what it needs. The judge only reports the holder with its edge; the host spreads the hold.

use std::collections::{BTreeMap, BTreeSet};

use crate::fact::{Fact, Key, Life, Protection, Relation, Tag};
use crate::inquiry::{Inquiry, Said, Sort};
use crate::mark::Stance;
use crate::record::canonical;
use crate::unplaced;
use crate::verdict::{Claim, Evidence, Judgement, Outline, State, Traits, Verdict};

/// The user's ways to keep a thing, and what drivers write on a claim's volume.
const PRECIOUS_TAGS: [&str; 5] = [
    "khost-keep",
    "keep-until",
    "kubernetes.io/created-for/pv/name",
    "kubernetes.io/created-for/pvc/name",
    "CSIVolumeName",
];

/// A settled inquiry, to which a cloud adds the edges and traits that no single fact shows.
pub struct Report<'i, 'a, D = ()> {
    pub inquiry: &'i Inquiry<'a, D>,
    links: Vec<(&'a Fact<D>, Relation, &'a Fact<D>)>,
    unlinked: BTreeSet<(&'a Key, Relation, &'a Key)>,
    protections: BTreeMap<&'a Key, Protection>,
    hidden: BTreeSet<&'a Key>,
    control_planes: BTreeSet<&'a Key>,
    leftovers: BTreeSet<&'a Key>,
    no_data: BTreeSet<&'a Key>,
    unsupported: BTreeSet<&'a Key>,
    /// What only bears the cluster's name, leads to it or was once its own, with the note that says so.
    unplaced: Said<'a, D, String>,
    outline: Outline,
    stores_data: fn(&Fact<D>) -> bool,
}

impl<'i, 'a, D> Report<'i, 'a, D> {
    pub fn new(inquiry: &'i Inquiry<'a, D>) -> Self {
        Self {
            inquiry,
            links: Vec::new(),
            unlinked: BTreeSet::new(),
            protections: BTreeMap::new(),
            hidden: BTreeSet::new(),
            control_planes: BTreeSet::new(),
            leftovers: BTreeSet::new(),
            no_data: BTreeSet::new(),
            unsupported: BTreeSet::new(),
            unplaced: unplaced::namesakes(inquiry),
            outline: Outline::default(),
            stores_data: |_| false,
        }
    }

    /// Counts as if `from` had this reference.
    pub fn link(&mut self, from: &'a Fact<D>, relation: Relation, to: &'a Fact<D>) {
        self.links.push((from, relation, to));
    }

    /// For what the cloud would delete though `user` stops working without it. If `user` stays, so does `needed`.
    pub fn needs(&mut self, user: &'a Fact<D>, needed: &'a Fact<D>) {
        // One that goes need not be gone first.
        let relation = if self.inquiry.is_ours(&user.key) { Relation::Recreates } else { Relation::Uses };
        self.link(user, relation, needed);
    }

    /// For a `part` that uses `whole`: if the user keeps `whole`, this stays too, as a zone's records do.
    pub fn serves(&mut self, part: &'a Fact<D>, whole: &'a Fact<D>) {
        self.link(part, Relation::Recreates, whole);
    }

    /// Leaves out this edge, whether a fact or a link gives it. `Contains` stands for `PartOf` the other way too.
    pub fn unlink(&mut self, from: &'a Fact<D>, relation: Relation, to: &'a Fact<D>) {
        self.unlinked.insert((&from.key, relation, &to.key));
        if relation == Relation::Contains {
            self.unlinked.insert((&to.key, Relation::PartOf, &from.key));
        }
    }

    /// For a protection that another resource gives it.
    pub fn protect(&mut self, fact: &'a Fact<D>, protection: Protection) {
        self.protections.insert(&fact.key, protection);
    }

    pub fn is_hidden(&self, fact: &Fact<D>) -> bool {
        self.hidden.contains(&fact.key)
    }

    /// Gives it no verdict, as if it were implicit.
    pub fn hide(&mut self, fact: &'a Fact<D>) {
        self.hidden.insert(&fact.key);
    }

    pub fn control_plane(&mut self, fact: &'a Fact<D>) {
        self.control_planes.insert(&fact.key);
    }

    pub fn leftover(&mut self, fact: &'a Fact<D>) {
        self.leftovers.insert(&fact.key);
    }

    /// For a disk that only other facts show to hold no users' data, such as a node's own.
    pub fn no_data(&mut self, fact: &'a Fact<D>) {
        self.no_data.insert(&fact.key);
    }

    /// Tells users' data among the parts of what is not ours, so that `--also` on the whole does not take it unseen.
    pub fn data_in_strangers(&mut self, stores_data: fn(&Fact<D>) -> bool) {
        self.stores_data = stores_data;
    }

    /// If it is ours, it is named and stays.
    pub fn unsupported(&mut self, fact: &'a Fact<D>) {
        self.unsupported.insert(&fact.key);
    }

    /// The cluster runs while it has a live resource of these kinds that `counts`: a control plane, or a machine.
    pub fn runs(&mut self, kinds: &[&'static str], counts: impl Fn(&Fact<D>) -> bool) {
        let own = self.whole_cluster();
        let live = |kind| own.iter().find(|fact| fact.is(kind) && fact.life == Life::Live && counts(fact));
        let sign = kinds.iter().copied().find_map(live);
        self.outline.state = sign.map_or(State::Gone, |fact| State::Running(fact.title()));
        self.outline.told_by = kinds.into();
    }

    /// These are not worth naming just for bearing the cluster's name, such as what is in another region.
    pub fn leave_unnamed(&mut self, is_unrelated: impl Fn(&Fact<D>) -> bool) {
        self.unplaced.retain(|_, (fact, _)| !is_unrelated(fact));
    }

    /// What is ours, with what a run for leftovers gave up.
    fn whole_cluster(&self) -> Vec<&'a Fact<D>> {
        let given_up = self.inquiry.given_up.iter().filter_map(|key| self.inquiry.inventory.get(key));
        self.inquiry.all_ours().into_iter().chain(given_up).filter(|fact| fact.life != Life::Ended).collect()
    }

    pub fn conclude(mut self) -> Judgement {
        let going = self.inquiry.all_ours().into_iter().filter(|fact| self.is_going(fact));
        let dangling = unplaced::dangling_records(self.inquiry, going);
        self.unplaced.extend(dangling);
        for fact in self.inquiry.lapsed() {
            self.unplaced
                .entry(&fact.key)
                .or_insert((fact, "it was the cluster's, and nothing proves that now".into()));
        }
        let placed = self.placed();
        self.unplaced.retain(|key, _| !placed.contains_key(key));
        let reported = self.reported(placed);
        let mut verdicts: BTreeMap<_, _> = reported.iter().map(|(&key, fact)| (key, self.verdict(fact))).collect();
        let own_references = reported
            .values()
            .flat_map(|fact| fact.references.iter().map(|reference| (&fact.key, reference.relation, &reference.to)));
        let links = self.links.iter().map(|(from, relation, to)| (&from.key, *relation, &to.key));
        for (from, relation, to) in own_references.chain(links) {
            let is_wanted = from != to && !self.unlinked.contains(&(from, relation, to));
            // The host must know of a part that could not be listed, in case the user skips its kind.
            let is_unlisted_part = relation == Relation::Contains
                && self.inquiry.is_ours(from)
                && self.inquiry.inventory.get(to).is_none();
            if is_wanted && reported.contains_key(from) && (reported.contains_key(to) || is_unlisted_part) {
                add_edge(&mut verdicts, from, relation, to);
            }
        }
        self.drop_waits_for_wholes(&mut verdicts);

        let inquiry = self.inquiry;
        let networks: BTreeSet<_> = self.whole_cluster().into_iter().filter_map(|fact| fact.network.clone()).collect();
        Judgement {
            outline: Outline { networks: networks.into_iter().collect(), ..self.outline },
            installers: inquiry.installers(),
            verdicts: verdicts.into_values().collect(),
            stops: inquiry.remarks.stops.iter().cloned().collect(),
        }
    }

    fn is_visible(&self, fact: &Fact<D>) -> bool {
        !fact.implicit && fact.life != Life::Ended && !self.hidden.contains(&fact.key)
    }

    /// Of one that is ours.
    fn is_going(&self, fact: &Fact<D>) -> bool {
        fact.life != Life::Ended && !self.unsupported.contains(&fact.key)
    }

    /// What a mark or a rule spoke of, what holds ours, and what ours would take along.
    fn placed(&self) -> BTreeMap<&'a Key, &'a Fact<D>> {
        let inquiry = self.inquiry;
        let inventory = inquiry.inventory;
        let ours = inquiry.all_ours();
        let mut others: Vec<_> = if inquiry.question.leftovers { Vec::new() } else { inquiry.marked() };
        for said in [&inquiry.spared, &inquiry.remarks.doubts, &inquiry.remarks.mentions] {
            others.extend(said.values().map(|(fact, _)| *fact));
        }

        let going = || ours.iter().filter(|fact| self.is_going(fact));
        let may_go = |fact: &Fact<D>| inquiry.is_ours(&fact.key) || inquiry.has_lapsed(fact);
        let linked_holders = self.links.iter().filter_map(|&(from, relation, to)| match relation {
            Relation::Uses if may_go(to) => Some(from),
            Relation::UsedBy if may_go(from) => Some(to),
            _ => None,
        });
        let holders =
            going().copied().chain(inquiry.lapsed()).flat_map(|fact| inventory.users(fact)).chain(linked_holders);
        others.extend(holders.filter(|holder| !self.is_stood_for(holder)));
        others.extend(going().flat_map(|fact| inventory.parts(fact)));
        others.into_iter().map(|fact| (&fact.key, fact)).collect()
    }

    fn reported(&mut self, placed: BTreeMap<&'a Key, &'a Fact<D>>) -> BTreeMap<&'a Key, &'a Fact<D>> {
        let inquiry = self.inquiry;
        let others = placed.into_values().chain(self.unplaced.values().map(|(fact, _)| *fact));
        let others: Vec<_> = others.filter(|fact| inquiry.is_stranger(fact)).collect();
        let mut all = [inquiry.all_ours(), others.clone()].concat();
        let is_addable = |fact: &&Fact<D>| inquiry.objection(fact).is_none() || inquiry.unclear_mark(fact).is_some();
        // The user may add a blocker or a doubtful thing. A part that is reported then holds it, until it is added too.
        for whole in others.into_iter().filter(is_addable) {
            for part in inquiry.inventory.all_parts(whole) {
                if self.is_precious(part) {
                    self.link(whole, Relation::Contains, part);
                    all.push(part);
                }
            }
        }
        all.into_iter().filter(|fact| self.is_visible(fact)).map(|fact| (&fact.key, fact)).collect()
    }

    fn is_precious(&self, part: &Fact<D>) -> bool {
        let says_so = |tag: &Tag| PRECIOUS_TAGS.iter().any(|name| tag.name.eq_ignore_ascii_case(name));
        let is_protected = part.protection.is_some() || self.inquiry.objection(part).is_some();
        is_protected || part.known_tags().iter().any(says_so) || (self.stores_data)(part)
    }

    /// An interface that ends with a stranger's instance is no blocker of its own, if the instance holds the same.
    fn is_stood_for(&self, part: &'a Fact<D>) -> bool {
        let inquiry = self.inquiry;
        let held = || part.related(Relation::Uses).filter(|key| inquiry.is_ours(key));
        let mut wholes = part.related(Relation::PartOf).filter_map(|key| inquiry.inventory.get(key));
        wholes.any(|whole| {
            let holds = |key| whole.related(Relation::Uses).any(|used| used == key);
            !inquiry.is_ours(&whole.key) && held().next().is_some() && held().all(holds)
        })
    }

    fn verdict(&self, fact: &Fact<D>) -> Verdict {
        let (claim, evidence) = self.claim(fact);
        let word = self.inquiry.witnessed.get(&fact.key);
        let traits = Traits {
            control_plane: self.control_planes.contains(&fact.key),
            global: fact.global,
            leftover: self.leftovers.contains(&fact.key),
            no_data: self.no_data.contains(&fact.key) && word.is_none(),
        };
        Verdict {
            key: fact.key.clone(),
            claim,
            evidence,
            traits,
            protection: fact.protection.as_ref().or(self.protections.get(&fact.key)).cloned(),
            served: word.and_then(|word| word.served.clone()),
            blocks: Vec::new(),
            blocked_by: Vec::new(),
            recreates: Vec::new(),
            takes_along: Vec::new(),
        }
    }

    fn claim(&self, fact: &Fact<D>) -> (Claim, Vec<Evidence>) {
        let inquiry = self.inquiry;
        if inquiry.is_ours(&fact.key) {
            let claim = if self.unsupported.contains(&fact.key) { Claim::Unsupported } else { Claim::Owned };
            let endpoints = inquiry.question.words.iter().filter(|word| word.sort == Sort::Endpoint);
            let notes = endpoints.filter(|word| fact.addresses.contains(&canonical(&word.id)));
            let notes = notes.map(|word| Evidence::note(&word.note));
            return (claim, inquiry.evidence(&fact.key).iter().cloned().chain(notes).collect());
        }
        if let Some(mark) = inquiry.unclear_mark(fact) {
            let why = format!("it has {}, which is neither owned nor shared", mark.evidence);
            return (Claim::Doubtful, vec![Evidence::Note(why)]);
        }
        if let Some(objection) = inquiry.objection(fact) {
            return (Claim::Shared, vec![objection]);
        }
        let (claim, why) = if let Some((_, why)) = inquiry.remarks.doubts.get(&fact.key) {
            (Claim::Doubtful, why.clone())
        } else if let Some((_, why)) = self.unplaced.get(&fact.key) {
            (Claim::Doubtful, why.clone())
        } else if inquiry.given_up.contains(&fact.key) {
            // Not as a stranger's, which the user would be invited to add.
            (Claim::Shared, "it is the cluster's own, and no controller made it".into())
        } else if let Some((_, why)) = inquiry.remarks.mentions.get(&fact.key) {
            (Claim::Foreign, why.clone())
        } else if inquiry.question.leftovers {
            (Claim::Foreign, "no controller of the cluster made it".into())
        } else if let Some(hint) = inquiry.own_marks(fact).find(|mark| mark.stance == Stance::Hint) {
            (Claim::Doubtful, format!("it has only {}, which people also write by hand", hint.evidence))
        } else {
            (Claim::Foreign, "it has no tag or label of the cluster".into())
        };
        (claim, vec![Evidence::Note(why)])
    }

    /// A part is left to the deletion that takes it along, so it need not also wait for it. Also sorts the edges.
    fn drop_waits_for_wholes(&self, verdicts: &mut BTreeMap<&Key, Verdict>) {
        let going = verdicts.values().filter(|verdict| verdict.claim == Claim::Owned);
        let taken: BTreeSet<(Key, Key)> =
            going.flat_map(|whole| whole.takes_along.iter().map(|part| (part.clone(), whole.key.clone()))).collect();
        for verdict in verdicts.values_mut() {
            verdict.blocked_by.retain(|user| !taken.contains(&(verdict.key.clone(), user.clone())));
            for edges in
                [&mut verdict.blocks, &mut verdict.blocked_by, &mut verdict.recreates, &mut verdict.takes_along]
            {
                edges.sort();
                edges.dedup();
            }
        }
    }
}

fn add_edge(verdicts: &mut BTreeMap<&Key, Verdict>, from: &Key, relation: Relation, to: &Key) {
    let (subject, object) = if relation == Relation::PartOf { (to, from) } else { (from, to) };
    let Some(verdict) = verdicts.get_mut(subject) else { return };
    let edges = match relation {
        Relation::Uses => &mut verdict.blocks,
        Relation::UsedBy => &mut verdict.blocked_by,
        Relation::Contains | Relation::PartOf => &mut verdict.takes_along,
        Relation::Recreates => &mut verdict.recreates,
        Relation::Names => return,
    };
    edges.push(object.clone());
}
