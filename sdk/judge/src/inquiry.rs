//! The judging of one cluster's name, under the rules that hold on every cloud.
//!
//! A mark against wins, a mark for the cluster is enough, and what a deletion takes along is the cluster's too.
//! An installer's rules add ties and names. They run in rounds until nothing changes, and a round sees only what
//! earlier ones claimed. So the order of rules and facts does not matter, and no two ties prove each other.

use std::collections::{BTreeMap, BTreeSet};

use crate::fact::{Fact, Key, Life, Tags};
use crate::inventory::Inventory;
use crate::mark::{Mark, Stance};
use crate::verdict::{Evidence, Installer, Stop};

/// What is asked of the judge.
#[derive(Clone, Debug, Default)]
pub struct Question {
    pub cluster: String,
    /// Claim only what controllers made.
    pub leftovers: bool,
    /// The user gave the name. Otherwise it was read from the account.
    pub by_name: bool,
    pub remembered: Vec<Remembered>,
    /// What was ours too, and is listed now as another incarnation, such as a record with other targets.
    pub replaced: BTreeSet<Key>,
    /// What the cluster's own API says, under `--kubeconfig`.
    pub words: Vec<Word>,
}

/// One thing that the cluster's own API says is its. See [`witness`](crate::witness).
#[derive(Clone, Debug)]
pub struct Word {
    pub sort: Sort,
    pub id: String,
    /// The evidence, such as "the Ingress web/site has it in its status".
    pub note: String,
    /// For a volume, such as "claim web/data".
    pub served: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sort {
    /// The id is a driver's handle.
    Volume,
    /// The id is a host name or an IP address.
    Balancer,
    /// The API server's address. It claims nothing, and is added to the evidence of what is ours anyway.
    Endpoint,
}

impl Question {
    pub fn new(cluster: impl Into<String>) -> Self {
        Self { cluster: cluster.into(), by_name: true, ..Self::default() }
    }

    /// For a name that was read from the account.
    pub fn listed(cluster: impl Into<String>) -> Self {
        Self { by_name: false, ..Self::new(cluster) }
    }
}

/// A resource that an earlier listing showed as the cluster's, gone or not.
/// It shows that the cluster was here and what to read, and never makes the resource ours: only the host brings
/// one back.
#[derive(Clone, Debug)]
pub struct Remembered {
    pub key: Key,
    /// Its evidence had a tag.
    pub tagged: bool,
}

/// Facts by key, each with something said of it.
pub(crate) type Said<'a, D, T> = BTreeMap<&'a Key, (&'a Fact<D>, T)>;

/// What rules say in one round. Only the last round's counts, when all that is ours is known.
pub(crate) struct Remarks<'a, D> {
    pub doubts: Said<'a, D, String>,
    pub mentions: Said<'a, D, String>,
    pub installers: BTreeSet<Installer>,
    pub stops: BTreeSet<Stop>,
}

impl<D> Default for Remarks<'_, D> {
    fn default() -> Self {
        Self { doubts: Said::new(), mentions: Said::new(), installers: BTreeSet::new(), stops: BTreeSet::new() }
    }
}

/// Rules read the inventory and what is ours so far, and answer with `claim`, `spare`, `doubt` or `stop`.
///
/// A rule may claim on the ground that other things *are* ours, never that they are not: they may be in the next round.
pub struct Inquiry<'a, D = ()> {
    pub inventory: &'a Inventory<D>,
    pub question: &'a Question,
    spellings: Vec<String>,
    remembered: BTreeSet<&'a Key>,
    has_mark: bool,
    pub(crate) ours: Said<'a, D, Vec<Evidence>>,
    /// This round's claims.
    staged: Said<'a, D, Vec<Evidence>>,
    pub(crate) spared: Said<'a, D, String>,
    /// Ours, and no part of this run.
    pub(crate) given_up: BTreeSet<&'a Key>,
    /// Something that was ours has been spared, so what rested on it must be judged again.
    revoked: bool,
    pub(crate) remarks: Remarks<'a, D>,
    pub(crate) witnessed: BTreeMap<&'a Key, &'a Word>,
}

