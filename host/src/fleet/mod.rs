//! Finds the clusters of some regions, for `clusters` and `sweep`.

mod regions;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::{Result, bail};
use futures::future::join_all;
use futures::{StreamExt, TryStreamExt, stream};
use jiff::Timestamp;
use khost_engine::listing::{self, Gap, Listing};

pub use self::regions::Regions;
use crate::discovery::Sought;
use crate::gateway::SharedReads;
use crate::job::{Job, cluster_name};
use crate::plan::{Plan, Policy};
use crate::report::sweep::Summary;
use crate::scope::Place;
use crate::session::{Blind, Cluster, Session};
use crate::teardown::Memory;
use crate::teardown::ledger::Ledger;
use crate::{teardown, text};

/// Clusters whose journals are being checked against the cloud.
const SURVEYS_AT_ONCE: usize = 16;

/// One cluster in one region.
pub struct Found<'a> {
    pub cluster: Cluster<'a>,
    pub plan: Plan,
    pub ledger: Ledger,
    /// What the plan was made from.
    listing: Listing,
    memory: Memory,
}

/// Plans each `wanted` cluster that has anything of its own left, in order of name. The plans are fit to be carried
/// out only if the job is a sweep. Also gives a line for each region that could not be read.
pub async fn take<'a>(
    Job { policy, stop, .. }: &Job,
    regions: &'a Regions,
    wanted: impl Fn(&str) -> bool,
) -> Result<(Vec<Found<'a>>, Vec<String>)> {
    // One store for all regions, so that what is global is read once.
    let reads = Arc::default();
    let answers = stop.or(join_all(regions.sessions.iter().map(|it| take_region(it, policy, &wanted, &reads)))).await?;
    // Expired keys or a full disk fail every kind, and skipping kinds would not help.
    if let Some(cause) = stop.reason() {
        bail!("{cause}");
    }
    let (mut found, mut unread) = (Vec::new(), regions.unreached.clone());
    for (session, answer) in regions.sessions.iter().zip(answers) {
        // A region that is only failing may run a namesake, which needs the IAM and DNS that a sweep would delete.
        let is_bearable = |blind: &Blind| regions.are_all && (blind.is_denied || policy.age.is_none());
        let region = session.setting("region").unwrap_or_default();
        match answer {
            Ok(mut clusters) => found.append(&mut clusters),
            Err(error) if error.downcast_ref().is_some_and(is_bearable) => {
                unread.push(format!("the region {region} was not read: {error}"));
            }
            Err(error) if regions.sessions.len() > 1 => return Err(error.context(format!("in {region}"))),
            Err(error) => return Err(error),
        }
    }
    if policy.age.is_some() && !regions.unreached.is_empty() {
        bail!("{}. Name the regions with --region", regions.unreached.join("; "));
    }
    found.sort_by_cached_key(Found::name_in_account);
    drop_echoes(&mut found, policy.age.is_some());
    let warnings: BTreeSet<_> = found.iter().flat_map(|it| &it.ledger.warnings).collect();
    warnings.into_iter().for_each(|warning| text::note(format_args!("warning: {warning}")));
    Ok((found, unread))
}

/// A cluster's IAM and DNS show in every region. They are listed where the cluster is, or else once.
fn drop_echoes(found: &mut Vec<Found>, is_sweep: bool) {
    let mut listed: BTreeSet<_> =
        found.iter().filter(|it| it.has_regional_resources()).map(Found::name_in_account).collect();
    // A sweep that was to take a cluster, and looked in the wrong regions, must not pass for done.
    found.retain(|it| !it.is_elsewhere() || is_sweep && !listed.contains(&it.name_in_account()));
    found.retain(|it| it.has_regional_resources() || !it.plan.gaps.is_empty() || listed.insert(it.name_in_account()));
}

async fn take_region<'a>(
    session: &'a Session,
    policy: &Policy,
    wanted: impl Fn(&str) -> bool,
    reads: &Arc<SharedReads>,
) -> Result<Vec<Found<'a>>> {
    let mut census = session.census(reads).await?;
    census.listings.retain(|name, _| wanted(name) && is_sound(name));
    if census.listings.is_empty() {
        listing::describe(&census.gaps).iter().for_each(|warning| text::note(format_args!("warning: {warning}")));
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
    census.listings.append(&mut session.list(&again, brief, reads).await.listings);

    let plan = async |((name, listing), memory): ((String, Listing), Memory)| {
        let cluster = session.cluster(&name);
        let (plan, ledger) = teardown::survey(&cluster, listing.clone(), policy, &memory).await?;
        anyhow::Ok(Found { cluster, plan, ledger, listing, memory })
    };
    let plans = stream::iter(census.listings.into_iter().zip(memories)).map(plan);
    let mut found: Vec<_> = plans.buffered(SURVEYS_AT_ONCE).try_collect().await?;
    found.retain(|it| it.plan.owned().next().is_some() || !it.ledger.problems.is_empty());
    Ok(found)
}

/// Names come from tags, which anyone can write.
fn is_sound(name: &str) -> bool {
    let sound = cluster_name::parse(name).is_ok_and(|parsed| parsed == name);
    if !sound {
        text::note(format_args!("warning: passing over {name:?}, which is not a cluster's name"));
    }
    sound
}

impl Found<'_> {
    /// What the clusters have in common that share their global resources.
    pub fn name_in_account(&self) -> (String, Place) {
        (self.cluster.name.clone(), self.cluster.session.place().in_region(""))
    }

    /// Judges the same listing under another policy.
    pub async fn plan_again(&mut self, policy: &Policy) -> Result<()> {
        (self.plan, self.ledger) = teardown::survey(&self.cluster, self.listing.clone(), policy, &self.memory).await?;
        Ok(())
    }

    /// Whether all that is known of it here is that it runs in another region.
    fn is_elsewhere(&self) -> bool {
        !self.has_regional_resources() && self.plan.gaps.iter().any(Gap::is_wrong_place)
    }

    fn has_regional_resources(&self) -> bool {
        self.plan.owned().any(|item| !item.traits.global)
    }

    pub fn summary(&self, now: Timestamp) -> Summary {
        let mut kinds = BTreeMap::new();
        for item in self.plan.owned() {
            *kinds.entry(item.key.kind.clone()).or_default() += 1;
        }
        Summary {
            name: self.cluster.name.clone(),
            account: ["account", "project"].into_iter().find_map(|name| self.cluster.session.setting(name)),
            owner: self.plan.owner.clone(),
            region: self.cluster.session.setting("region"),
            installers: self.plan.installers.clone(),
            state: self.plan.outline.state.word(),
            networks: self.plan.outline.networks.clone(),
            age_seconds: self.plan.age_seconds(now),
            idle_seconds: self.plan.idle_seconds(now),
            resources: self.plan.owned().count(),
            kinds,
            problems: self.ledger.problems.clone(),
        }
    }
}
