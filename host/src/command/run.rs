//! `khost run`: preview or delete one cluster.

mod confirm;
mod saved_plan;

use std::path::Path;

use anyhow::{Result, bail};

use crate::cli::{Global, Run};
use crate::exit::{Exit, bad_input};
use crate::item::{Claim, Fault, Key};
use crate::job::{Job, advice, cluster_name, holders, surroundings};
use crate::plan::Plan;
use crate::plan::file::{PlanFile, Stamp};
use crate::report::progress::Progress;
use crate::report::{self, Context, Report};
use crate::session::{self, Cluster, Host};
use crate::teardown::ledger::Ledger;
use crate::teardown::{self, Cloud};
use crate::witness::kubeconfig;
use crate::{stop, text};

pub async fn run(global: &Global, mut args: Run) -> Result<Exit> {
    let stop = stop::watch(args.cloud.timeout)?;
    let saved = args.plan.as_deref().map(saved_plan::load).transpose()?;
    match &saved {
        Some(saved) if !args.yes && !args.confirm => return saved_plan::show(global, saved, &args),
        Some(saved) => saved_plan::default_to(saved, &mut args),
        None if args.live && !args.leftovers => {
            return Err(bad_input!("--live is for --leftovers. Without both, khost deletes the whole cluster"));
        }
        None => {}
    }
    let named = cluster_name::typed(&mut args.target, &mut args.cloud)?;
    [&args.out, &args.report].into_iter().flatten().try_for_each(|path| text::check_writable(path))?;

    let mut job = Job::new(stop, global, &args.target.plugins, &args.cloud, &args.safety).await?;
    job.policy.also = args.also.iter().map(|named| also(&job.host, named)).collect::<Result<_>>()?;
    (job.policy.leftovers, job.policy.live) = (args.leftovers, args.live);
    // What came with a saved plan was checked when it was made.
    let typed = job.policy.clone();
    saved.iter().try_for_each(|saved| saved.confine(&mut job.policy))?;
    let mut session = named.connect(&job, args.target.region.as_deref()).await?;
    if let Some(path) = &args.kubeconfig {
        let heard = kubeconfig::hear(path, args.context.as_deref(), &named.name, &mut session, &mut job.policy);
        job.stop.or(heard).await??;
    }
    let cluster = session.cluster(&named.name);
    let origin = cluster.origin();
    saved.iter().try_for_each(|saved| saved.check_origin(&origin))?;

    let (surveyed, mut context) = surroundings::alongside(&job, &session, survey(&job, &cluster)).await?;
    let (mut plan, mut ledger) = surveyed?;
    if plan.gaps.is_empty() {
        typed.check_matches(plan.items())?;
        context.warnings = typed.check_also(&plan)?;
        saved_plan::check_place(&cluster, &job.policy, &plan, &ledger)?;
    }
    context.advice.extend(advice::on_tagging(&job, &cluster, &ledger).await);
    saved.iter().for_each(|saved| context.note_plan(saved));
    let mut written = None;
    if let Some(path) = args.out.as_ref().filter(|_| ledger.problems.is_empty()) {
        let file = PlanFile::new(&origin, surroundings::stamp(&session, &context), &job.policy, &plan)?;
        save(path, &file)?;
        context.note_plan(written.insert(file));
    }

    let is_asked = args.confirm && ledger.problems.is_empty() && ledger.records.values().any(|it| it.remains());
    if is_asked {
        let asking = Context { is_asking: true, advice: Vec::new(), ..context.clone() };
        Report { origin: &origin, ledger: &ledger, context: &asking }.show_before_asking(args.output)?;
        job.stop.or(confirm::ask(&named.name)).await??;
        // The answer may have taken any time, so the cloud is asked again.
        job.policy = confirm::confined(&origin, &job.policy, &plan)?;
        (plan, ledger) = job.stop.or(survey(&job, &cluster)).await??;
    } else if !args.yes {
        context.advice.extend(advice::on_data(&global.typed, &origin, &job.policy, &ledger));
        let file = || written.map_or_else(|| PlanFile::new(&origin, Stamp::default(), &job.policy, &plan), Ok);
        let report = Report { origin: &origin, ledger: &ledger, context: &context };
        report.publish(args.output, args.report.as_deref(), file)?;
        return Ok(Exit::done_if(if args.confirm { ledger.is_done() } else { ledger.problems.is_empty() }));
    }

    let free = ledger.deletions().filter(|record| record.is_open()).count();
    if ledger.problems.is_empty() && free > 0 {
        text::note(format_args!("{}: deleting {}", context.heading(&origin), text::count(free, "resource")));
    }
    let progress = Progress::new();
    cluster.tear_down(&job.policy, &job.stop, plan, &mut ledger, |event| progress.observe("", event)).await;
    progress.finish();
    if job.policy.leftovers && ledger.problems.is_empty() {
        match holders::after_leftovers(&job, &cluster, &ledger).await {
            Ok(lines) => context.still_held = lines,
            Err(error) => context.warnings.push(format!("cannot say what still holds its subnets: {error:#}")),
        }
    }
    context.advice.extend(advice::on_data(&global.typed, &origin, &job.policy, &ledger));
    let report = Report { origin: &origin, ledger: &ledger, context: &context };
    report.publish(args.output, args.report.as_deref(), || Ok(report.result()))?;
    Ok(Exit::done_if(ledger.is_done()))
}

fn also(host: &Host, named: &str) -> Result<Key> {
    let parts = named.split_once('/').filter(|(_, id)| !id.trim().is_empty());
    let (kind, id) = parts.ok_or_else(|| bad_input!("--also {named}: write KIND/ID"))?;
    Ok(Key { kind: host.kind(kind)?, id: id.trim().into() })
}

fn save(path: &Path, file: &PlanFile) -> Result<()> {
    text::write(path, report::json(file)?)?;
    let command = shlex::try_join(["khost", "run", "--plan", &path.to_string_lossy(), "--yes"])?;
    text::note(format_args!("Saved the plan. To delete exactly this: {command}"));
    Ok(())
}

/// Lists and plans, and counts the deletions toward their limit.
async fn survey(Job { policy, stop, .. }: &Job, cluster: &Cluster<'_>) -> Result<(Plan, Ledger)> {
    cluster_name::check_capitals(cluster).await?;
    let memory = cluster.recall(policy)?;
    let mut listing = cluster.list(memory.remembered()).await;
    // A teardown that leaves a namesake's global resources makes this look like the wrong region ever after.
    if memory.has_acted() && listing.items.iter().all(|item| item.claim != Claim::Owned) {
        let refusals = listing.gaps.extract_if(.., |gap| gap.is_wrong_place());
        listing.notes.extend(refusals.map(|gap| format!("an earlier run finished here. Now {}", gap.fault)));
    }
    let (plan, mut ledger) = teardown::survey(cluster, listing, policy, &memory).await?;
    // Expired keys or a full disk fail every kind, and skipping kinds would not help.
    if let Some(cause) = stop.reason() {
        bail!("{cause}");
    }
    if let Some(gap) = plan.gaps.iter().find(|gap| matches!(gap.fault, Fault::Invalid(_))) {
        return Err(session::failure("cannot list the cluster", &gap.fault));
    }
    if plan.gaps.is_empty() {
        if policy.approved.is_none() && plan.owned().next().is_none() {
            cluster_name::explain_absence(cluster, policy.leftovers).await?;
        }
        let objection = ledger.admit(policy);
        ledger.problems.extend(objection);
    }
    Ok((plan, ledger))
}
