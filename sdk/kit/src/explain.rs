//! What holds a resource, whoever's it is.

use std::collections::{BTreeMap, BTreeSet};

use khost_judge::{Fact, Judge, Judgement, Key, Question, Verdict};
use khost_sdk::{Explanation, Query, Subject, Thing};

use crate::gaps::gaps;
use crate::item::key;
use crate::stock::Stock;

/// The query by which to read a stock for [`Stock::explain`].
pub fn every_cluster() -> Query {
    let (source, clusters, skipped_kinds, memo) = Default::default();
    Query { source, clusters, others: true, brief: true, leftovers: false, skipped_kinds, memo }
}

impl<D: 'static> Stock<D> {
    /// Answers `khost why`, for a stock with every cluster and all that is near the subjects. Each of those is an id as
    /// it was given, with the key that it stands for. One that was not read is left out.
    pub fn explain<J: Judge<D>>(
        mut self,
        subjects: impl IntoIterator<Item = (String, Key)>,
        judge_of: impl FnOnce(Vec<Fact<D>>) -> J,
    ) -> Explanation {
        let judge = judge_of(std::mem::take(&mut self.facts).into_values().collect());
        let judged = |name: String| (judge.judge(&Question::listed(&name)), name);
        let judgements: Vec<_> = judge.clusters().into_iter().map(judged).collect();
        let owners = Owners::of(&judgements);
        let subject = |(id, key): (String, Key)| {
            let fact = judge.inventory().get(&key)?;
            // The rules may know of more than the facts do, such as a machine that needs a gateway.
            let verdicts = judgements.iter().filter(|(it, _)| it.owns(&key)).flat_map(|(it, _)| &it.verdicts);
            let linked = verdicts.filter(|it| it.blocks.contains(&key)).filter_map(|it| judge.inventory().get(&it.key));
            let holders = judge.holders(fact).into_iter().chain(linked).filter(|holder| holder.key != key);
            let holders: BTreeMap<_, _> = holders.map(|holder| (&holder.key, owners.thing(&judge, holder))).collect();
            Some(Subject { id, thing: owners.thing(&judge, fact), holders: holders.into_values().collect() })
        };
        let subjects: Vec<_> = subjects.into_iter().filter_map(subject).collect();

        let things = subjects.iter().flat_map(|subject| subject.holders.iter().chain([&subject.thing]));
        let named: BTreeSet<_> = things.filter_map(|thing| thing.cluster.as_ref()).collect();
        let outlined = judgements.iter().filter(|(_, name)| named.contains(name));
        let outlines = outlined.filter_map(|(it, name)| self.outline(name.clone(), it.outline.clone())).collect();
        let gaps = gaps(&self.misses, &judge, &Question::default(), &Judgement::default());
        Explanation { subjects, outlines, gaps }
    }
}

/// The cluster of each resource that has one, with its verdict there.
struct Owners<'j>(BTreeMap<&'j Key, (&'j String, &'j Verdict)>);

impl<'j> Owners<'j> {
    fn of(judgements: &'j [(Judgement, String)]) -> Self {
        let owned = judgements.iter().flat_map(|(it, name)| it.owned().map(move |verdict| (name, verdict)));
        Self(owned.map(|(name, verdict)| (&verdict.key, (name, verdict))).collect())
    }

    fn thing<D>(&self, judge: &impl Judge<D>, fact: &Fact<D>) -> Thing {
        // A part that gets no verdict of its own, such as a balancer's interface, is whoever's its whole is.
        let owner = [fact].into_iter().chain(judge.inventory().wholes(fact)).find_map(|it| self.0.get(&it.key));
        Thing {
            key: key(&fact.key),
            what: judge.what(fact),
            cluster: owner.map(|(name, _)| (*name).clone()),
            leftover: owner.is_some_and(|(_, verdict)| verdict.traits.leftover),
        }
    }
}
