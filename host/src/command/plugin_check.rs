//! `khost plugin check`: replays a recorded teardown and tests the plugin's side of the contract.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use crate::cli::{CloudOptions, Global};
use crate::exit::{Exit, bad_input};
use crate::gateway::recording::Replay;
use crate::item::{Item, Progress, Watch};
use crate::plan::{DataRule, Policy};
use crate::session::{Cluster, Host, Wire};
use crate::teardown::{self, Cloud, Event, Memory, Teardown};
use crate::{provider, stop, text};

/// A replay answers at once, so only a plugin that never says "gone" takes this long.
const TIME_LIMIT: Duration = Duration::from_secs(120);
const TIMINGS: usize = 1000;

pub async fn run(global: &Global, plugins: &[String], replay: PathBuf, time: bool) -> Result<Exit> {
    let stop = stop::watch(TIME_LIMIT)?;
    let options = CloudOptions { replay: Some(replay), ..CloudOptions::default() };
    let host = Host::load(global, plugins, &options, &stop).await?;
    let Wire::Replay(replay) = &host.wire else { bail!("no recording was loaded") };
    let session = host.connect(None, &replay.header.cluster).await?;
    let cluster = session.cluster(&replay.header.cluster);
    let listing = cluster.list(Vec::new()).await;
    // Only what the recorded run did has answers.
    let is_deleted_data = |item: &Arc<Item>| item.data.is_some() && replay.deleted.contains(&item.key.to_string());
    let kept_data = !replay.deleted.is_empty() && !listing.items.iter().any(is_deleted_data);
    let policy = Policy { data: if kept_data { DataRule::Keep } else { DataRule::Delete }, ..Policy::default() };

    let (plan, mut ledger) = teardown::survey(&cluster, listing, &policy, &Memory::default()).await?;
    let mut checks = vec![("every source answers, with evidence for each item", ledger.problems.clone())];
    if ledger.problems.is_empty() {
        if plan.deletions().next().is_none() {
            return Err(bad_input!(
                "the recording holds nothing to delete. Record `khost run --yes` on a cluster that exists"
            ));
        }
        let batches = std::cell::RefCell::new(Vec::new());
        let observe = |event: Event| {
            if let Event::Starting(items) = event {
                batches.borrow_mut().push(items.to_vec());
            }
        };
        Teardown { cloud: &cluster, policy: &policy, stop: &stop, observe: &observe }.run(plan, &mut ledger).await;
        checks.push((
            "delete and poll give one answer per item, and all ends gone",
            [ledger.remaining(), ledger.problems.clone()].concat(),
        ));

        if ledger.is_done() {
            checks.push(("a repeated delete is harmless", repeat(&host, replay, &cluster, batches.into_inner()).await));
        }
    }
    checks.push(("no undeclared call", Vec::from_iter(host.logs.refusal.get().cloned())));

    for (check, faults) in &checks {
        text::print(format!("{} {check}\n", if faults.is_empty() { "ok  " } else { "FAIL" }))?;
        faults.iter().try_for_each(|fault| text::print(format!("       {}\n", text::clean(fault))))?;
    }
    for operation in replay.untested() {
        text::note(format_args!(
            "note: a repeat of {operation} is untested: khost does not know what the cloud answers."
        ));
    }
    let passed = checks.iter().all(|(_, faults)| faults.is_empty());
    if let Some(missed) = replay.missed.get().filter(|_| !passed) {
        text::note(format_args!(
            "note: {missed}. If the plugin's requests have changed, record again with --yes --delete-data"
        ));
    }
    if let Some(record) = ledger.deletions().next().filter(|_| time && passed) {
        let (item, millis) = (&record.entry.item, median_poll(&cluster, &record.entry.item).await?.as_secs_f64() * 1e3);
        text::print(format!(
            "A fresh instance polls one {} in {millis:.2} ms (median of {TIMINGS}).\n",
            item.key.kind
        ))?;
    }
    Ok(Exit::done_if(passed))
}

async fn median_poll(cluster: &Cluster<'_>, item: &Arc<Item>) -> Result<Duration> {
    let mut times = Vec::new();
    for _ in 0..TIMINGS {
        let start = Instant::now();
        cluster.poll(vec![Watch { item: item.clone(), ticket: None }]).await?;
        times.push(start.elapsed());
    }
    Ok(*times.select_nth_unstable(TIMINGS / 2).1)
}

/// Deletes each batch again, in a cloud that no longer has it.
async fn repeat(host: &Host, replay: &Replay, cluster: &Cluster<'_>, batches: Vec<Vec<Arc<Item>>>) -> Vec<String> {
    let mut faults = Vec::new();
    for batch in batches {
        let mut manifests = host.plugins.iter().map(|plugin| &plugin.manifest);
        if let Some(manifest) = manifests.find(|it| batch.iter().all(|item| it.kind(&item.key.kind).is_some())) {
            replay.pretend_all_is_gone(provider::vendor(&manifest.provider));
        }
        let answers =
            cluster.delete(batch.clone()).await.unwrap_or_else(|fault| vec![Progress::Failed(fault); batch.len()]);
        for (item, answer) in batch.iter().zip(answers) {
            match answer {
                Progress::Gone | Progress::Pending(_) => {}
                Progress::Blocked(reason) => faults.push(format!("{}: blocked, though it is gone: {reason}", item.key)),
                Progress::Present(_) => faults.push(format!("{}: present, though it is gone", item.key)),
                Progress::Failed(fault) => faults.push(format!("{}: failed, though it is gone: {fault}", item.key)),
            }
        }
    }
    faults
}
