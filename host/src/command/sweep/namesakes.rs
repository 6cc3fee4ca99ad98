//! One name in several regions of an account, where the clusters share their IAM and DNS.

use std::collections::HashMap;

use anyhow::Result;

use crate::fleet::Found;
use crate::item::{Claim, Key};
use crate::job::Job;
use crate::plan::{Action, Cause, Policy};
use crate::report::progress::Progress;
use crate::session::Cluster;
use crate::teardown::ledger::{Ledger, Record};
use crate::teardown::{self, Cloud};

/// A global resource that stays for one of them stays for all.
pub async fn keep_global_resources(namesakes: &mut [Found<'_>], policy: &Policy) -> Result<()> {
    if namesakes.len() == 1 {
        return Ok(());
    }
    let mut staying = HashMap::new();
    for Found { cluster, ledger, .. } in namesakes.iter() {
        let is_in_use = ledger.records.values().any(|it| !it.is_open() && it.entry.item.traits.control_plane);
        staying.extend(global(cluster, ledger, |record| is_in_use || !record.is_open()));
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

/// Each of their teardowns left the global resources to the others. Once all have gone, the first takes those too.
pub async fn delete_global_resources(job: &Job, torn: &mut [(Cluster<'_>, Ledger)], progress: &Progress) -> Result<()> {
    let records = || torn.iter().flat_map(|(_, ledger)| ledger.records.values());
    let is_regional = |record: &Record| !record.entry.item.traits.global;
    let was_left = |it: &Record| it.entry.action == Action::Skip || it.entry.item.claim == Claim::Shared;
    let is_stuck = torn.iter().any(|(_, ledger)| !ledger.problems.is_empty() || ledger.interruption.is_some())
        || records().any(|it| is_regional(it) && (it.remains() || it.entry.cause == Some(Cause::Rule)));
    if torn.len() == 1 || is_stuck || !records().any(|it| !is_regional(it) && was_left(it)) {
        return Ok(());
    }
    let is_needed = |record: &Record| matches!(record.entry.cause, Some(Cause::Rule | Cause::Data));
    let kept_elsewhere = torn[1..].iter().flat_map(|(cluster, ledger)| global(cluster, ledger, is_needed)).collect();
    let (policy, cluster) = (Policy { kept_elsewhere, ..job.policy.clone() }, &torn[0].0);
    let memory = cluster.recall(&policy)?;
    let listing = job.stop.or(cluster.list(memory.remembered())).await?;
    let (plan, mut last) = teardown::survey(cluster, listing, &policy, &memory).await?;
    if let Some(reason) = &plan.spared {
        anyhow::bail!("its global resources stay, since {reason}");
    }
    cluster.tear_down(&policy, &job.stop, plan, &mut last, |event| progress.observe(event)).await;
    for (_, ledger) in &mut torn[1..] {
        ledger.records.retain(|key, record| !was_left(record) || !last.records.contains_key(key));
    }
    torn[0].1.continue_with(last);
    Ok(())
}

/// The global resources that `stay`, each with the reason that another region gives for it.
fn global(cluster: &Cluster, ledger: &Ledger, stays: impl Fn(&Record) -> bool) -> Vec<(Key, String)> {
    let reason = format!("it is global, and stays for {}", cluster.session.place().region);
    let kept = ledger.records.iter().filter(|(_, record)| record.entry.item.traits.global && stays(record));
    kept.map(|(key, _)| (key.clone(), reason.clone())).collect()
}
