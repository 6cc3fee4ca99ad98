//! `khost sweep`: preview or delete many clusters at once.

use std::collections::{BTreeSet, HashMap};

use anyhow::{Result, anyhow};
use futures::future::join_all;
use jiff::Timestamp;

use wildmatch::WildMatch;

use super::census::{self, Found, Summary};
use super::sweep_report::{self, Left, Row};
use super::{cluster_name, keep, regions, safety, surroundings};
use crate::cli::{Global, Sweep};
use crate::exit::{Exit, bad_input};
use crate::plan::age::{AgeLimit, Spared};
use crate::plan::{DataRule, Policy};
use crate::report::progress::Progress;
use crate::report::view::View;
use crate::report::{Advice, Context, Report};
use crate::session::Host;
use crate::teardown::ledger::{Ledger, Record, Status};
use crate::{stop, text};

pub async fn run(global: &Global, args: Sweep) -> Result<Exit> {
    let is_wanted = selection(&args)?;
    sweep_report::prepare(&args)?;
    let stop = stop::watch(args.cloud.timeout)?;
    let host = stop.or(Host::load(global, &args.area.plugins, &args.cloud, &stop)).await??;
    let now = Timestamp::now();
    let policy =
        Policy { age: Some(AgeLimit { older_than: args.older_than, now }), ..safety::policy(&host, &args.safety)? };
    let regions = stop.or(regions::connect(&host, &args.area, &policy)).await??;
    let first = regions.sessions.first().ok_or_else(|| anyhow!("{}", regions.unreached.join("; ")))?;
    let (taken, context) =
        surroundings::alongside(&host, first, census::take(&regions, &policy, &stop, is_wanted)).await;
    let (mut found, mut problems) = taken?;
    if found.iter().any(|it| it.ledger.problems.is_empty()) {
        policy.check_matches(found.iter().flat_map(|it| it.plan.items()))?;
    }
    stop.or(keep_global_resources(&mut found, &policy)).await??;

    // IAM and DNS are global, so a reason to spare a name in one region spares it in all.
    let spare = |all: &[Found]| Some((all[0].cluster.name.clone(), all.iter().filter_map(reason_to_spare).min()?));
    let spared: HashMap<_, _> = found.chunk_by(|a, b| a.cluster.name == b.cluster.name).filter_map(spare).collect();
    let doomed = found.iter_mut().filter(|it| !spared.contains_key(&it.cluster.name));
    let refusal = doomed.fold(None, |refusal, it| it.ledger.admit(&policy).or(refusal));

    if let Some(folder) = args.out.as_ref().filter(|_| refusal.is_none()) {
        let doomed = found.iter().filter(|it| !spared.contains_key(&it.cluster.name));
        sweep_report::save_plans(folder, doomed, &policy, &context)?;
    }

    let (progress, deleting) = (Progress::new(), args.yes && refusal.is_none());
    let settle = async |it: Found| {
        let mut summary = it.summary(now);
        let Found { cluster, plan, mut ledger, .. } = it;
        if let Some(why) = spared.get(&cluster.name) {
            let is_ageless = *why == Spared::UnknownAge;
            let (remaining, blockers) =
                if is_ageless { (held(&ledger), blockers(&ledger)) } else { Default::default() };
            let (why, stuck) = (why.to_string(), args.yes && is_ageless);
            let advice = "its age is unknown, so it stays and fails a sweep. --older-than 0s takes it, and --exclude leaves it out";
            let notes = Vec::from_iter(is_ageless.then(|| advice.into()));
            return Row {
                summary,
                action: "keep",
                why,
                outcome: None,
                remaining,
                blockers,
                left: Left::default(),
                stuck,
                notes,
                view: None,
            };
        }
        if deleting {
            cluster.tear_down(&policy, &stop, plan, &mut ledger, |event| progress.observe(event)).await;
            summary.problems.clone_from(&ledger.problems);
        }
        let is_protected = ledger.is_clear() && ledger.deletions().next().is_none();
        let why = match (is_protected, ledger.kept_data().next()) {
            (true, Some(_)) => "all that is left of it is users' data, or stays with that".into(),
            (true, None) => "all that is left of it is protected".into(),
            (false, _) => why_taken(&summary, &ledger),
        };
        let advice = Vec::from_iter(keep::commands(&cluster, &policy, &host.config, &ledger).await);
        let (origin, context) = (cluster.origin(), Context { advice, ..context.clone() });
        let report = Report { origin: &origin, ledger: &ledger, context: &context };
        let view = report.view().inspect_err(|error| summary.problems.push(error.to_string())).ok();
        let remaining = if deleting { ledger.remaining() } else { held(&ledger) };
        let (outcome, blockers) = ((deleting && !is_protected).then(|| report.outcome()), blockers(&ledger));
        let action = if is_protected { "keep" } else { "delete" };
        let (stuck, notes) = (deleting && ledger.awaits_choice(), view.iter().flat_map(View::for_sweep).collect());
        Row { summary, action, why, outcome, remaining, blockers, left: Left::of(&ledger), stuck, notes, view }
    };
    let rows = join_all(found.into_iter().map(settle)).await;
    progress.finish();

    problems.extend(refusal);
    let is_done = problems.is_empty() && rows.iter().all(Row::is_fine);
    let fleeting = ["--yes", "--output", "--report", "--record", "--keep-data"];
    let again = [vec!["khost".into(), "sweep".into()], global.typed.without(&fleeting)].concat();
    let has_data = rows.iter().any(|row| !row.left.kept_data.is_empty());
    let advice = if has_data { Advice::on_data(&again, policy.data == DataRule::Keep, args.yes) } else { Vec::new() };
    let context = Context { advice, ..context };
    sweep_report::publish(&args, sweep_report::heading(&regions.sessions, &context), &context, rows, problems)?;
    stop.reason().iter().for_each(|reason| text::note(format_args!("Stopped: {reason}")));
    Ok(Exit::done_if(is_done))
}

