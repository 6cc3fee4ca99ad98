//! Deleting items, and telling how far that has come.

use std::collections::BTreeMap;

use crate::rules::kind::BALANCER;
use khost_judge::Life;
use khost_sdk::try_join;
use khost_sdk::v0_2::{Item, Progress, Watch};

use crate::api::AwsResult;
use crate::kind::Kind;
use crate::kinds::load_balancer;
use crate::resource::{Resource, tag_fields};
use crate::writing::{may_be_under_way, pending, refused};

pub async fn delete(kind: &Kind, items: &[Item]) -> Vec<Progress> {
    let outcomes = (kind.delete)(items).await;
    let in_doubt = items.iter().zip(&outcomes).filter(|(_, outcome)| outcome.as_ref().is_err_and(may_be_under_way));
    let in_doubt: Vec<_> = in_doubt.map(|(item, _)| item).collect();
    // If this fails too, the refusals stand.
    let seen = by_id(kind.look_at(&in_doubt).await.unwrap_or_default());
    let progress = |(item, outcome): (&Item, AwsResult<Progress>)| match (outcome, seen.get(&item.key.id)) {
        (Ok(progress), _) => progress,
        (Err(_), Some(resource)) if resource.fact.life != Life::Live => pending(),
        (Err(error), _) => refused(error),
    };
    items.iter().zip(outcomes).map(progress).collect()
}

pub async fn poll(kind: &Kind, watches: &[Watch]) -> AwsResult<Vec<Progress>> {
    // A balancer is gone as soon as it is deleted. What its ticket waits for is its interfaces.
    let is_draining = |watch: &Watch| kind.name == BALANCER && watch.ticket.is_some();
    let items = |draining| watches.iter().filter(move |watch| is_draining(watch) == draining).map(|watch| &watch.item);
    let (balancers, others): (Vec<_>, Vec<_>) = (items(true).collect(), items(false).collect());
    let (seen, lingering) = try_join!(kind.look_at(&others), load_balancer::lingering(&balancers))?;
    let seen = by_id(seen);
    let answer = |watch: &Watch| match seen.get(&watch.item.key.id) {
        _ if lingering.contains(&watch.item.key.id) => pending(),
        Some(resource) if !is_draining(watch) => standing(watch, resource),
        _ => Progress::Gone,
    };
    Ok(watches.iter().map(answer).collect())
}

fn by_id(resources: Vec<Resource>) -> BTreeMap<String, Resource> {
    resources.into_iter().map(|resource| (resource.id().to_owned(), resource)).collect()
}

fn standing(watch: &Watch, resource: &Resource) -> Progress {
    let incarnations = watch.item.incarnation.as_ref().zip(resource.handle.incarnation.as_ref());
    if incarnations.is_some_and(|(then, now)| then != now) {
        return Progress::Gone;
    }
    match (resource.fact.life, &resource.handle.setback) {
        (Life::Ended, _) => Progress::Gone,
        (Life::Ending, _) => pending(),
        // Whatever held it may have gone since, and the same call then does the rest.
        (Life::Live, Some(reason)) if watch.ticket.is_some() => Progress::Blocked(reason.clone()),
        (Life::Live, _) => Progress::Present(tag_fields(&resource.fact)),
    }
}
