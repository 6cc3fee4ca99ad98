//! `khost sweep`: preview or delete many clusters at once.

mod plans;

use std::collections::HashMap;

use anyhow::{Result, anyhow};
use futures::future::join_all;
use jiff::Timestamp;
use wildmatch::WildMatch;

use crate::cli::{Global, Sweep};
use crate::exit::{Exit, bad_input};
use crate::fleet::{self, Found, Regions};
use crate::job::{Job, advice, cluster_name, surroundings};
use crate::plan::Policy;
use crate::plan::age::{AgeLimit, Spared};
use crate::report::progress::Progress;
use crate::report::sweep::{Row, SweepView};
use crate::report::{Context, Report};
use crate::teardown::ledger::Record;
use crate::{stop, text};

pub async fn run(global: &Global, args: Sweep) -> Result<Exit> {
    let is_wanted = selection(&args)?;
    args.out.as_deref().map_or(Ok(()), plans::prepare)?;
    args.report.as_deref().map_or(Ok(()), text::check_writable)?;
    let stop = stop::watch(args.cloud.timeout)?;
    let mut job = Job::new(stop, global, &args.area.plugins, &args.cloud, &args.safety).await?;
    let now = Timestamp::now();
    job.policy.age = Some(AgeLimit { older_than: args.older_than, now });
    let Job { policy, stop, .. } = &job;

    let regions = Regions::connect(&job, &args.area).await?;
    let first = regions.sessions.first().ok_or_else(|| anyhow!("{}", regions.unreached.join("; ")))?;
    let (taken, mut context) = surroundings::alongside(&job, first, fleet::take(&job, &regions, is_wanted)).await?;
    let (mut found, mut problems) = taken?;
    if found.iter().any(|it| it.ledger.problems.is_empty()) {
        policy.check_matches(found.iter().flat_map(|it| it.plan.items()))?;
    }

    // IAM and DNS are global, so a reason to spare a name in one region of an account spares it in all.
    let mut spared = HashMap::new();
    for namesakes in found.chunk_by_mut(|a, b| a.name_in_account() == b.name_in_account()) {
        stop.or(keep_global_resources(namesakes, policy)).await??;
        let reason = namesakes.iter().filter_map(reason_to_spare).min();
        spared.extend(reason.map(|reason| (namesakes[0].name_in_account(), reason)));
    }
    let is_doomed = |it: &Found| !spared.contains_key(&it.name_in_account());
    let refusal = found.iter_mut().filter(|it| is_doomed(it)).fold(None, |last, it| it.ledger.admit(policy).or(last));
    if let Some(folder) = args.out.as_ref().filter(|_| refusal.is_none()) {
        plans::save(folder, found.iter().filter(|it| is_doomed(it)), policy, &context)?;
    }

    let (progress, deleting) = (Progress::new(), args.yes && refusal.is_none());
    let settle = async |it: Found| {
        let summary = it.summary(now);
        if let Some(why) = spared.get(&it.name_in_account()) {
            return Row::spared(summary, why, &it.ledger, args.yes);
        }
        let Found { cluster, plan, mut ledger, .. } = it;
        if deleting {
            cluster.tear_down(policy, stop, plan, &mut ledger, |event| progress.observe(event)).await;
        }
        let advice = Vec::from_iter(advice::on_tagging(&job, &cluster, &ledger).await);
        let context = Context { advice, ..context.clone() };
        Row::taken(summary, Report { origin: &cluster.origin(), ledger: &ledger, context: &context })
    };
    let rows = join_all(found.into_iter().map(settle)).await;
    progress.finish();

    problems.extend(refusal);
    let is_done = problems.is_empty() && rows.iter().all(Row::is_fine);
    if rows.iter().any(Row::keeps_data) {
        context.advice = advice::on_swept_data(&global.typed, policy, args.yes);
    }
    let heading = context.sweep_heading(first.cluster("").origin(), regions.sessions.len());
    SweepView::new(heading, &context, rows, problems).publish(args.output, args.report.as_deref(), args.yes)?;
    stop.reason().iter().for_each(|reason| text::note(format_args!("Stopped: {reason}")));
    Ok(Exit::done_if(is_done))
}

/// Whether `--match` and `--exclude` choose a name. Both err toward keeping: only an exclusion ignores letter case.
fn selection(args: &Sweep) -> Result<impl Fn(&str) -> bool + use<>> {
    let is_sound = |letter: char| cluster_name::is_allowed(letter) || "*?".contains(letter);
    if let Some(pattern) = args.excluded.iter().find(|pattern| !pattern.trim().chars().all(is_sound)) {
        return Err(bad_input!(
            "--exclude {pattern}: no cluster has such a name. Only * and ? are special; repeat the flag for several \
             patterns"
        ));
    }
    let parse = |pattern: &str| WildMatch::new(pattern.trim().trim_end_matches('.'));
    let matching: Vec<_> = args.patterns.iter().map(|it| parse(it)).collect();
    let excluded: Vec<_> = args.excluded.iter().map(|it| parse(&it.to_lowercase())).collect();
    Ok(move |name: &str| {
        matching.iter().any(|it| it.matches(name)) && !excluded.iter().any(|it| it.matches(&name.to_lowercase()))
    })
}

fn reason_to_spare(found: &Found) -> Option<Spared> {
    if found.ledger.problems.is_empty() { found.plan.spared.clone() } else { Some(Spared::Unlisted) }
}

/// For a name that is in several regions: a global resource that stays for one of them stays for all.
async fn keep_global_resources(namesakes: &mut [Found<'_>], policy: &Policy) -> Result<()> {
    if namesakes.len() == 1 {
        return Ok(());
    }
    let mut staying = HashMap::new();
    for Found { cluster, ledger, .. } in namesakes.iter() {
        let reason = format!("it is global, and stays for {}", cluster.session.place().region);
        let is_in_use = ledger.records.values().any(|it| !it.is_open() && it.entry.item.traits.control_plane);
        let kept = ledger.records.iter().filter(|(_, it)| it.entry.item.traits.global && (is_in_use || !it.is_open()));
        staying.extend(kept.map(|(key, _)| (key.clone(), reason.clone())));
    }
    for here in namesakes {
        // What stays here by itself keeps its own reason, and fails the sweep if it is held.
        let mut kept_elsewhere = staying.clone();
        kept_elsewhere.retain(|key, _| here.ledger.records.get(key).is_some_and(Record::is_open));
        if !kept_elsewhere.is_empty() {
            here.plan_again(&Policy { kept_elsewhere, ..policy.clone() }).await?;
        }
    }
    Ok(())
}
