//! `khost sweep`: preview or delete many clusters at once.

use std::collections::HashMap;

use anyhow::Result;
use futures::future::join_all;
use jiff::Timestamp;
use serde::Serialize;
use serde_json::json;
use wildmatch::WildMatch;

use super::census::{self, Found, Summary};
use super::safety;
use crate::cli::{Global, Sweep, SweepFormat};
use crate::exit::{Exit, bad_input};
use crate::plan::Policy;
use crate::plan::age::{self, AgeLimit};
use crate::report::progress::Progress;
use crate::report::{self, Report, markdown, table};
use crate::session::Host;
use crate::teardown::ledger::{Ledger, Record, Status};
use crate::{stop, text};

#[derive(Serialize)]
struct Row {
    #[serde(flatten)]
    summary: Summary,
    /// `delete` or `keep`.
    action: &'static str,
    why: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    outcome: Option<&'static str>,
    /// "KIND/ID: reason" for each resource that is left, or in a preview cannot go as things stand.
    remaining: Vec<String>,
    /// It has no age, and is stuck: most likely the rest of a teardown that failed.
    #[serde(skip)]
    stuck: bool,
}

pub async fn run(global: &Global, args: Sweep) -> Result<Exit> {
    if args.patterns.iter().any(|pattern| pattern.trim().is_empty()) {
        return Err(bad_input!("--match is empty. Give a pattern such as 'e2e-*'"));
    }
    let patterns =
        Vec::from_iter(args.patterns.iter().map(|pattern| WildMatch::new(pattern.trim().trim_end_matches('.'))));
    let stop = stop::watch(args.cloud.timeout)?;
    let host = stop.or(Host::load(global, &args.area.plugins, &args.cloud, &stop)).await??;
    let now = Timestamp::now();
    let policy =
        Policy { age: Some(AgeLimit { older_than: args.older_than, now }), ..safety::policy(&host, &args.safety)? };
    let sessions = stop.or(census::connect(&host, &args.area, &policy)).await??;
    let mut found = census::take(&sessions, &policy, &stop, |name| patterns.iter().any(|it| it.matches(name))).await?;
    if found.iter().any(|it| it.ledger.problems.is_empty()) {
        policy.check_matches(found.iter().flat_map(|it| it.plan.items()))?;
    }
    stop.or(keep_global_resources(&mut found, &policy)).await??;

    // IAM and DNS are global, so a reason to spare a name in one region spares it in all.
    let spare = |it: &Found| Some((it.cluster.name.clone(), reason_to_spare(it)?));
    let spared: HashMap<_, _> = found.iter().filter_map(spare).collect();
    let doomed = found.iter_mut().filter(|it| !spared.contains_key(&it.cluster.name));
    let refusal = doomed.fold(None, |refusal, it| it.ledger.admit(&policy).or(refusal));

    let (progress, deleting) = (Progress::new(), args.yes && refusal.is_none());
    let settle = async |it: Found| {
        let mut summary = it.summary(now);
        let Found { cluster, plan, mut ledger, .. } = it;
        if let Some(why) = spared.get(&cluster.name) {
            let remaining = if why == age::UNKNOWN { held(&ledger) } else { Vec::new() };
            let stuck = args.yes && !remaining.is_empty();
            return Row { summary, action: "keep", why: why.clone(), outcome: None, remaining, stuck };
        }
        if deleting {
            cluster.tear_down(&policy, &stop, plan, &mut ledger, |event| progress.observe(event)).await;
            summary.problems.clone_from(&ledger.problems);
        }
        let why = match summary.idle_seconds {
            Some(_) => format!("nothing was made in it for {}", text::age(summary.idle_seconds)),
            None => "an earlier run began to delete it".into(),
        };
        let outcome = deleting.then(|| Report { origin: &cluster.origin(), ledger: &ledger }.outcome());
        let remaining = if deleting { ledger.remaining() } else { held(&ledger) };
        Row { summary, action: "delete", why, outcome, remaining, stuck: false }
    };
    let rows = join_all(found.into_iter().map(settle)).await;
    progress.finish();

    text::print(render(&rows, args.output, args.yes)?)?;
    refusal.iter().for_each(|refusal| text::note(format_args!("error: {refusal}")));
    stop.reason().iter().for_each(|reason| text::note(format_args!("Stopped: {reason}")));
    let fine = |row: &Row| row.summary.problems.is_empty() && !row.stuck && row.outcome.is_none_or(|it| it == "done");
    Ok(Exit::done_if(refusal.is_none() && rows.iter().all(fine)))
}