/// Whether `--match` and `--exclude` choose a name. Both err toward keeping: only an exclusion ignores letter case.
fn selection(args: &Sweep) -> Result<impl Fn(&str) -> bool + use<>> {
    let parse = |pattern: &str| WildMatch::new(pattern.trim().trim_end_matches('.'));
    let is_sound = |letter: char| cluster_name::is_allowed(letter) || "*?".contains(letter);
    if let Some(pattern) = args.excluded.iter().find(|pattern| !pattern.trim().chars().all(is_sound)) {
        return Err(bad_input!(
            "--exclude {}: no cluster has such a name. Only * and ? are special; repeat the flag for several patterns",
            text::clean(pattern)
        ));
    }
    let matching: Vec<_> = args.patterns.iter().map(|it| parse(it)).collect();
    let excluded: Vec<_> = args.excluded.iter().map(|it| parse(&it.to_lowercase())).collect();
    Ok(move |name: &str| {
        matching.iter().any(|it| it.matches(name)) && !excluded.iter().any(|it| it.matches(&name.to_lowercase()))
    })
}

fn why_taken(summary: &Summary, ledger: &Ledger) -> String {
    let why = match summary.idle_seconds {
        Some(_) => format!("nothing was made in it for {}", text::age(summary.idle_seconds)),
        None if ledger.has_acted() => "an earlier run began to delete it".into(),
        None => "it matches, and nothing in it has a date".into(),
    };
    match ledger.deletions().filter(|record| ledger.lifts(record)).count() {
        0 => why,
        lifted => format!("{why}; --unprotect lifts the protection of {}", text::count(lifted, "resource")),
    }
}

/// What is at the root of all that cannot go: the holders, and what the cloud itself refused to delete.
fn blockers(ledger: &Ledger) -> Vec<String> {
    let root = |record: &Record| match &record.status {
        Status::Held(_) => record.holders.clone(),
        Status::Blocked(_) | Status::Failed(_) => vec![record.entry.item.key.clone()],
        _ => Vec::new(),
    };
    let roots: BTreeSet<_> = ledger.records.values().flat_map(root).collect();
    roots.iter().map(ToString::to_string).collect()
}

fn reason_to_spare(found: &Found) -> Option<Spared> {
    if found.ledger.problems.is_empty() { found.plan.spared.clone() } else { Some(Spared::Unlisted) }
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
                if entry.item.traits.global {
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
