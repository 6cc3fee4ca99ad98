//! Tables of cases for each installer, and the invariants on seeded projects.

mod build;
mod cluster_api;
mod controllers;
mod gke;
mod kops;
mod nat;
mod openshift;
mod properties;

use super::{Breadth, Fact, Project};
use khost_judge::{Claim, Evidence, Judgement, Key, Question, Remembered, Verdict};

const REGION: &str = "us-central1";

/// The claim that a fact should get, if it should be reported at all.
type Expected = Option<Claim>;
const OURS: Expected = Some(Claim::Owned);
const SHARED: Expected = Some(Claim::Shared);
const HOLDER: Expected = Some(Claim::Foreign);
const DOUBTFUL: Expected = Some(Claim::Doubtful);
const UNSEEN: Expected = None;

/// A rule in words, and the facts that show it.
type Case = (&'static str, Vec<(Fact, Expected)>);

fn ask(question: &Question, facts: Vec<Fact>) -> Judgement {
    Project::new(facts, REGION).judge(question, Breadth::WithOrphans)
}

fn judge(cluster: &str, facts: Vec<Fact>) -> Judgement {
    ask(&Question::new(cluster), facts)
}

/// Judges each case by itself beside `base`. A case's fact replaces one of the same key.
fn check(cluster: &str, base: &[Fact], cases: Vec<Case>) {
    for (rule, rows) in cases {
        let judgement = judge(cluster, base.iter().chain(rows.iter().map(|(fact, _)| fact)).cloned().collect());
        assert_eq!(judgement.stops, [], "{rule}");
        for (fact, expected) in rows {
            let verdict = judgement.verdict(&fact.key);
            assert_eq!(verdict.map(|verdict| verdict.claim), expected, "{rule}: {} is {verdict:?}", fact.key);
        }
    }
}

fn all(facts: Vec<Fact>, expected: Expected) -> Vec<(Fact, Expected)> {
    facts.into_iter().map(|fact| (fact, expected)).collect()
}

fn without(facts: &[Fact], kinds: &[&str]) -> Vec<Fact> {
    facts.iter().filter(|fact| !kinds.contains(&fact.key.kind)).cloned().collect()
}

fn keys(facts: &[Fact]) -> Vec<Key> {
    let mut keys: Vec<_> = facts.iter().map(|fact| fact.key.clone()).collect();
    keys.sort();
    keys.dedup();
    keys
}

fn owned(judgement: &Judgement) -> Vec<Key> {
    judgement.owned().map(|verdict| verdict.key.clone()).collect()
}

fn verdict<'j>(judgement: &'j Judgement, fact: &Fact) -> &'j Verdict {
    judgement.verdict(&fact.key).unwrap_or_else(|| panic!("{} has no verdict", fact.key))
}

fn ties(verdict: &Verdict) -> Vec<&Key> {
    verdict.evidence.iter().filter_map(|it| if let Evidence::Tie { to, .. } = it { Some(to) } else { None }).collect()
}

/// The question of a later listing in the same run.
fn later(cluster: &str, first: &Judgement) -> Question {
    let remember = |verdict: &Verdict| Remembered {
        key: verdict.key.clone(),
        tagged: verdict.evidence.iter().any(|evidence| matches!(evidence, Evidence::Tag(_))),
    };
    Question { remembered: first.owned().map(remember).collect(), ..Question::new(cluster) }
}

fn stop_of(cluster: &str, facts: Vec<Fact>) -> String {
    format!("{:?}", judge(cluster, facts).stops)
}
