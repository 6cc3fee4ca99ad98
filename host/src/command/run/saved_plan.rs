//! `khost run --plan FILE`.

use std::path::Path;

use anyhow::{Result, bail};

use crate::cli::{Global, Run};
use crate::config::Config;
use crate::exit::Exit;
use crate::job::{advice, safety};
use crate::plan::file::{PlanFile, Stamp};
use crate::plan::{Action, Plan, Policy};
use crate::report::{Context, Report};
use crate::session::{self, Accounts, Cluster};
use crate::teardown::ledger::{Ledger, Status};
use crate::text;

const MOST_MIB: usize = 256;

pub fn load(path: &Path) -> Result<PlanFile> {
    PlanFile::parse(&path.display().to_string(), &text::read(path, "plan", MOST_MIB)?)
}

/// Shows what `--yes` would do with the same flags. Reaches no cloud, so a reviewer needs no credentials and no plugin.
pub fn show(global: &Global, saved: &PlanFile, args: &Run) -> Result<Exit> {
    let origin = saved.origin();
    let as_saved = {
        let mut policy = Policy::default();
        saved.confine(&mut policy)?;
        saved.plan(&policy)?
    };
    let members = as_saved.items().flat_map(|item| &item.takes_along);
    let kinds = as_saved.items().map(|item| &item.key).chain(members).map(|key| key.kind.as_str());
    let kind = |typed: &str| {
        Ok(kinds.clone().find(|kind| kind.eq_ignore_ascii_case(typed.trim())).unwrap_or(typed.trim()).to_owned())
    };
    let config = Config::load(global.config.as_deref())?;
    if !args.cloud.accounts.is_empty() {
        let ids = [&origin.account, &origin.project].into_iter().flatten();
        Accounts::new(&args.cloud.accounts, &config).check(&Vec::from_iter(ids.map(String::as_str)))?;
    }
    let mut policy = safety::policy_with(&config, &args.safety, kind)?;
    for skipped in &policy.skip_kinds {
        safety::warn_of_typo(&format!("--skip-kind {skipped}"), Some(skipped), kinds.clone());
    }
    policy.leftovers = args.leftovers;
    policy.check_matches(as_saved.items())?;
    saved.confine(&mut policy)?;
    let plan = saved.plan(&policy)?;

    let mut ledger = Ledger::default();
    ledger.take_in(&plan, []);
    for (item, held) in plan.items().zip(saved.held()) {
        let record = ledger.records.get_mut(&item.key).filter(|record| record.is_open());
        if let (Some(record), Some(reason)) = (record, held) {
            record.status = Status::Held(reason.clone());
        }
    }
    let objection = ledger.admit(&policy);
    ledger.problems.extend(objection);
    let is_narrowed = plan.deletions().count() != as_saved.deletions().count();
    let narrowed = is_narrowed.then(|| PlanFile::new(&origin, Stamp::default(), &policy, &plan)).transpose()?;
    let mut context = Context { alias: saved.account_alias.clone(), configuration: config.files, ..Context::default() };
    context.note_plan(saved);
    context.advice = advice::on_data(&global.typed, &origin, &policy, &ledger);
    let report = Report { origin: &origin, ledger: &ledger, context: &context };
    report.publish(args.output, args.report.as_deref(), || Ok(narrowed.as_ref().unwrap_or(saved)))?;
    Ok(Exit::done_if(ledger.problems.is_empty()))
}

/// Flags that are given stand, and are then checked against the plan.
pub fn default_to(saved: &PlanFile, args: &mut Run) {
    let (origin, target) = (saved.origin(), &mut args.target);
    if target.plugins.is_empty() {
        target.plugins = origin.plugins.iter().map(|plugin| plugin.source.clone()).collect();
    }
    target.cluster.get_or_insert_with(|| origin.cluster.clone());
    for (flag, saved) in [(&mut target.region, &origin.region), (&mut args.cloud.role, &origin.role)] {
        *flag = flag.take().or_else(|| saved.clone());
    }
    if args.cloud.projects.is_empty() {
        args.cloud.projects.extend(origin.project.clone());
    }
    args.cloud.member.clone_from(&origin.account);
    let chosen = origin.plugins.iter().flat_map(|plugin| plugin.settings.clone());
    args.cloud.settings.splice(..0, chosen.filter(|(name, _)| !session::HOST_SETTINGS.contains(&name.as_str())));
}

/// Where a provider names no account, another project's token looks just like a cluster that is gone.
pub fn check_place(cluster: &Cluster<'_>, policy: &Policy, plan: &Plan, ledger: &Ledger) -> Result<()> {
    let Some((approved, digest)) = policy.approved.as_ref().zip(policy.digest.as_ref()) else { return Ok(()) };
    if ledger.was_finished(digest) || approved.keys().any(|key| plan.graph.position(key).is_some()) {
        return Ok(());
    }
    for plugin in cluster.session.plugins.iter().filter(|plugin| !plugin.gateway.names_account()) {
        if approved.values().any(|entry| entry.action == Action::Delete && plugin.owns(&entry.item.key.kind)) {
            bail!(
                "the plugin {} finds nothing of the plan, and its provider names no account. Either all of it is gone \
                 already, or these credentials are another account's. Nothing was changed; check the credentials",
                plugin.author.name
            );
        }
    }
    Ok(())
}
