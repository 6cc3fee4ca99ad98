//! The regions that `clusters` and `sweep` look in.

use std::collections::BTreeSet;

use anyhow::Result;
use futures::future::{join_all, try_join_all};

use crate::cli::Area;
use crate::exit::{BadInput, bad_input};
use crate::job::Job;
use crate::session::{self, Session};

/// A session for each region.
pub struct Regions {
    pub sessions: Vec<Session>,
    /// The account named them, not the user. So one that cannot be read does not end the run.
    pub are_all: bool,
    /// A line for each region that could not be reached.
    pub unreached: Vec<String>,
}

impl Regions {
    pub async fn connect(job: &Job, area: &Area) -> Result<Self> {
        let named: BTreeSet<_> = area.regions.iter().map(|region| region.trim().to_lowercase()).collect();
        if (named.len() > 1 || area.all_regions) && job.host.logs.recorder.is_some() {
            return Err(bad_input!("a recording holds one region. Give --region once"));
        }
        let (sessions, unreached) = if area.all_regions {
            job.stop.or(connect_all(job)).await??
        } else if named.is_empty() {
            (vec![job.connect(None, "").await?], Vec::new())
        } else {
            (try_join_all(named.iter().map(|region| job.connect(Some(region), ""))).await?, Vec::new())
        };
        Ok(Self { sessions, are_all: area.all_regions, unreached })
    }
}

async fn connect_all(job: &Job) -> Result<(Vec<Session>, Vec<String>)> {
    let first = connect_anywhere(job).await?;
    let Some(own) = first.setting("region") else { return Ok((vec![first], Vec::new())) };
    let mut others = enabled(&first).await?;
    let mut sessions = Vec::from_iter(others.remove(&own).then_some(first));
    let mut unreached = Vec::new();
    for (region, connected) in others.iter().zip(join_all(others.iter().map(|it| job.connect(Some(it), ""))).await) {
        match connected {
            Ok(session) => sessions.push(session),
            Err(error) => unreached.push(format!("the region {region} was not read: {error:#}")),
        }
    }
    sessions.sort_by_key(|session| session.setting("region"));
    Ok((sessions, unreached))
}

/// Some region has to be asked for the others. It is the user's usual one, or else one that every account has.
async fn connect_anywhere(job: &Job) -> Result<Session> {
    let fallback = job.host.usual_region();
    match job.connect(None, "").await {
        // A fault that is not the region's shows again.
        Err(error) if fallback.is_some() && error.is::<BadInput>() => job.connect(fallback, "").await,
        connected => connected,
    }
}

async fn enabled(session: &Session) -> Result<BTreeSet<String>> {
    // A region's name ends up in host names and in the names of saved plans.
    let is_name = |region: &String| !region.is_empty() && region.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
    for plugin in &session.plugins {
        let regions = plugin.regions().await.map_err(|fault| session::failure("cannot list the regions", &fault))?;
        let regions: BTreeSet<_> = regions.into_iter().filter(is_name).collect();
        if !regions.is_empty() {
            return Ok(regions);
        }
    }
    Err(bad_input!("--all-regions: no plugin can tell the account's regions. Name them with --region"))
}
