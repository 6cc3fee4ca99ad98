//! `khost sweep`: preview or delete many clusters at once.

mod account;
mod namesakes;
mod neighbours;
mod patterns;
mod plans;
mod removal;

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;

use self::account::{Pass, Swept};
use self::patterns::Patterns;
use self::plans::Plans;
use crate::cli::{Global, Sweep, SweepState};
use crate::exit::{Exit, bad_input};
use crate::fleet::Fleet;
use crate::history::Chronicle;
use crate::job::Job;
use crate::plan::Policy;
use crate::plan::age::AgeLimit;
use crate::plan::selection::{Selection, Wanted};
use crate::report::Context;
use crate::report::progress::Progress;
use crate::report::sweep::{Standing, SweepView};
use crate::{stop, text};

pub async fn run(global: &Global, args: Sweep) -> Result<Exit> {
    let (patterns, now) = (Patterns::new(&args)?, Timestamp::now());
    let age = AgeLimit { older_than: older_than(&args)?, now };
    let plans = args.out.as_deref().map(Plans::prepare).transpose()?;
    args.report.as_deref().map_or(Ok(()), text::check_writable)?;
    let stop = stop::watch(args.cloud.timeout)?;
    let mut job = Job::for_fleet(stop, global, &args.area.plugins, &args.cloud, &args.safety).await?;
    let (leftovers, live, selection) = (args.leftovers, args.live, selection(&args));
    job.policy = Policy { age: Some(age), selection, leftovers, live, ..job.policy };
    let history = Chronicle::open(&args, now, &job.stop)?;
    let fleet = Fleet::gather(&job, &args.area, &args.cloud).await?;

    let progress = Progress::new();
    let pass = Pass {
        global,
        args: &args,
        patterns: &patterns,
        now,
        progress: &progress,
        history: history.as_ref(),
        yes: args.yes,
        plans: plans.as_ref(),
    };
    let view = match rehearse(&job, &fleet, pass).await? {
        Some(refused) => refused,
        None => sweep(&job, &fleet, pass).await?,
    };
    progress.finish();
    plans.iter().try_for_each(Plans::warn_of_others)?;
    view.publish(args.output, args.report.as_deref(), args.yes)?;
    job.stop.reason().iter().for_each(|reason| text::note(format_args!("Stopped: {reason}")));
    history.map_or(Ok(()), Chronicle::close)?;
    Ok(Exit::done_if(view.is_fine()))
}

fn older_than(args: &Sweep) -> Result<Duration> {
    // Only a control plane makes leftovers, so a cluster that is still being made has none.
    let is_needless = args.leftovers && args.state == Some(SweepState::Gone);
    args.older_than.or(is_needless.then_some(Duration::ZERO)).ok_or_else(|| {
        bad_input!("--older-than is required, such as --older-than 6h. Only --state gone --leftovers can do without it")
    })
}

fn selection(args: &Sweep) -> Selection {
    let state = args.state.map(|state| match state {
        SweepState::Running => Wanted::Running,
        SweepState::Gone => Wanted::Gone,
    });
    Selection { state, tags: args.tags.clone(), is_settled: false }
}

/// `--max-deletes` and `--protect` speak of the whole sweep, and accounts are not all held in memory at once. So with
/// either, every account is previewed before any is changed. Gives that preview if it is over the limit.
async fn rehearse(job: &Job, fleet: &Fleet, pass: Pass<'_>) -> Result<Option<SweepView>> {
    let policy = &job.policy;
    let has_guards = policy.max_deletes.is_some() || !policy.protect.is_empty();
    if !(fleet.is_many() && has_guards && pass.has_effects()) {
        return Ok(None);
    }
    let preview = sweep(job, fleet, Pass { yes: false, plans: None, ..pass }).await?;
    let refused = policy.objection().map(|_| preview);
    policy.withdraw(usize::MAX);
    Ok(refused)
}

/// One pass over every account.
async fn sweep(job: &Job, fleet: &Fleet, pass: Pass<'_>) -> Result<SweepView> {
    let visited = fleet.visit(job, async |job, turn| pass.sweep(job, turn).await).await?;
    let (swept, standings) = (visited.results, visited.standings);
    if !pass.has_effects() {
        check_rules(&job.policy, &swept)?;
    }
    let heading = match &swept[..] {
        [only] if !fleet.is_many() => only.heading.clone(),
        _ if swept.len() == standings.len() => format!("Sweep, {}", text::count(swept.len(), "account")),
        _ => format!("Sweep, {} of {}", swept.len(), text::count(standings.len(), "account")),
    };
    let refusal = job.policy.objection().filter(|_| swept.iter().any(|it| it.is_refused));
    let (mut rows, mut problems) = (Vec::new(), Standing::problems(&standings));
    for account in swept {
        rows.extend(account.rows);
        problems.extend(account.unread);
    }
    problems.extend(refusal);
    let (configuration, leftovers) = (job.host.config.files.clone(), job.policy.leftovers);
    let context = Context { configuration, leftovers, ..Context::default() };
    Ok(SweepView::new(heading, pass.now, &context, rows, standings, problems))
}

/// Each rule of the command line must match in some account.
fn check_rules(policy: &Policy, swept: &[Swept]) -> Result<()> {
    let mut judged = swept.iter().filter_map(|account| account.matched_rules.as_ref()).peekable();
    if judged.peek().is_none() {
        return Ok(());
    }
    policy.check_matched(&BTreeSet::from_iter(judged.flatten().copied()))
}
