//! The look at the other regions, before anything global goes or a cluster is called absent.

use std::collections::BTreeMap;

use khost_judge::{Life, Relation};
use khost_sdk::{join, join_all};

use crate::account;
use crate::api::{AwsError, AwsResult};
use crate::kinds::{autoscaling_group, eks_cluster, instance};
use crate::reading::Reading;
use crate::resource::Resource;
use crate::rules::kind::{INSTANCE, PROFILE, REGION};
use crate::rules::{Abroad, Detail, Interest, runs_for};

const ERRAND: &str = "abroad";

/// What is looked for.
struct Search<'a> {
    clusters: Vec<&'a str>,
    /// ARNs.
    profiles: &'a [String],
    leads: &'a Abroad,
}

/// The regions that tell something, and their machines that run with these profiles. A region that cannot be read is
/// a warning, and the rules go by signs.
pub async fn look(reading: &Reading<'_>, leads: &Abroad, profiles: &[String]) -> Vec<Resource> {
    // A list of clusters needs to know only which of them are not here at all.
    let clusters = leads.absent.union(&leads.global).filter(|name| !reading.brief || leads.absent.contains(*name));
    let profiles = if reading.brief { &[] } else { profiles };
    let search = Search { clusters: clusters.map(String::as_str).collect(), profiles, leads };
    let sought = || search.clusters.iter().copied().chain(profiles.iter().map(String::as_str));
    if sought().all(|name| leads.suspects.is_empty() && reading.is_settled(ERRAND, name)) {
        return Vec::new();
    }
    let (regions, mut failures) = match account::regions().await {
        Ok(regions) => (regions, Vec::new()),
        Err(error) => (Vec::new(), vec![("the other regions", error)]),
    };
    let others: Vec<_> = regions.iter().map(String::as_str).filter(|region| *region != reading.region).collect();
    let mut found = Vec::new();
    for (region, (resources, outcome)) in others.iter().zip(join_all(others.iter().map(|it| search.of(it))).await) {
        found.extend(resources);
        failures.extend(outcome.err().map(|error| (*region, error)));
    }
    if let Some((_, error)) = failures.first() {
        let places = failures.iter().map(|(place, _)| *place).collect::<Vec<_>>().join(", ");
        reading.warn(AwsError::refusal("", "", format!("cannot look for the same cluster in {places}: {error}")));
    }
    if found.is_empty() && failures.is_empty() {
        sought().for_each(|name| reading.settle(ERRAND, name));
    }
    found
}

impl Search<'_> {
    /// What one call shows counts even if another fails.
    async fn of(&self, region: &str) -> (Vec<Resource>, AwsResult<()>) {
        let (interest, is_suspect) = (Interest::new(&self.clusters, false), self.leads.suspects.contains(region));
        let planes =
            async { if self.clusters.is_empty() { Ok(Vec::new()) } else { eks_cluster::abroad(region).await } };
        let groups = async { if is_suspect { autoscaling_group::abroad(region).await } else { Ok(Vec::new()) } };
        let lists: [_; 3] = join!(planes, instance::abroad(region, &interest, self.profiles), groups).into();
        let outcome = lists.iter().find_map(|list| list.as_ref().err()).cloned().map_or(Ok(()), Err);

        let (mut running, mut found) = (BTreeMap::new(), Vec::new());
        for Resource { fact, .. } in lists.into_iter().flatten().flatten().filter(|it| it.fact.life == Life::Live) {
            for cluster in runs_for(&fact).into_iter().filter(|name| self.clusters.contains(&name.as_str())) {
                running.entry(cluster).or_insert_with(|| fact.title());
            }
            let is_sought = |name: &&str| self.profiles.iter().any(|arn| arn.rsplit('/').next() == Some(name));
            if let Some(profile) = fact.referred(PROFILE).map(|key| key.id.as_str()).find(is_sought) {
                let user = Resource::new(INSTANCE, &fact.key.id).with(Detail::Abroad { region: region.into() });
                found.push(user.refer(Relation::Uses, PROFILE, [profile]));
            }
        }
        if !running.is_empty() || is_suspect && outcome.is_ok() {
            found.push(Resource::new(REGION, region).implicit(true).with(Detail::Region { running }));
        }
        (found, outcome)
    }
}