impl<'a, D> Inquiry<'a, D> {
    /// `spellings` are the forms that marks give to this cluster's name, the name itself included.
    pub fn open(inventory: &'a Inventory<D>, question: &'a Question, mut spellings: Vec<String>) -> Self {
        spellings.sort();
        spellings.dedup();
        let mut inquiry = Self {
            inventory,
            question,
            spellings,
            remembered: question.remembered.iter().map(|earlier| &earlier.key).collect(),
            has_mark: false,
            ours: Said::new(),
            staged: Said::new(),
            spared: Said::new(),
            given_up: BTreeSet::new(),
            revoked: false,
            remarks: Remarks::default(),
            witnessed: BTreeMap::new(),
        };
        inquiry.has_mark = question.remembered.iter().any(|earlier| earlier.tagged)
            || inquiry.marked().into_iter().any(|fact| inquiry.own_marks(fact).any(Mark::proves));
        inquiry
    }

    /// Claims what is marked, then applies `rules` until they add nothing.
    pub fn settle(&mut self, rules: impl Fn(&mut Self)) {
        loop {
            self.ours.clear();
            self.revoked = false;
            self.claim_marked();
            self.commit();
            loop {
                self.remarks = Remarks::default();
                rules(self);
                self.claim_parts();
                if !self.commit() || self.revoked {
                    break;
                }
            }
            if !self.revoked {
                return;
            }
        }
    }

    fn claim_marked(&mut self) {
        for fact in self.marked() {
            let proof = self.own_marks(fact).find(|mark| mark.proves());
            if let Some(mark) = proof {
                self.claim(fact, mark.evidence.clone());
            }
        }
    }

    fn claim_parts(&mut self) {
        for whole in self.all_ours() {
            for part in self.inventory.parts(whole) {
                if !self.is_ours(&part.key) {
                    self.claim(part, Evidence::tie("goes with", whole));
                }
            }
        }
    }

    /// Whether the round claimed anything.
    fn commit(&mut self) -> bool {
        self.staged.retain(|key, _| !self.spared.contains_key(key));
        let grew = !self.staged.is_empty();
        for (key, (fact, mut evidence)) in std::mem::take(&mut self.staged) {
            evidence.sort();
            evidence.dedup();
            self.ours.insert(key, (fact, evidence));
        }
        grew
    }

