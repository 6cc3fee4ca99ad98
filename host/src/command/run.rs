//! `khost run`: preview or delete one cluster.

use std::path::Path;

use anyhow::Result;

use super::cluster_name;
use crate::cli::{Global, Run, Safety};
use crate::exit::{Exit, bad_input};
use crate::item::{Claim, Fault, Key};
use crate::plan::file::PlanFile;
use crate::plan::{Action, Plan, Policy};
use crate::report::progress::Progress;
use crate::report::{self, Report};
use crate::session::{self, Cluster, Host};
use crate::stop::Stop;
use crate::teardown::ledger::Ledger;
use crate::teardown::{self, Cloud, Event, Memory, Teardown};
use crate::text;

pub async fn run(global: &Global, mut args: Run) -> Result<Exit> {
    let stop = Stop::watch(args.cloud.timeout)?;
    let saved = args.plan.as_deref().map(PlanFile::load).transpose()?;
    if let Some(saved) = &saved {
        if !args.yes {
            return show_saved(saved, &args);
        }
        default_to(saved, &mut args);
    }
    let name = cluster_name::typed(&args.target)?;
    [&args.out, &args.report].into_iter().flatten().try_for_each(|path| check_writable(path))?;

    let host = stop.or(Host::load(global, &args.target.plugins, &args.cloud, &stop)).await??;
    let mut policy = policy(&host, &args.safety)?;
    for named in &args.also {
        let (kind, id) = named.split_once('/').ok_or_else(|| bad_input!("--also {named}: write KIND/ID"))?;
        policy.also.insert(Key { kind: host.kind(kind)?, id: id.trim().into() });
    }
    let session = stop.or(host.connect(args.target.region.as_deref(), &name)).await??;
    let cluster = session.cluster(&name);
    let origin = cluster.origin();
    // Rules that came with a saved plan were checked when it was made.
    let to_check = policy.clone();
    if let Some(saved) = &saved {
        saved.check_origin(&origin)?;
        saved.confine(&mut policy)?;
    }

    let (plan, mut ledger) = stop.or(survey(&cluster, &policy)).await??;
    if plan.gaps.is_empty() {
        to_check.check_matches(plan.items())?;
        ledger.problems.extend(policy.over_limit(plan.deletions().count()));
    }
    let file = || PlanFile::new(&origin, &policy, &plan);
    if let Some(path) = args.out.as_ref().filter(|_| ledger.problems.is_empty()) {
        text::write(path, report::json(&file()?)?)?;
        text::note(format_args!("Saved the plan. To delete exactly this: khost run --plan {} --yes", path.display()));
    }
    if !args.yes {
        let report = Report { origin: &origin, ledger: &ledger };
        report.publish(args.output, args.report.as_deref(), file)?;
        return Ok(Exit::done_if(ledger.problems.is_empty()));
    }

    let heading = Report { origin: &origin, ledger: &ledger }.heading();
    if ledger.problems.is_empty() && plan.deletions().next().is_some() {
        text::note(format_args!("{heading}: deleting {}", text::count(plan.deletions().count(), "resource")));
    }
    let progress = Progress::new();
    tear_down(&cluster, &policy, &stop, plan, &mut ledger, &progress).await;
    progress.finish();
    let report = Report { origin: &origin, ledger: &ledger };
    report.publish(args.output, args.report.as_deref(), || Ok(report.result()))?;
    Ok(Exit::done_if(ledger.is_done()))
}

/// The rules of the flags and of the configuration.
pub fn policy(host: &Host, safety: &Safety) -> Result<Policy> {
    let configured =
        host.config.protect.iter().map(|rule| rule.parse().map_err(|error| bad_input!("protect: {error}")));
    Ok(Policy {
        protect: configured.chain(safety.protect.iter().cloned().map(Ok)).collect::<Result<_>>()?,
        skip_kinds: safety.skip_kinds.iter().map(|kind| host.kind(kind)).collect::<Result<_>>()?,
        max_deletes: safety.max_deletes,
        ..Policy::default()
    })
}

/// What the cluster's journals know.
pub fn recall(cluster: &Cluster<'_>) -> Result<Memory> {
    let mut memory = Memory::default();
    cluster.journals().iter().try_for_each(|journal| journal.recall(&mut memory))?;
    Ok(memory)
}

async fn survey(cluster: &Cluster<'_>, policy: &Policy) -> Result<(Plan, Ledger)> {
    cluster_name::check_capitals(cluster).await?;
    let mut memory = recall(cluster)?;
    let approved = policy.approved.iter().flatten().filter(|(_, entry)| entry.action == Action::Delete);
    memory.items.extend(approved.map(|(key, entry)| (key.clone(), entry.item.clone())));
    let (plan, ledger) = teardown::survey(cluster, cluster.list().await, policy, &memory).await?;
    if let Some(gap) = plan.gaps.iter().find(|gap| matches!(gap.fault, Fault::Invalid(_))) {
        return Err(session::failure("cannot list the cluster", &gap.fault));
    }
    if plan.gaps.is_empty() && policy.approved.is_none() && plan.items().all(|item| item.claim != Claim::Owned) {
        cluster_name::explain_absence(cluster).await?;
    }
    Ok((plan, ledger))
}

/// Runs a teardown under the cluster's journals.
pub async fn tear_down(
    cluster: &Cluster<'_>,
    policy: &Policy,
    stop: &Stop,
    plan: Plan,
    ledger: &mut Ledger,
    progress: &Progress,
) {
    let journals = cluster.journals();
    let observe = |event: Event| {
        journals.iter().for_each(|journal| journal.observe(&event));
        progress.observe(&event);
    };
    Teardown { cloud: cluster, policy, stop, observe: &observe }.run(plan, ledger).await;
    if ledger.is_done() {
        journals.iter().for_each(teardown::journal::Journal::remove);
    }
}

/// Reaches no cloud, so a reviewer needs no credentials and no plugin.
fn show_saved(saved: &PlanFile, args: &Run) -> Result<Exit> {
    let mut ledger = Ledger::default();
    ledger.take_in(&saved.plan()?, []);
    Report { origin: &saved.origin, ledger: &ledger }.publish(args.output, args.report.as_deref(), || Ok(saved))?;
    Ok(Exit::Done)
}

/// Flags that are given stand, and are then checked against the plan.
fn default_to(saved: &PlanFile, args: &mut Run) {
    let (origin, target) = (&saved.origin, &mut args.target);
    if target.plugins.is_empty() {
        target.plugins = origin.plugins.iter().map(|plugin| plugin.source.clone()).collect();
    }
    target.cluster.get_or_insert_with(|| origin.cluster.clone());
    for (flag, saved) in [(&mut target.region, &origin.region), (&mut args.cloud.project, &origin.project)] {
        *flag = flag.take().filter(|value| !value.is_empty()).or_else(|| saved.clone());
    }
    let chosen = origin.plugins.iter().flat_map(|plugin| plugin.settings.clone());
    args.cloud.settings.splice(..0, chosen.filter(|(name, _)| !session::HOST_SETTINGS.contains(&name.as_str())));
}

/// Finds out before anything is deleted, and without touching a file that is there.
fn check_writable(path: &Path) -> Result<()> {
    let folder = path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    let probe =
        if path.exists() { std::fs::File::options().append(true).open(path) } else { tempfile::tempfile_in(folder) };
    probe.map(drop).map_err(|error| bad_input!("cannot write {}: {error}. Check the path", path.display()))
}
