//! `khost sweep`: preview or delete many clusters at once.

mod namesakes;
mod plans;

use std::collections::{BTreeMap, HashMap};

use anyhow::{Result, anyhow};
use futures::future::join_all;
use jiff::Timestamp;
use wildmatch::WildMatch;

use crate::cli::{Global, Sweep};
use crate::exit::{Exit, bad_input};
use crate::fleet::{self, Found, Regions};
use crate::job::{Job, advice, cluster_name, surroundings};
use crate::plan::age::{AgeLimit, Spared};
use crate::report::progress::Progress;
use crate::report::sweep::{Row, SweepView};
use crate::report::{Context, Report};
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
    let (taken, context) = surroundings::alongside(&job, first, fleet::take(&job, &regions, is_wanted)).await?;
    let (mut found, mut problems) = taken?;
    if found.iter().any(|it| it.ledger.problems.is_empty()) {
        policy.check_matches(found.iter().flat_map(|it| it.plan.items()))?;
    }

    // IAM and DNS are global, so a reason to spare a name in one region of an account spares it in all.
    let mut spared = HashMap::new();
    for namesakes in found.chunk_by_mut(|a, b| a.name_in_account() == b.name_in_account()) {
        stop.or(namesakes::keep_global_resources(namesakes, policy)).await??;
        let reason = namesakes.iter().filter_map(reason_to_spare).min();
        spared.extend(reason.map(|reason| (namesakes[0].name_in_account(), reason)));
    }
    let is_doomed = |it: &Found| !spared.contains_key(&it.name_in_account());
    let refusal = found.iter_mut().filter(|it| is_doomed(it)).fold(None, |last, it| it.ledger.admit(policy).or(last));
    if let Some(folder) = args.out.as_ref().filter(|_| refusal.is_none()) {
        plans::save(folder, found.iter().filter(|it| is_doomed(it)), policy, &context)?;
    }

    let (progress, deleting) = (Progress::new(), args.yes && refusal.is_none());
    let settle = async |group: Vec<Found>| {
        let summaries = Vec::from_iter(group.iter().map(|it| it.summary(now)));
        if let Some(why) = spared.get(&group[0].name_in_account()) {
            let row = |(summary, it): (_, &Found)| Row::spared(summary, why, &it.ledger, args.yes);
            return summaries.into_iter().zip(&group).map(row).collect();
        }
        let mut torn = join_all(group.into_iter().map(async |Found { cluster, plan, mut ledger, .. }| {
            if deleting {
                cluster.tear_down(policy, stop, plan, &mut ledger, |event| progress.observe(event)).await;
            }
            (cluster, ledger)
        }))
        .await;
        if deleting && let Err(error) = namesakes::delete_global_resources(&job, &mut torn, &progress).await {
            torn[0].1.problems.push(format!("{error:#}"));
        }
        let mut rows = Vec::new();
        for (summary, (cluster, ledger)) in summaries.into_iter().zip(&torn) {
            let (origin, mut advice) =
                (cluster.origin(), Vec::from_iter(advice::on_tagging(&job, cluster, ledger).await));
            advice.extend(advice::on_data(&global.typed, &origin, policy, ledger));
            let context = Context { advice, ..context.clone() };
            rows.push(Row::taken(summary, Report { origin: &origin, ledger, context: &context }));
        }
        rows
    };
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    found.into_iter().for_each(|it| groups.entry(it.name_in_account()).or_default().push(it));
    let rows = Vec::from_iter(join_all(groups.into_values().map(settle)).await.into_iter().flatten());
    progress.finish();

    problems.extend(refusal);
    let is_done = problems.is_empty() && rows.iter().all(Row::is_fine);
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
