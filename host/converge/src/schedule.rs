//! Visits resources side by side, each once those that it refers to are done.

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use serde_json::{Map, Value};

use crate::Task;
use crate::spec::Spec;

/// Enough to overlap the minutes that provisioning takes, and few enough not to starve other users of the API.
const SIDE_BY_SIDE: usize = 16;

/// What a visit hands to the resources that refer to this one.
pub(crate) trait Visited {
    /// None if they cannot go on. An output that is not known yet is absent.
    fn outputs(&self) -> Option<&Map<String, Value>>;
}

/// One result for each resource, in the spec's order. `Err` holds the position of the failed one that it needs.
pub(crate) async fn each<T: Visited>(spec: &Spec, visit: impl AsyncFn(Task) -> T) -> Vec<Result<T, usize>> {
    let mut results: Vec<Option<Result<T, usize>>> = spec.resources.iter().map(|_| None).collect();
    let mut waiting: Vec<usize> = (0..results.len()).collect();
    let mut running = FuturesUnordered::new();
    let visit = &visit;
    loop {
        let can_start = |&index: &usize| spec.resources[index].needs.iter().all(|&need| results[need].is_some());
        let next = waiting.iter().position(can_start).filter(|_| running.len() < SIDE_BY_SIDE);
        if let Some(index) = next.map(|position| waiting.remove(position)) {
            let outputs = |need: usize| results[need].as_ref()?.as_ref().ok()?.outputs();
            match spec.resources[index].needs.iter().find(|&&need| outputs(need).is_none()) {
                Some(&failed) => results[index] = Some(Err(failed)),
                None => {
                    let task = spec.resolved(index, outputs);
                    running.push(async move { (index, visit(task).await) });
                }
            }
        } else if let Some((index, result)) = running.next().await {
            results[index] = Some(Ok(result));
        } else {
            // A spec has no cycle, so nothing is still waiting.
            return results.into_iter().flatten().collect();
        }
    }
}
