//! The regions of one account that `clusters` and `sweep` look in.

use std::collections::BTreeSet;

use anyhow::Result;
use futures::future::{join_all, try_join_all};
use wildmatch::WildMatch;

use crate::cli::Area;
use crate::exit::{BadInput, bad_input};
use crate::job::Job;
use crate::scope::{self, Barred};
use crate::session::{self, Session};

/// A session for each region.
pub struct Regions {
    pub sessions: Vec<Session>,
    /// The account named them, not the user. So one that cannot be read does not end the run.
    pub are_all: bool,
    /// A line for each region that could not be reached.
    pub unreached: Vec<String>,
}

/// `--exclude-region`.
pub(super) struct Exclusions(Vec<WildMatch>);

impl Exclusions {
    pub fn new(area: &Area) -> Result<Self> {
        let patterns = area.excluded_regions.iter().map(|pattern| pattern.trim());
        if let Some(pattern) = patterns.clone().find(|it| !it.chars().all(|c| is_in_names(c) || "*?".contains(c))) {
            return Err(bad_input!("--exclude-region {pattern}: no region has such a name. Only * and ? are special"));
        }
        Ok(Self(patterns.map(WildMatch::new_case_insensitive).collect()))
    }

    fn admits(&self, region: &str) -> bool {
        !self.0.iter().any(|pattern| pattern.matches(region))
    }
}

fn is_in_names(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || "-_.".contains(letter)
}

fn none_left() -> anyhow::Error {
    bad_input!("--exclude-region leaves no region to look in. Check its patterns, or add --all-regions")
}

/// Those that the user named and did not exclude.
fn named(area: &Area, exclusions: &Exclusions) -> Result<BTreeSet<String>> {
    let named: BTreeSet<_> = area.regions.iter().map(|it| scope::tidy(it)).filter(|it| exclusions.admits(it)).collect();
    if named.is_empty() && !area.regions.is_empty() { Err(none_left()) } else { Ok(named) }
}

impl Regions {
    pub async fn connect(job: &Job, area: &Area) -> Result<Self> {
        let exclusions = Exclusions::new(area)?;
        let named = named(area, &exclusions)?;
        if (named.len() > 1 || area.all_regions) && job.host.logs.recorder.is_some() {
            return Err(bad_input!("a recording holds one region. Give --region once"));
        }
        let (mut sessions, unreached) = if area.all_regions {
            job.stop.or(connect_all(job, area, &exclusions)).await??
        } else if named.is_empty() {
            (vec![job.connect(None, "").await?], Vec::new())
        } else {
            (try_join_all(named.iter().map(|region| job.connect(Some(region), ""))).await?, Vec::new())
        };
        sessions.retain(|session| session.setting("region").is_none_or(|region| exclusions.admits(&region)));
        if sessions.is_empty() && unreached.is_empty() {
            return Err(none_left());
        }
        Ok(Self { sessions, are_all: area.all_regions, unreached })
    }
}

async fn connect_all(job: &Job, area: &Area, exclusions: &Exclusions) -> Result<(Vec<Session>, Vec<String>)> {
    let first = somewhere(job, area, async |region| job.connect(region, "").await, |it| it.setting("region")).await?;
    let Some(own) = first.setting("region") else { return Ok((vec![first], Vec::new())) };
    let mut others = enabled(&first).await?;
    others.retain(|region| exclusions.admits(region));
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

/// Signs in where a question about the whole account can be asked: in a region that was named, or the user's usual
/// one, or else one that every account has.
pub(super) async fn somewhere<T>(
    job: &Job,
    area: &Area,
    sign_in: impl AsyncFn(Option<&str>) -> Result<T>,
    region_of: impl Fn(&T) -> Option<String>,
) -> Result<T> {
    let exclusions = Exclusions::new(area)?;
    let first = sign_in(named(area, &exclusions)?.first().map(String::as_str)).await;
    let is_unfit = match &first {
        // The policy that forbids a region refuses such questions there too.
        Ok(signed_in) => region_of(signed_in).is_some_and(|region| !exclusions.admits(&region)),
        // A fault that is not the region's shows again.
        Err(error) => error.is::<BadInput>() && !error.is::<Barred>(),
    };
    match job.host.usual_region().filter(|_| is_unfit && area.all_regions) {
        Some(usual) if first.is_err() || exclusions.admits(usual) => sign_in(Some(usual)).await,
        _ => first,
    }
}

async fn enabled(session: &Session) -> Result<BTreeSet<String>> {
    // A region's name ends up in host names and in the names of saved plans.
    let is_name = |region: &String| region.starts_with(char::is_alphanumeric) && region.chars().all(is_in_names);
    for plugin in &session.plugins {
        let regions = plugin.regions().await.map_err(|fault| session::failure("cannot list the regions", &fault))?;
        let regions: BTreeSet<_> = regions.into_iter().filter(is_name).collect();
        if !regions.is_empty() {
            return Ok(regions);
        }
    }
    Err(bad_input!("--all-regions: no plugin can tell the account's regions. Name them with --region"))
}
