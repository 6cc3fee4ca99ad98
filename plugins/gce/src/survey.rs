//! The plugin's one source: reads the project, and asks the judge about each name.

use std::collections::BTreeSet;

use crate::rules::{Interest, is_valid_name};
use khost_judge::{Judge, Judgement, Key, Question, Remembered, Stop};
use khost_sdk::v0_2::{Description, Error, Evidence, Finding, Gap, Item, Query, Result, Scope, Survey, Wanted};

use crate::api::Api;
use crate::gaps::Gaps;
use crate::kinds;
use crate::reading::{self, Reading};

pub fn describe(manifest: Description) -> Description {
    manifest.source("project", &[], &Vec::from_iter(kinds::all()))
}

pub async fn survey(scope: &Scope, query: &Query) -> Result<Survey> {
    let api = Api::new(scope)?;
    let names: BTreeSet<_> = query.clusters.iter().map(|wanted| wanted.name.as_str()).collect();
    if let Some(name) = names.iter().find(|name| !is_valid_name(name)) {
        return Err(Error::Invalid(format!(
            "`{name}` is not a cluster name: use up to 253 lower-case letters, digits, hyphens and inner dots"
        )));
    }
    let reading = reading::read(&api, &Interest::new(names.iter().copied(), query.others, api.region)).await?;
    let gaps = Gaps::of(&api, &reading).await;
    let finding = |cluster: &str, judgement: Judgement| {
        let stops = judgement.stops.iter().map(stop);
        let gaps = stops.chain(gaps.of_cluster(cluster, &judgement)).collect();
        let installers = judgement.installers.iter().map(|installer| installer.name().into()).collect();
        Finding { cluster: cluster.into(), installers, items: items(&api, &reading, judgement), gaps }
    };

    let mut findings = Vec::new();
    for wanted in &query.clusters {
        let question = Question {
            cluster: wanted.name.clone(),
            by_name: true,
            leftovers: query.leftovers,
            remembered: remembered(&reading, wanted),
            ..Question::new(&wanted.name)
        };
        findings.push(finding(&wanted.name, reading.project.judge(&question)));
    }
    let others = if query.others { reading.project.clusters() } else { Vec::new() };
    for name in others.iter().filter(|name| !names.contains(name.as_str())) {
        let question = Question { leftovers: query.leftovers, ..Question::listed(name) };
        let judgement = reading.project.judge(&question);
        if judgement.owned().next().is_some() {
            findings.push(finding(name, judgement));
        }
    }
    Ok(Survey { findings, gaps: if query.others { gaps.of_census() } else { Vec::new() }, memo: "null".into() })
}

/// Leaves out what has been replaced by another resource of its name.
fn remembered(reading: &Reading, wanted: &Wanted) -> Vec<Remembered> {
    let earlier = wanted.remembered.iter().filter_map(|item| {
        let key = Key::new(kinds::all().find(|&kind| kind == item.key.kind)?, &item.key.id);
        let tagged = item.evidence.iter().any(|evidence| matches!(evidence, Evidence::Tag(_)));
        reading.handles.get(&key).is_none_or(|handle| handle.is_of(item)).then_some(Remembered { key, tagged })
    });
    earlier.collect()
}

fn items(api: &Api, reading: &Reading, judgement: Judgement) -> Vec<Item> {
    let items = judgement.verdicts.into_iter().filter_map(|verdict| {
        let (handle, fact) = (reading.handles.get(&verdict.key)?, reading.project.inventory().get(&verdict.key)?);
        let mut item = handle.item(fact, verdict);
        // No write can reach it, and its bare name may be that of something in this region too.
        if !fact.global && fact.detail.region != api.region {
            item.selector.clear();
        }
        Some(item)
    });
    items.collect()
}

fn stop(stop: &Stop) -> Gap {
    let error = match stop {
        Stop::Invalid(why) => Error::Invalid(why.clone()),
        Stop::Unsafe(why) => Error::Other(why.clone()),
    };
    Gap { kinds: Vec::new(), error, tolerated: false }
}
