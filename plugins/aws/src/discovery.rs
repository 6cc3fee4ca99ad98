//! One listing: read the account once, and have it judged for each cluster.

use std::collections::BTreeSet;

use crate::rules::kind::{STACK_MEMBER, UNSUPPORTED};
use crate::rules::{Account, Settings};
use khost_judge::{Key, Question, Remembered};
use khost_sdk::v0_2::{Evidence, Item, Query, Result, Scope, Survey, json};

use crate::reading::Reading;
use crate::survey::Stock;
use crate::{finding, gaps, kinds};

pub async fn discover(scope: &Scope, query: &Query) -> Result<Survey> {
    let region = scope.require("region")?;
    let settings = Settings { region: region.into(), vpc: scope.setting("vpc").map(String::from) };
    let reading = Reading::new(region, query);
    let mut stock = Stock::list(&reading).await;
    // Each wave reads only what none before it has, so this ends.
    loop {
        let named = named_questions(query, &stock);
        let leads = stock.consult(&settings, |account| account.leads(&all_questions(query, named, account)));
        if !stock.follow(&reading, &leads).await {
            break;
        }
    }
    drop_members_from_others(&mut stock);

    let (named, failures) = (named_questions(query, &stock), std::mem::take(&mut stock.failures));
    let judged = stock.consult(&settings, |account| {
        let judge = |question: Question| {
            let expected: BTreeSet<_> =
                failures.keys().copied().filter(|kind| account.expects(&question, kind)).collect();
            (account.judge(&question), expected, question.cluster)
        };
        all_questions(query, named, account).into_iter().map(judge).collect::<Vec<_>>()
    });
    let (mut memo, warnings) = (reading.memo.take(), reading.warnings.take());
    let mut findings = Vec::new();
    for (judgement, expected, cluster) in judged {
        // What a plan shows is always read afresh.
        judgement.verdicts.iter().for_each(|verdict| memo.forget_tags(&verdict.key));
        let mut gaps = gaps::of_cluster(&failures, &expected, &judgement, &stock.facts);
        gaps.extend(warnings.iter().map(gaps::warning));
        findings.push(finding::finding(cluster, &judgement, gaps, &stock));
    }
    let gaps = if query.others { gaps::of_account(&failures, &settings) } else { Vec::new() };
    Ok(Survey { findings, gaps, memo: json!(memo).to_string() })
}

fn named_questions(query: &Query, stock: &Stock) -> Vec<Question> {
    let remember = |item: &Item| {
        let key = Key::new(kinds::named(&item.key.kind)?.name, &item.key.id);
        let tagged = item.evidence.iter().any(|evidence| matches!(evidence, Evidence::Tag(_)));
        (!stock.has_successor(&key, item.incarnation.as_deref())).then_some(Remembered { key, tagged })
    };
    let questions = query.clusters.iter().map(|wanted| Question {
        leftovers: query.leftovers,
        remembered: wanted.remembered.iter().filter_map(remember).collect(),
        ..Question::new(&wanted.name)
    });
    questions.collect()
}

fn all_questions(query: &Query, mut questions: Vec<Question>, account: &Account) -> Vec<Question> {
    if query.others {
        let named: BTreeSet<_> = query.clusters.iter().map(|wanted| &wanted.name).collect();
        let others = account.clusters().into_iter().filter(|name| !named.contains(name));
        questions.extend(others.map(|name| Question { leftovers: query.leftovers, ..Question::new(name) }));
    }
    questions
}

/// The Tagging API also shows a stack's members, which go with it and must not be called kept.
fn drop_members_from_others(stock: &mut Stock) {
    let members = stock.facts.values().filter(|fact| fact.is(STACK_MEMBER));
    let physical_ids: BTreeSet<_> = members.map(|member| member.name.clone()).collect();
    let is_member = |arn: &str| {
        physical_ids.contains(arn) || arn.rsplit([':', '/']).next().is_some_and(|end| physical_ids.contains(end))
    };
    stock.facts.retain(|key, _| key.kind != UNSUPPORTED || !is_member(&key.id));
}
