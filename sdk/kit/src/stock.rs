//! One listing: read the account once, and have it judged for each cluster.

use std::collections::{BTreeMap, BTreeSet};

use khost_judge::{self as judge, Fact, Judge, Judgement, Key, Question, Remembered};
use khost_sdk::{Error, Evidence, Finding, Outline, Outlined, Query, Result, Scope, State, Survey, Wanted, join_all};

use crate::gaps::{Extent, Miss, gaps};
use crate::item::{item, word};
use crate::kind::Kind;
use crate::resource::{Handle, Resource};

/// All that has been read.
pub struct Stock<D = ()> {
    pub facts: BTreeMap<Key, Fact<D>>,
    pub handles: BTreeMap<Key, Handle>,
    pub misses: Vec<Miss>,
    kinds: Vec<&'static str>,
}

impl<D: 'static> Stock<D> {
    /// An empty one, for a cloud that reads in waves of its own.
    pub fn new(kinds: &[&dyn Kind<D>]) -> Self {
        let kinds = kinds.iter().map(|kind| kind.name()).collect();
        Self { facts: BTreeMap::new(), handles: BTreeMap::new(), misses: Vec::new(), kinds }
    }

    /// Lists all kinds side by side.
    pub async fn list(kinds: &[&dyn Kind<D>], scope: &Scope, query: &Query) -> Self {
        let mut stock = Self::new(kinds);
        let lists = join_all(kinds.iter().map(|kind| kind.list(scope, query))).await;
        let is_all_denied = lists.iter().all(|list| matches!(list, Err(Error::Denied(_))));
        for (kind, list) in kinds.iter().zip(lists) {
            match list {
                Err(error) if is_all_denied => stock.miss(kind.name(), error, Extent::Account),
                list => stock.take(kind.name(), list),
            }
        }
        stock
    }

    /// It replaces an earlier one of its key.
    pub fn add(&mut self, Resource { fact, handle }: Resource<D>) {
        self.handles.insert(fact.key.clone(), Handle { raw: Default::default(), ..handle });
        self.facts.insert(fact.key.clone(), fact);
    }

    /// Adds a list, or notes that the kind could not be read.
    pub fn take(&mut self, kind: &'static str, list: Result<Vec<Resource<D>>, impl Into<Error>>) {
        match list {
            Ok(resources) => resources.into_iter().for_each(|resource| self.add(resource)),
            Err(error) => self.miss(kind, error, Extent::Kind),
        }
    }

    pub fn miss(&mut self, kind: &'static str, error: impl Into<Error>, extent: Extent) {
        let miss = Miss { kind, error: error.into(), extent };
        if !self.misses.contains(&miss) {
            self.misses.push(miss);
        }
    }

    pub fn get(&self, key: &Key) -> Option<Resource<D>>
    where
        D: Clone,
    {
        Some(Resource { fact: self.facts.get(key)?.clone(), handle: self.handles.get(key)?.clone() })
    }

    /// One for each cluster that the query names.
    pub fn questions(&self, query: &Query) -> Vec<Question> {
        query.clusters.iter().map(|wanted| self.question(wanted, query.leftovers)).collect()
    }

    fn question(&self, wanted: &Wanted, leftovers: bool) -> Question {
        let words = wanted.known.iter().filter_map(word).collect();
        let mut question = Question { leftovers, words, ..Question::new(&wanted.name) };
        for item in &wanted.remembered {
            let Some(kind) = self.kinds.iter().find(|&&kind| kind == item.key.kind) else { continue };
            let key = Key::new(kind, &item.key.id);
            if self.handles.get(&key).is_none_or(|handle| handle.is_of(item)) {
                let tagged = item.evidence.iter().any(|evidence| matches!(evidence, Evidence::Tag(_)));
                question.remembered.push(Remembered { key, tagged });
            } else {
                question.replaced.insert(key);
            }
        }
        question
    }

    /// Answers the query, given the cloud's way to make a judge of the facts. The survey has no memo.
    pub fn survey<J: Judge<D>>(mut self, query: &Query, judge_of: impl FnOnce(Vec<Fact<D>>) -> J) -> Outlined {
        let judge = judge_of(std::mem::take(&mut self.facts).into_values().collect());
        let mut questions = self.questions(query);
        let mut survey = Survey { findings: Vec::new(), gaps: Vec::new(), memo: "null".into() };
        if query.others {
            let named: BTreeSet<_> = query.clusters.iter().map(|wanted| &wanted.name).collect();
            let others = judge.clusters().into_iter().filter(|name| !named.contains(name));
            questions.extend(others.map(|name| Question { leftovers: query.leftovers, ..Question::listed(name) }));
            survey.gaps = gaps(&self.misses, &judge, &Question::default(), &Judgement::default());
        }
        let mut outlines = Vec::new();
        for question in questions {
            let judgement = judge.judge(&question);
            // A name that only others' resources bear is no cluster. But a sweep must hear of a wrong region.
            let is_misplaced = judgement.stops.iter().any(|stop| matches!(stop, judge::Stop::Invalid(_)));
            if question.by_name || is_misplaced || judgement.owned().next().is_some() {
                survey.findings.push(self.finding(&judge, &question, &judgement));
                outlines.extend(self.outline(question.cluster, judgement.outline));
            }
        }
        (survey, outlines)
    }

    fn finding(&self, judge: &impl Judge<D>, question: &Question, judgement: &Judgement) -> Finding {
        let items = judgement.verdicts.iter().filter_map(|verdict| {
            Some(item(verdict, judgement, judge.inventory().get(&verdict.key)?, self.handles.get(&verdict.key)?))
        });
        Finding {
            cluster: question.cluster.clone(),
            installers: judgement.installers.iter().map(|installer| installer.name().into()).collect(),
            items: items.collect(),
            gaps: gaps(&self.misses, judge, question, judgement),
        }
    }

    /// None if the rules cannot tell in principle.
    pub(crate) fn outline(
        &self,
        cluster: String,
        judge::Outline { state, networks, told_by }: judge::Outline,
    ) -> Option<Outline> {
        let hides_it = |miss: &Miss| match miss.extent {
            Extent::Detail => false,
            Extent::Part | Extent::Kind => told_by.contains(&miss.kind),
            Extent::Account => true,
        };
        let state = match state {
            judge::State::Running(sign) => State::Running(sign),
            judge::State::Gone if self.misses.iter().any(hides_it) => State::Unknown,
            judge::State::Gone => State::Gone,
            judge::State::Unknown if told_by.is_empty() => return None,
            judge::State::Unknown => State::Unknown,
        };
        Some(Outline { cluster, state, networks })
    }
}
