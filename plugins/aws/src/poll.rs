//! Telling how far deletions have come.

use std::collections::BTreeMap;

use khost_aws_client::{AwsResult, Mark, judge};
use khost_sdk::{Error, Evidence, Progress, Watch, try_join};

use crate::kind::{Kind, Seen, pending};
use crate::kinds::load_balancer;

pub async fn poll(cluster: &str, kind: &Kind, watches: &[Watch]) -> AwsResult<Vec<Progress>> {
    // A balancer is gone as soon as it is deleted. What its ticket waits for is its interfaces.
    let draining = |watch: &Watch| kind.name == load_balancer::NAME && watch.ticket.is_some();
    let items = |wanted| watches.iter().filter(|watch| draining(watch) == wanted).map(|watch| &watch.item).collect();
    let (balancers, others): (Vec<_>, Vec<_>) = (items(true), items(false));
    let look = async { if others.is_empty() { Ok(Vec::new()) } else { (kind.look)(&others).await } };
    let (seen, lingering) = try_join!(look, load_balancer::lingering(&balancers))?;
    let seen: BTreeMap<_, _> = seen.iter().map(|seen| (seen.id.as_str(), seen)).collect();
    let answer = |watch: &Watch| match seen.get(watch.item.key.id.as_str()) {
        _ if lingering.contains(&watch.item.key.id) => pending(),
        Some(seen) if !draining(watch) => progress(cluster, watch, seen),
        _ => Progress::Gone,
    };
    Ok(watches.iter().map(answer).collect())
}

fn progress(cluster: &str, watch: &Watch, seen: &Seen) -> Progress {
    let item = &watch.item;
    if matches!((&item.incarnation, &seen.incarnation), (Some(then), Some(now)) if then != now) {
        return Progress::Gone;
    }
    let by_reference = item.evidence.iter().all(|evidence| matches!(evidence, Evidence::Via(_)));
    match (&seen.progress, judge(cluster, &seen.tags)) {
        (Progress::Blocked(_), Mark::Shared(tag) | Mark::Other(tag)) if by_reference => {
            Progress::Failed(Error::Protected(format!("it now has the tag {}={}", tag.name, tag.value)))
        }
        // A deletion that failed in an earlier run deserves another try.
        (Progress::Failed(Error::Other(reason)), _) if watch.ticket.is_none() => Progress::Blocked(reason.clone()),
        (progress, _) => progress.clone(),
    }
}
