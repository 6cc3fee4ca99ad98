//! A judge that is only a table of installers.

use crate::{Fact, Inquiry, Inventory, Judge, Judgement, Need, Question, Relation, Report, TagRule, witness};

/// One installer or controller. Start from [`Rules::NONE`], and fill in what it has.
pub struct Rules<D: 'static = ()> {
    /// Its tags that name a cluster.
    pub tags: &'static [TagRule<D>],
    /// One round of its rules for what has no such tag.
    pub claim: fn(&mut Inquiry<D>),
    /// The order of deletion, where no single resource shows it.
    pub order: fn(&mut Report<D>),
    /// Whether it made this from inside the cluster. `--leftovers` deletes nothing else.
    pub is_leftover: fn(&Fact<D>) -> bool,
    /// The cluster runs while it has one of these kinds.
    pub machines: &'static [&'static str],
    /// The kinds that a PersistentVolume, or a Service's or an Ingress's status, can name under `--kubeconfig`.
    pub volumes: &'static [&'static str],
    pub balancers: &'static [&'static str],
    /// Kinds that most clusters lack. If one may not be listed and the cluster shows no sign of it, that is a warning.
    pub rare: &'static [&'static str],
}

impl<D> Rules<D> {
    pub const NONE: Self = Self {
        tags: &[],
        claim: |_| {},
        order: |_| {},
        is_leftover: |_| false,
        machines: &[],
        volumes: &[],
        balancers: &[],
        rare: &[],
    };
}

pub struct Rulebook<D: 'static = ()> {
    inventory: Inventory<D>,
    all: &'static [Rules<D>],
}

impl<D> Rulebook<D> {
    pub fn new(facts: Vec<Fact<D>>, all: &'static [Rules<D>]) -> Self {
        let tag_rules: Vec<_> = all.iter().flat_map(|rules| rules.tags).collect();
        let marks_of = |fact: &Fact<D>| {
            fact.known_tags().iter().flat_map(|tag| tag_rules.iter().filter_map(|rule| rule.read(fact, tag))).collect()
        };
        Self { inventory: Inventory::new(facts, marks_of), all }
    }

    fn owned<'a>(&'a self, judgement: &'a Judgement) -> impl Iterator<Item = &'a Fact<D>> {
        judgement.owned().filter_map(|verdict| self.inventory.get(&verdict.key))
    }
}

impl<D> Judge<D> for Rulebook<D> {
    fn inventory(&self) -> &Inventory<D> {
        &self.inventory
    }

    fn judge(&self, question: &Question) -> Judgement {
        let mut inquiry = Inquiry::open(&self.inventory, question, vec![question.cluster.clone()]);
        inquiry.settle(|inquiry| {
            for rules in self.all {
                (rules.claim)(inquiry);
                witness::apply(inquiry, rules.volumes, rules.balancers, |inquiry, balancer| {
                    let stranger = balancer.related(Relation::Names).find(|key| !inquiry.is_ours(key))?;
                    Some(format!("it also leads to {stranger}"))
                });
            }
        });
        let witnessed = inquiry.witnessed.clone();
        let is_leftover = |fact: &Fact<D>| {
            witnessed.contains_key(&fact.key) || self.all.iter().any(|rules| (rules.is_leftover)(fact))
        };
        if question.leftovers {
            inquiry.narrow(is_leftover);
        }

        let mut report = Report::new(&inquiry);
        inquiry.all_ours().into_iter().filter(|fact| is_leftover(fact)).for_each(|fact| report.leftover(fact));
        let machines: Vec<_> = self.all.iter().flat_map(|rules| rules.machines).copied().collect();
        if !machines.is_empty() {
            report.runs(&machines, |_| true);
        }
        self.all.iter().for_each(|rules| (rules.order)(&mut report));
        report.conclude()
    }

    fn need(&self, _: &Question, judgement: &Judgement, kind: &str) -> Need {
        let is_rare = self.all.iter().any(|rules| rules.rare.contains(&kind));
        let has_sign = self.owned(judgement).any(|fact| fact.referred(kind).next().is_some());
        if is_rare && !has_sign { Need::NoSign } else { Need::Expected }
    }

    fn relying(&self, judgement: &Judgement, kind: &str) -> Vec<&'static str> {
        let is_used = |fact: &&Fact<D>| fact.related(Relation::UsedBy).any(|user| user.kind == kind);
        self.owned(judgement).filter(is_used).map(|fact| fact.key.kind).collect()
    }
}