    pub fn cluster(&self) -> &'a str {
        &self.question.cluster
    }

    /// Whether anything bears, or was seen to bear, a mark that proves the cluster. A common name counts only then.
    pub fn has_mark(&self) -> bool {
        self.has_mark
    }

    /// What has a mark of any stance for this cluster.
    pub fn marked(&self) -> Vec<&'a Fact<D>> {
        let found = self.spellings.iter().flat_map(|name| self.inventory.marked(name));
        let by_key: BTreeMap<_, _> = found.map(|fact| (&fact.key, fact)).collect();
        by_key.into_values().collect()
    }

    /// A fact's marks for this cluster.
    pub fn own_marks(&self, fact: &Fact<D>) -> impl Iterator<Item = &'a Mark> + use<'a, '_, D> {
        self.inventory.marks(fact).iter().filter(|mark| self.spellings.contains(&mark.cluster))
    }

    /// A mark that it has for another cluster.
    pub fn other_mark(&self, fact: &Fact<D>) -> Option<&'a Mark> {
        self.inventory.marks(fact).iter().find(|mark| !self.spellings.contains(&mark.cluster))
    }

    /// The mark by which this cluster only borrows it.
    pub fn dispute(&self, fact: &Fact<D>) -> Option<&'a Mark> {
        let overridden = self.own_marks(fact).any(|mark| mark.stance == Stance::Overriding);
        self.own_marks(fact).find(|mark| mark.disputes() && !overridden)
    }

    /// A mark with a value that an unknown installer may have written, if nothing else is against it.
    /// An empty value is the old way to say `shared`.
    pub(crate) fn unclear_mark(&self, fact: &Fact<D>) -> Option<&'a Mark> {
        let lends = |mark: &Mark| match &mark.evidence {
            Evidence::Tag(tag) if mark.stance == Stance::Unclear => tag.value.is_empty(),
            _ => mark.stance == Stance::Shared,
        };
        self.dispute(fact).filter(|_| self.bar(fact).is_none() && !self.own_marks(fact).any(lends))
    }

    /// What keeps it whatever the cluster's own marks say.
    fn bar(&self, fact: &Fact<D>) -> Option<Evidence> {
        if let Some(mark) = self.other_mark(fact) {
            return Some(Evidence::note(format!("it names another cluster, {}", mark.evidence)));
        }
        if let Tags::Unreadable(why) = &fact.tags {
            return Some(Evidence::note(format!("its tags cannot be read: {why}")));
        }
        self.spared.get(&fact.key).map(|(_, why)| Evidence::note(why))
    }

    /// The mark against it, if there is one.
    pub fn objection(&self, fact: &Fact<D>) -> Option<Evidence> {
        self.bar(fact).or_else(|| self.dispute(fact).map(|mark| mark.evidence.clone()))
    }

    pub fn is_doubted(&self, key: &Key) -> bool {
        self.remarks.doubts.contains_key(key)
    }

    pub fn is_ours(&self, key: &Key) -> bool {
        self.ours.contains_key(key)
    }

    /// Whether it is live and, so far, not ours.
    pub fn is_stranger(&self, fact: &Fact<D>) -> bool {
        fact.life == Life::Live && !self.is_ours(&fact.key)
    }

    /// Whether an earlier listing showed it as ours.
    pub fn was_ours(&self, key: &Key) -> bool {
        self.remembered.contains(key)
    }

    /// Whether its key was ours, for another incarnation.
    pub fn was_replaced(&self, key: &Key) -> bool {
        self.question.replaced.contains(key)
    }

    /// Whether the cluster's own API names it as a volume or a balancer. A controller made it, then.
    pub fn is_witnessed(&self, key: &Key) -> bool {
        self.witnessed.contains_key(key)
    }

    pub fn all_ours(&self) -> Vec<&'a Fact<D>> {
        self.ours.values().map(|(fact, _)| *fact).collect()
    }

    /// Ours so far, of one kind.
    pub fn ours(&self, kind: &'static str) -> Vec<&'a Fact<D>> {
        let Some(first) = self.inventory.of_kind(kind).first() else { return Vec::new() };
        let from_first = self.ours.range::<&Key, _>(&first.key..).map(|(_, (fact, _))| *fact);
        from_first.take_while(|fact| fact.is(kind)).collect()
    }

    /// Whether it was ours, and nothing proves or disputes that now. The host may bring it back.
    pub(crate) fn has_lapsed(&self, fact: &Fact<D>) -> bool {
        let is_open = self.is_stranger(fact) && !self.given_up.contains(&fact.key);
        self.was_ours(&fact.key) && is_open && self.objection(fact).is_none()
    }

    pub(crate) fn lapsed(&self) -> impl Iterator<Item = &'a Fact<D>> {
        self.remembered.iter().filter_map(|key| self.inventory.get(key)).filter(|fact| self.has_lapsed(fact))
    }

    /// Of one kind, what is ours and what the host may bring back. For rules about what holds them.
    pub fn may_go(&self, kind: &'static str) -> Vec<&'a Fact<D>> {
        self.ours(kind).into_iter().chain(self.lapsed().filter(|fact| fact.is(kind))).collect()
    }

    /// What a rule doubted or a hint names, and is not ours.
    pub fn doubtful(&self) -> Vec<&'a Fact<D>> {
        let candidates = self.remarks.doubts.values().map(|(fact, _)| *fact).chain(self.marked());
        candidates.filter(|fact| !self.is_ours(&fact.key) && self.objection(fact).is_none()).collect()
    }

    /// Those that left a mark or another sign.
    pub fn installers(&self) -> Vec<Installer> {
        let here = self.marked().into_iter().filter(|fact| !self.spared.contains_key(&fact.key));
        let by_marks = here.flat_map(|fact| self.own_marks(fact)).filter(|mark| mark.proves());
        let all = by_marks.filter_map(|mark| mark.installer).chain(self.remarks.installers.iter().copied());
        BTreeSet::from_iter(all).into_iter().collect()
    }

    /// Why it is ours. Empty if it is not.
    pub fn evidence(&self, key: &Key) -> &[Evidence] {
        self.ours.get(key).map_or(&[], |(_, evidence)| evidence)
    }

    /// Makes it ours from the next round on, unless a mark is against it. Claims of one round add up their evidence.
    pub fn claim(&mut self, fact: &'a Fact<D>, evidence: Evidence) {
        if !self.is_ours(&fact.key) && self.dispute(fact).is_none() {
            self.claim_despite_dispute(fact, evidence);
        }
    }

    /// As `claim`, for an installer's exception that beats this cluster's own `Shared` or `Unclear` mark.
    pub fn claim_despite_dispute(&mut self, fact: &'a Fact<D>, evidence: Evidence) {
        if self.is_ours(&fact.key) {
            return;
        }
        if self.bar(fact).is_none() {
            self.staged.entry(&fact.key).or_insert((fact, Vec::new())).1.push(evidence);
        } else if self.other_mark(fact).is_none() {
            // The plan should say why it stays.
            self.mention(fact, evidence.to_string());
        }
    }

    /// Claims it by a naming rule, given a sign that the installer made it. With no sign it is doubtful.
    pub fn claim_by_name(&mut self, fact: &'a Fact<D>, rule: &str, has_sign: bool) {
        if has_sign {
            self.claim(fact, Evidence::name(rule));
        } else {
            self.doubt(fact, format!("it is named {rule}, but nothing shows that the cluster's installer made it"));
        }
    }

    /// A mark against, found by a rule. It is final, so it must not rest on something's not being ours yet.
    pub fn spare(&mut self, fact: &'a Fact<D>, why: impl Into<String>) {
        self.revoked |= self.is_ours(&fact.key);
        self.spared.entry(&fact.key).or_insert((fact, why.into()));
    }

    /// Names it as doubtful, unless it turns out to be ours or has a mark against it.
    pub fn doubt(&mut self, fact: &'a Fact<D>, why: impl Into<String>) {
        if self.other_mark(fact).is_none() {
            self.remarks.doubts.entry(&fact.key).or_insert((fact, why.into()));
        }
    }

    /// Has the plan show it as not ours, unless it turns out to be.
    pub fn mention(&mut self, fact: &'a Fact<D>, why: impl Into<String>) {
        self.remarks.mentions.entry(&fact.key).or_insert((fact, why.into()));
    }

    /// Notes an installer that left a sign other than a mark of its own.
    pub fn found(&mut self, installer: Installer) {
        self.remarks.installers.insert(installer);
    }

    pub fn stop(&mut self, stop: Stop) {
        self.remarks.stops.insert(stop);
    }

    /// After `settle`: gives up all that `keep` refuses, as a run for leftovers does.
    /// Those then count as strangers, and are reported only if they hold something that is still ours.
    pub fn narrow(&mut self, keep: impl Fn(&Fact<D>) -> bool) {
        self.given_up.extend(self.ours.extract_if(.., |_, (fact, _)| !keep(fact)).map(|(key, _)| key));
        self.spared.retain(|_, (fact, _)| keep(fact));
        self.remarks.doubts.retain(|_, (fact, _)| keep(fact));
        self.remarks.mentions.retain(|_, (fact, _)| keep(fact));
    }
}
