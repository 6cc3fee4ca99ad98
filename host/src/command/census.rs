//! Finds the clusters of some regions, for `clusters` and `sweep`.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::{Result, bail};
use futures::future::try_join_all;
use futures::{StreamExt, TryStreamExt, stream};
use jiff::Timestamp;
use khost_engine::listing::{self, Listing};
use serde::Serialize;

use super::cluster_name;
use crate::cli::Area;
use crate::discovery::Sought;
use crate::exit::bad_input;
use crate::gateway::SharedReads;
use crate::plan::{Plan, Policy};
use crate::session::{Cluster, Host, Session};
use crate::stop::Stop;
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

/// What `clusters` and `sweep` both say of a cluster.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    pub name: String,
    pub region: Option<String>,
    pub installers: BTreeSet<String>,
    /// Since its oldest resource was made.
    pub age_seconds: Option<u64>,
    /// Since its newest was, a group's replacements aside.
    pub idle_seconds: Option<u64>,
    pub resources: usize,
    pub kinds: BTreeMap<String, usize>,
    pub problems: Vec<String>,
}

pub async fn connect(host: &Host, area: &Area, policy: &Policy) -> Result<Vec<Session>> {
    let regions: BTreeSet<_> = area.regions.iter().map(|region| region.trim().to_lowercase()).collect();
    if regions.len() > 1 && host.logs.recorder.is_some() {
        return Err(bad_input!("a recording holds one region. Give --region once"));
    }
    let mut sessions = if regions.is_empty() {
        vec![host.connect(None, "").await?]
    } else {
        try_join_all(regions.iter().map(|region| host.connect(Some(region), ""))).await?
    };
    sessions.iter_mut().for_each(|session| session.follow(policy));
    Ok(sessions)
}

/// Plans each `wanted` cluster that has anything of its own left, in order of name. The plans are fit to be carried
/// out only if `policy` is a sweep's.
pub async fn take<'a>(
    sessions: &'a [Session],
    policy: &Policy,
    stop: &Stop,
    wanted: impl Fn(&str) -> bool,
) -> Result<Vec<Found<'a>>> {
    let region = async |session| take_region(session, policy, &wanted, &Arc::default()).await;
    let found = stop.or(try_join_all(sessions.iter().map(region))).await?;
    // Expired keys or a full disk fail every kind, and skipping kinds would not help.
    if let Some(cause) = stop.reason() {
        bail!("{cause}");
    }
    let mut found: Vec<_> = found?.into_iter().flatten().collect();
    found.sort_by(|a, b| a.cluster.name.cmp(&b.cluster.name));
    let warnings: BTreeSet<_> = found.iter().flat_map(|it| &it.ledger.warnings).collect();
    warnings.into_iter().for_each(|warning| text::note(format_args!("warning: {warning}")));
    Ok(found)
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
    /// Judges the same listing under another policy.
    pub async fn plan_again(&mut self, policy: &Policy) -> Result<()> {
        (self.plan, self.ledger) = teardown::survey(&self.cluster, self.listing.clone(), policy, &self.memory).await?;
        Ok(())
    }

    pub fn summary(&self, now: Timestamp) -> Summary {
        let mut kinds = BTreeMap::new();
        for item in self.plan.owned() {
            *kinds.entry(item.key.kind.clone()).or_default() += 1;
        }
        Summary {
            name: self.cluster.name.clone(),
            region: self.cluster.session.setting("region"),
            installers: self.plan.installers.clone(),
            age_seconds: self.plan.age_seconds(now),
            idle_seconds: self.plan.idle_seconds(now),
            resources: self.plan.owned().count(),
            kinds,
            problems: self.ledger.problems.clone(),
        }
    }
}
