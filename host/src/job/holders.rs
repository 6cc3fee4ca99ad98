//! Asks the plugins what holds a resource.

use anyhow::Result;

use super::Job;
use crate::exit::bad_input;
use crate::item::Fault;
use crate::plugin::Connected;
use crate::sandbox::{Explanation, Subject, Thing};
use crate::session::{self, Cluster, Session};
use crate::teardown::ledger::Ledger;
use crate::text;

/// How many holders the end of a run names.
const MOST_NAMED: usize = 20;

/// The answer of the first plugin that knows such ids.
pub async fn explain<'a>(job: &Job, session: &'a Session, ids: &[String]) -> Result<(&'a Connected, Explanation)> {
    let mut refusals = Vec::new();
    for plugin in &session.plugins {
        let answer = job.stop.or(plugin.explain(ids.to_vec())).await?;
        if let Some(cause) = job.stop.reason() {
            anyhow::bail!("{cause}");
        }
        match answer {
            Ok(explanation) => return Ok((plugin, explanation)),
            Err(Fault::Invalid(cause)) => refusals.push(format!("{}: {cause}", plugin.author.name)),
            Err(fault) => return Err(session::failure("cannot read the account", &fault)),
        }
    }
    Err(bad_input!("{}", refusals.join("; ")))
}

/// After a run for leftovers: a sentence for each thing that is not the cluster's own, and still holds one of its
/// subnets or security groups.
pub async fn after_leftovers(job: &Job, cluster: &Cluster<'_>, ledger: &Ledger) -> Result<Vec<String>> {
    let networks = Vec::from_iter(ledger.outline.networks.iter().cloned());
    if networks.is_empty() || job.stop.reason().is_some() {
        return Ok(Vec::new());
    }
    let (plugin, mut told) = explain(job, cluster.session, &networks).await?;
    let is_ours = |thing: &Thing| thing.cluster.as_ref() == Some(&cluster.name);
    // Whoever made the network may have tagged none of its parts.
    let may_be_ours = |thing: &&Thing| is_ours(thing) || thing.cluster.is_none();
    let mut parts = Vec::new();
    for Thing { key, .. } in told.subjects.iter().flat_map(|network| &network.holders).filter(may_be_ours) {
        parts.extend(plugin.plugin.component.kind_of(key.id.clone()).await?.map(|_| key.id.clone()));
    }
    if !parts.is_empty() {
        told = explain(job, cluster.session, &parts).await?.1;
    }

    let is_stranger = |thing: &&Thing| (thing.leftover || !is_ours(thing)) && !parts.contains(&thing.key.id);
    let sentences = |Subject { thing, holders, .. }: &Subject| {
        let held_by = |holder: &Thing| format!("{} is still held by {} ({}).", thing.key, holder.what, holder.key);
        Vec::from_iter(holders.iter().filter(is_stranger).map(held_by))
    };
    let mut lines = Vec::from_iter(told.subjects.iter().flat_map(sentences));
    let more = lines.split_off(MOST_NAMED.min(lines.len())).len();
    lines.extend((more > 0).then(|| format!("And {}; `khost why ID` names each.", text::count(more, "more holder"))));
    lines.extend(khost_engine::listing::describe(&told.gaps).iter().map(|gap| format!("There may be more: {gap}.")));
    Ok(lines)
}
