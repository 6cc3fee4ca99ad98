//! Finds the clusters of some accounts and regions, for `clusters` and `sweep`.

mod accounts;
mod found;
mod regions;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::{Result, bail};
use futures::future::join_all;
use futures::{StreamExt, TryStreamExt, stream};
use khost_engine::listing::{self, Listing};

pub use self::accounts::{Fleet, Turn};
pub use self::found::Found;
pub use self::regions::Regions;
use crate::discovery::Sought;
use crate::gateway::SharedReads;
use crate::job::{Job, cluster_name};
use crate::plan::Policy;
use crate::plan::selection::Running;
use crate::scope::Place;
use crate::session::{Blind, Session};
use crate::teardown::Memory;

/// Clusters whose journals are being checked against the cloud.
const SURVEYS_AT_ONCE: usize = 16;

/// What one account holds.
#[derive(Default)]
pub struct Stock<'a> {
    /// In order of name.
    pub found: Vec<Found<'a>>,
    /// For each region that was read: the name of every cluster there, wanted or not.
    pub names: BTreeMap<Place, BTreeSet<String>>,
    /// A line for each region that was not.
    pub unread: Vec<String>,
}

/// Plans each `wanted` cluster that has anything of its own left. The plans are fit to be carried out only if the
/// job is a sweep.
pub async fn take<'a>(job: &Job, regions: &'a Regions, wanted: impl Fn(&str) -> bool) -> Result<Stock<'a>> {
    let (stop, is_sweep) = (&job.stop, job.policy.age.is_some());
    // One store for all regions, so that what is global is read once.
    let reads = Arc::default();
    let answers = stop.or(join_all(regions.sessions.iter().map(|it| take_region(job, it, &wanted, &reads)))).await?;
    // Expired keys or a full disk fail every kind, and skipping kinds would not help.
    if let Some(cause) = stop.reason() {
        bail!("{cause}");
    }
    let mut stock = Stock { unread: regions.unreached.clone(), ..Stock::default() };
    for (session, answer) in regions.sessions.iter().zip(answers) {
        // A region that is only failing may run a namesake, which needs the IAM and DNS that a sweep would delete.
        let is_bearable = |blind: &Blind| regions.are_all && (blind.is_denied || !is_sweep);
        let region = session.setting("region").unwrap_or_default();
        match answer {
            Ok((mut found, names)) => {
                stock.found.append(&mut found);
                stock.names.insert(session.place().clone(), names);
            }
            Err(error) if error.downcast_ref().is_some_and(is_bearable) => {
                stock.unread.push(format!("the region {region} was not read: {error}"));
            }
            Err(error) if (regions.sessions.len() > 1 || job.account.is_some()) && !region.is_empty() => {
                return Err(error.context(format!("in {region}")));
            }
            Err(error) => return Err(error),
        }
    }
    if is_sweep && !regions.unreached.is_empty() {
        bail!(
            "{}. Name the regions with --region, or leave one out with --exclude-region",
            regions.unreached.join("; ")
        );
    }
    stock.found.sort_by_cached_key(Found::name_in_account);
    drop_echoes(&mut stock.found, is_sweep);
    drop_empty_names(&mut stock.found);
    for Found { cluster, ledger, .. } in &stock.found {
        ledger.warnings.iter().for_each(|warning| job.warn(cluster.session, warning));
    }
    stock.unread = stock.unread.iter().map(|line| job.placed(line)).collect();
    Ok(stock)
}

/// A cluster's IAM and DNS show in every region. They are listed where the cluster is, or else once.
fn drop_echoes(found: &mut Vec<Found>, is_sweep: bool) {
    let is_here = |it: &Found| it.whole().has_regional_resources();
    let mut listed: BTreeSet<_> = found.iter().filter(|it| is_here(it)).map(Found::name_in_account).collect();
    // A sweep that was to take a cluster, and looked in the wrong regions, must not pass for done.
    found.retain(|it| !it.whole().is_elsewhere() || is_sweep && !listed.contains(&it.name_in_account()));
    found.retain(|it| is_here(it) || !it.plan.gaps.is_empty() || listed.insert(it.name_in_account()));
}

/// A cluster with no leftovers matters only as the namesake of one that has some.
fn drop_empty_names(found: &mut Vec<Found>) {
    let filled: BTreeSet<_> = found.iter().filter(|it| !it.is_empty()).map(Found::name_in_account).collect();
    found.retain(|it| filled.contains(&it.name_in_account()) && (!it.is_empty() || it.plan.spared.is_some()));
}

/// Also gives the name of every cluster there.
async fn take_region<'a>(
    job: &Job,
    session: &'a Session,
    wanted: impl Fn(&str) -> bool,
    reads: &Arc<SharedReads>,
) -> Result<(Vec<Found<'a>>, BTreeSet<String>)> {
    let mut census = session.census(reads).await?;
    let running = job.policy.selection.wants_gone().then(|| Running::among(&census.listings));
    let policy = &Policy { running: Arc::new(running.unwrap_or_default()), ..job.policy.clone() };
    // Data that an earlier run kept may name no cluster, and then only the journal leads to it.
    for name in session.journalled().into_iter().filter(|name| wanted(name)) {
        if session.cluster(&name).recall(policy)?.items.values().any(|item| item.data.is_some()) {
            census.listings.entry(name).or_default();
        }
    }
    let names = census.listings.keys().cloned().collect();
    census.listings.retain(|name, _| wanted(name) && is_sound(job, session, name));
    if census.listings.is_empty() {
        listing::describe(&census.gaps).iter().for_each(|warning| job.warn(session, warning));
    }

    // The first pass was brief, and knew neither the names nor their journals.
    let (brief, mut memories, mut again) = (policy.age.is_none(), Vec::new(), Sought::new());
    for name in census.listings.keys() {
        let memory = session.cluster(name).recall(policy)?;
        let remembered = memory.remembered();
        if !brief || !remembered.is_empty() || census.partial.contains(name) {
            again.insert(name.clone(), remembered);
        }
        memories.push(memory);
    }
    let mut wholes = if policy.leftovers { session.list_whole(&again, reads).await.listings } else { BTreeMap::new() };
    census.listings.append(&mut session.list(&again, brief, reads).await.listings);

    let survey = |((name, listing), memory): ((String, Listing), Memory)| {
        Found::survey(session.cluster(&name), listing, wholes.remove(&name), policy, memory)
    };
    let surveys = stream::iter(census.listings.into_iter().zip(memories)).map(survey);
    let mut found: Vec<_> = surveys.buffered(SURVEYS_AT_ONCE).try_collect().await?;
    found.retain(|it| !it.is_empty() || it.whole().owned().next().is_some());
    Ok((found, names))
}

/// Names come from tags, which anyone can write.
fn is_sound(job: &Job, session: &Session, name: &str) -> bool {
    let sound = cluster_name::parse(name).is_ok_and(|parsed| parsed == name);
    if !sound {
        job.warn(session, &format!("passing over {name:?}, which is not a cluster's name"));
    }
    sound
}
