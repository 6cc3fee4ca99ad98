//! Finds the clusters of some regions, for `clusters` and `sweep`.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use futures::future::try_join_all;
use futures::{StreamExt, TryStreamExt, stream};
use jiff::Timestamp;
use serde::Serialize;

use super::{cluster_name, run};
use crate::cli::Area;
use crate::exit::bad_input;
use crate::item::{Claim, Item};
use crate::plan::graph::Link;
use crate::plan::{Plan, Policy};
use crate::session::{Cluster, Host, Session};
use crate::teardown::ledger::Ledger;
use crate::{teardown, text};

/// Each listing is itself a few dozen requests at once.
const LISTINGS_AT_ONCE: usize = 4;

/// One cluster in one region.
pub struct Found<'a> {
    pub cluster: Cluster<'a>,
    pub plan: Plan,
    pub ledger: Ledger,
}

/// What `clusters` and `sweep` both say of a cluster.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    pub name: String,
    pub region: Option<String>,
    /// Since its oldest resource was made.
    pub age_seconds: Option<u64>,
    /// Since its newest was, a group's replacements aside.
    pub idle_seconds: Option<u64>,
    pub resources: usize,
    pub kinds: BTreeMap<String, usize>,
    pub problems: Vec<String>,
}

pub async fn connect(host: &Host, area: &Area) -> Result<Vec<Session>> {
    let regions: BTreeSet<_> = area.regions.iter().map(|region| region.trim().to_lowercase()).collect();
    if regions.len() > 1 && host.logs.recorder.is_some() {
        return Err(bad_input!("a recording holds one region. Give --region once"));
    }
    if regions.is_empty() {
        return Ok(vec![host.connect(None, "").await?]);
    }
    try_join_all(regions.iter().map(|region| host.connect(Some(region), ""))).await
}

/// Plans each `wanted` cluster that has anything of its own left, in order of name.
pub async fn take<'a>(
    sessions: &'a [Session],
    policy: &Policy,
    wanted: impl Fn(&str) -> bool,
) -> Result<Vec<Found<'a>>> {
    let region = async |session: &'a Session| {
        let reads = Arc::default();
        let names = session.cluster_names(&reads).await?;
        // Names come from tags, which anyone can write.
        let sound = |name: &&String| {
            let sound = cluster_name::parse(name).is_ok_and(|parsed| parsed == **name);
            if !sound {
                text::note(format_args!("warning: passing over {name:?}, which is not a cluster's name"));
            }
            sound
        };
        let plan = async |name: &String| {
            let cluster = session.cluster(name);
            let listing = cluster.list_sharing(&reads).await;
            let (plan, ledger) = teardown::survey(&cluster, listing, policy, &run::recall(&cluster)?).await?;
            anyhow::Ok(Found { cluster, plan, ledger })
        };
        let plans = stream::iter(names.iter().filter(|name| wanted(name)).filter(sound)).map(plan);
        plans.buffered(LISTINGS_AT_ONCE).try_collect::<Vec<_>>().await
    };
    let mut found: Vec<_> = try_join_all(sessions.iter().map(region)).await?.into_iter().flatten().collect();
    found.retain(|it| it.owned().next().is_some() || !it.ledger.problems.is_empty());
    found.sort_by(|a, b| a.cluster.name.cmp(&b.cluster.name));
    Ok(found)
}

impl Found<'_> {
    pub fn owned(&self) -> impl Iterator<Item = &Item> {
        self.plan.items().filter(|item| item.claim == Claim::Owned)
    }

    pub fn summary(&self, now: Timestamp) -> Summary {
        let since = |created: u64| now.as_second().unsigned_abs().saturating_sub(created);
        let (entries, graph) = (&self.plan.entries, &self.plan.graph);
        // A group replaces its members for as long as it lives, so their youth says nothing.
        let replaceable = |at: usize| {
            graph.earlier[at]
                .iter()
                .any(|edge| edge.link == Link::Recreates && entries[edge.other].item.created.is_some())
        };
        let lasting = (0..entries.len()).filter(|&at| entries[at].item.claim == Claim::Owned && !replaceable(at));
        let mut kinds = BTreeMap::new();
        for item in self.owned() {
            *kinds.entry(item.key.kind.clone()).or_default() += 1;
        }
        Summary {
            name: self.cluster.name.clone(),
            region: self.cluster.session.setting("region"),
            age_seconds: self.owned().filter_map(|item| item.created).min().map(since),
            idle_seconds: lasting.filter_map(|at| entries[at].item.created).max().map(since),
            resources: self.owned().count(),
            kinds,
            problems: self.ledger.problems.clone(),
        }
    }
}

/// The two largest units: "3days 4h".
pub fn age(seconds: Option<u64>) -> String {
    let Some(seconds) = seconds else { return "unknown".into() };
    let whole = humantime::format_duration(Duration::from_secs(seconds)).to_string();
    Vec::from_iter(whole.split(' ').take(2)).join(" ")
}
