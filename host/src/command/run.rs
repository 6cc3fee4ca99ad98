//! `khost run`: preview or delete one cluster.

use anyhow::{Result, bail};

use super::{again, cluster_name, confirm, keep, safety, saved_plan, surroundings};
use crate::cli::{Global, Run};
use crate::exit::{Exit, bad_input};
use crate::item::{Claim, Fault, Key};
use crate::plan::file::{PlanFile, Stamp};
use crate::plan::{Plan, Policy};
use crate::report::progress::Progress;
use crate::report::{self, Context, Report};
use crate::session::{self, Cluster, Host};
use crate::stop::{self, Stop};
use crate::teardown::ledger::Ledger;
use crate::teardown::{self, Cloud};
use crate::text;

pub async fn run(global: &Global, mut args: Run) -> Result<Exit> {
    let stop = stop::watch(args.cloud.timeout)?;
    let saved = args.plan.as_deref().map(saved_plan::load).transpose()?;
    if let Some(saved) = &saved {
        if !args.yes && !args.confirm {
            return saved_plan::show(global, saved, &args);
        }
        saved_plan::default_to(saved, &mut args);
    }
    let name = cluster_name::typed(&args.target)?;
    if args.live && !args.leftovers && saved.is_none() {
        return Err(bad_input!("--live is for --leftovers. Without both, khost deletes the whole cluster"));
    }
    [&args.out, &args.report].into_iter().flatten().try_for_each(|path| text::check_writable(path))?;

    let host = stop.or(Host::load(global, &args.target.plugins, &args.cloud, &stop)).await??;
    let mut policy = Policy { leftovers: args.leftovers, live: args.live, ..safety::policy(&host, &args.safety)? };
    for named in &args.also {
        let parts = named.split_once('/').filter(|(_, id)| !id.trim().is_empty());
        let (kind, id) = parts.ok_or_else(|| bad_input!("--also {named}: write KIND/ID"))?;
        policy.also.insert(Key { kind: host.kind(kind)?, id: id.trim().into() });
    }
    let mut session = stop.or(host.connect(args.target.region.as_deref(), &name)).await??;
    let origin = session.cluster(&name).origin();
    // What came with a saved plan was checked when it was made.
    let typed = policy.clone();
    if let Some(saved) = &saved {
        saved.check_origin(&origin)?;
        saved.confine(&mut policy)?;
    }
    session.follow(&policy);
    let cluster = session.cluster(&name);

    let (surveyed, mut context) =
        stop.or(surroundings::alongside(&host, &session, survey(&cluster, &policy, &stop))).await?;
    let (mut plan, mut ledger) = surveyed?;
    if plan.gaps.is_empty() {
        typed.check_matches(plan.items())?;
        context.warnings = typed.check_also(&plan)?;
        saved.iter().try_for_each(|saved| saved_plan::check_place(&cluster, saved, &policy, &plan, &ledger))?;
        let objection = ledger.admit(&policy);
        ledger.problems.extend(objection);
    }
    context.leftovers = policy.leftovers;
    context.advice.extend(keep::commands(&cluster, &policy, &host.config, &ledger).await);
    saved.iter().for_each(|saved| context.note_plan(saved));
    let mut written = None;
    if let Some(path) = args.out.as_ref().filter(|_| ledger.problems.is_empty()) {
        let file = PlanFile::new(&origin, surroundings::stamp(&session, &context), &policy, &plan)?;
        text::write(path, report::json(&file)?)?;
        let command = shlex::try_join(["khost", "run", "--plan", &path.to_string_lossy(), "--yes"])?;
        text::note(format_args!("Saved the plan. To delete exactly this: {command}"));
        context.note_plan(&file);
        written = Some(file);
    }

    let has_work = ledger.problems.is_empty() && ledger.records.values().any(|record| record.remains());
    if args.confirm && has_work {
        let asking = Context { is_asking: true, advice: Vec::new(), ..context.clone() };
        Report { origin: &origin, ledger: &ledger, context: &asking }.show_before_asking(args.output)?;
        stop.or(confirm::ask(&name)).await??;
        // The answer may have taken any time, so the cloud is asked again.
        policy = confirm::confined(&origin, &policy, &plan)?;
        (plan, ledger) = stop.or(survey(&cluster, &policy, &stop)).await??;
        let objection = ledger.admit(&policy);
        ledger.problems.extend(objection);
    } else if !args.yes {
        context.advice.extend(again::on_data(&global.typed, &origin, &policy, &ledger));
        let file = || written.map_or_else(|| PlanFile::new(&origin, Stamp::default(), &policy, &plan), Ok);
        Report { origin: &origin, ledger: &ledger, context: &context }.publish(
            args.output,
            args.report.as_deref(),
            file,
        )?;
        return Ok(Exit::done_if(ledger.problems.is_empty() && !(args.confirm && ledger.awaits_choice())));
    }

    let heading = Report { origin: &origin, ledger: &ledger, context: &context }.heading();
    let free = ledger.deletions().filter(|record| record.is_open()).count();
    if ledger.problems.is_empty() && free > 0 {
        text::note(format_args!("{heading}: deleting {}", text::count(free, "resource")));
    }
    let progress = Progress::new();
    cluster.tear_down(&policy, &stop, plan, &mut ledger, |event| progress.observe(event)).await;
    progress.finish();
    context.advice.extend(again::on_data(&global.typed, &origin, &policy, &ledger));
    let report = Report { origin: &origin, ledger: &ledger, context: &context };
    report.publish(args.output, args.report.as_deref(), || Ok(report.result()))?;
    Ok(Exit::done_if(ledger.is_done()))
}

async fn survey(cluster: &Cluster<'_>, policy: &Policy, stop: &Stop) -> Result<(Plan, Ledger)> {
    cluster_name::check_capitals(cluster).await?;
    let memory = cluster.recall(policy)?;
    let mut listing = cluster.list(memory.remembered()).await;
    // A teardown that leaves a namesake's global resources makes this look like the wrong region ever after.
    if memory.has_acted() && listing.items.iter().all(|item| item.claim != Claim::Owned) {
        let refusals = listing.gaps.extract_if(.., |gap| gap.is_wrong_place());
        listing.notes.extend(refusals.map(|gap| format!("an earlier run finished here. Now {}", gap.fault)));
    }
    let (plan, ledger) = teardown::survey(cluster, listing, policy, &memory).await?;
    // Expired keys or a full disk fail every kind, and skipping kinds would not help.
    if let Some(cause) = stop.reason() {
        bail!("{cause}");
    }
    if let Some(gap) = plan.gaps.iter().find(|gap| matches!(gap.fault, Fault::Invalid(_))) {
        return Err(session::failure("cannot list the cluster", &gap.fault));
    }
    if plan.gaps.is_empty() && policy.approved.is_none() && plan.owned().next().is_none() {
        cluster_name::explain_absence(cluster, policy.leftovers).await?;
    }
    Ok((plan, ledger))
}