fn reason_to_spare(found: &Found) -> Option<String> {
    if found.ledger.problems.is_empty() {
        found.plan.spared.clone()
    } else {
        Some("it could not be listed whole".into())
    }
}

/// "KIND/ID: reason" for each deletion that cannot start.
fn held(ledger: &Ledger) -> Vec<String> {
    let line = |record: &Record| match &record.status {
        Status::Held(reason) => Some(format!("{}: {reason}", record.entry.item.key)),
        _ => None,
    };
    ledger.records.values().filter_map(line).collect()
}

/// For a name that is in several regions: a global resource that stays for one of them stays for all.
async fn keep_global_resources(found: &mut [Found<'_>], policy: &Policy) -> Result<()> {
    for regions in found.chunk_by_mut(|a, b| a.cluster.name == b.cluster.name).filter(|regions| regions.len() > 1) {
        let mut stricter = policy.clone();
        for here in regions.iter() {
            let region = here.cluster.session.setting("region").unwrap_or_default();
            let stays = |record: &&Record| !record.is_open();
            let is_in_use = here.ledger.records.values().filter(stays).any(|it| it.entry.item.traits.control_plane);
            for Record { entry, .. } in here.ledger.records.values().filter(|it| is_in_use || stays(it)) {
                // A plugin of the first interface version marks nothing as global, but one key in two regions is a sign.
                let is_elsewhere =
                    || regions.iter().filter(|it| it.ledger.records.contains_key(&entry.item.key)).count() > 1;
                if entry.item.traits.global || entry.item.author.recreates_members && is_elsewhere() {
                    stricter
                        .kept_elsewhere
                        .insert(entry.item.key.clone(), format!("it is global, and stays for {region}"));
                }
            }
        }
        for here in regions.iter_mut() {
            // What stays here by itself keeps its own reason, and fails the sweep if it is held.
            let mut own = stricter.clone();
            own.kept_elsewhere.retain(|key, _| here.ledger.records.get(key).is_some_and(Record::is_open));
            if !own.kept_elsewhere.is_empty() {
                here.plan_again(&own).await?;
            }
        }
    }
    Ok(())
}

fn render(rows: &[Row], format: SweepFormat, yes: bool) -> Result<String> {
    let header = ["CLUSTER", "REGION", "RESOURCES", "ACTION", "WHY"];
    let cells = rows.iter().map(|Row { summary, action, why, outcome, .. }| {
        let action = outcome.map_or(*action, |outcome| if outcome == "done" { "deleted" } else { outcome });
        let region = summary.region.clone().unwrap_or_default();
        [summary.name.clone(), region, summary.resources.to_string(), action.into(), why.clone()]
    });
    let lines = rows.iter().flat_map(|row| {
        row.summary.problems.iter().chain(&row.remaining).map(|line| format!("{}: {line}", row.summary.name))
    });
    let document = || json!({"version": 1, "clusters": rows});
    Ok(match format {
        SweepFormat::Json => report::json(&document())?,
        SweepFormat::Yaml => report::yaml(&document())?,
        _ if rows.is_empty() => "No cluster matches.\n".into(),
        SweepFormat::Markdown => markdown::table(header, cells) + &markdown::list(lines),
        SweepFormat::Table => {
            let hint = (!yes).then(|| "Nothing was changed. Add --yes to delete.".to_owned());
            table::columns(header, cells)
                + "\n"
                + &String::from_iter(lines.chain(hint).map(|line| text::clean(&line) + "\n"))
        }
    })
}
