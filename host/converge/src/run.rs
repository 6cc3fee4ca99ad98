//! A whole run against the cloud: the preview, and applying it.

use std::collections::{BTreeMap, BTreeSet};
use std::pin::pin;
use std::sync::Arc;

use futures::future::{Either, select};
use khost_engine::item::{Claim, Fault, Item};
use serde_json::{Map, Value};

use crate::report::{Entry, Obsolete, Outcome, Report, Status, Verb};
use crate::schedule::{Visited, each};
use crate::settle::{Leave, decide, find, may_clear, settle};
use crate::{Action, Cloud, Lifecycle, Spec, Task, diff};

struct Visit {
    entry: Entry,
    obsolete: Vec<Arc<Item>>,
}

impl Visited for Visit {
    fn outputs(&self) -> Option<&Map<String, Value>> {
        let Entry { status, outputs, .. } = &self.entry;
        let is_usable =
            matches!(status, Status::Planned | Status::Done) || *status == Status::Denied && !outputs.is_empty();
        is_usable.then_some(outputs)
    }
}

async fn visit_all(spec: &Spec, visit: impl AsyncFn(Task) -> Visit) -> Vec<Visit> {
    let skipped = |task: &Task, need: usize| {
        let mut entry = Entry::new(task);
        entry.status = Status::Skipped;
        entry.reason = Some(format!("it needs {}", spec.resources[need].task.key()));
        Visit { entry, obsolete: Vec::new() }
    };
    let results = each(spec, visit).await.into_iter().zip(&spec.resources);
    results.map(|(result, resource)| result.unwrap_or_else(|need| skipped(&resource.task, need))).collect()
}

/// Finds every resource and says what would change. Only reads.
pub async fn preview(cloud: &impl Cloud, spec: &Spec) -> Report {
    let mut visits = visit_all(spec, async |task| {
        let mut entry = Entry::new(&task);
        let obsolete = look(cloud, spec, &task, &mut entry).await.unwrap_or_else(|failure| {
            entry.fail(failure);
            Vec::new()
        });
        Visit { entry, obsolete }
    })
    .await;
    refuse_twins(&mut visits);
    let obsolete = unique(&visits).into_iter().map(|(_, leftover)| Obsolete::new(leftover)).collect();
    Report::new(spec, Outcome::Preview, visits.into_iter().map(|visit| visit.entry).collect(), obsolete)
}

/// Two entries that found one resource, and want different things of it, would undo each other on every run.
fn refuse_twins(visits: &mut [Visit]) {
    let mut firsts = BTreeMap::new();
    for Visit { entry, .. } in visits {
        let Some(id) = entry.outputs.get("id").map(Value::to_string) else { continue };
        let (first, action) = firsts.entry((entry.kind.clone(), id.clone())).or_insert((entry.key(), entry.action));
        if *first != entry.key() && (*action, entry.action) != (Verb::None, Verb::None) {
            entry.fail(Fault::Invalid(format!("{first} is {id} too; keep one of the two entries")));
        }
    }
}

/// Reads a resource that is someone else's.
async fn inspect(cloud: &impl Cloud, spec: &Spec, task: &Task, entry: &mut Entry) -> Result<(), Fault> {
    let is_ignored = task.lifecycle == Lifecycle::Ignore;
    if is_ignored && !spec.is_needed(task) {
        return Ok(());
    }
    let seen = find(cloud, task).await?;
    if seen.actual.is_some() && !is_ignored {
        entry.changes = diff::changes(&seen);
    }
    entry.warnings.extend(task.lifecycle.verdict(&seen, &entry.changes)?);
    entry.outputs = seen.outputs;
    Ok(())
}

async fn look(cloud: &impl Cloud, spec: &Spec, task: &Task, entry: &mut Entry) -> Result<Vec<Arc<Item>>, Fault> {
    if task.lifecycle.only_reads() {
        return inspect(cloud, spec, task, entry).await.map(|()| Vec::new());
    }
    let mut seen = find(cloud, task).await?;
    entry.warnings.clone_from(&seen.notes);
    match decide(cloud, task, &seen, entry).await? {
        None | Some((Action::Update, _)) => entry.outputs = seen.outputs,
        Some((Action::Create, _)) => {}
        Some((Action::Replace { delete_first, .. }, _)) => {
            may_clear(&delete_first)?;
            seen.obsolete.extend(delete_first);
        }
    }
    Ok(seen.obsolete)
}

/// Makes the cloud match, and then deletes what is obsolete. `plan` is what [`preview`] gave: if it is
/// incomplete, or needs a replacement whose `kind/name` is not in `replace`, nothing is changed.
pub async fn apply(cloud: &impl Cloud, spec: &Spec, mut plan: Report, replace: &[String]) -> Report {
    let allowed = |key: String| replace.contains(&key);
    for entry in plan.resources.iter_mut().filter(|entry| entry.action == Verb::Replace && !allowed(entry.key())) {
        let reason = entry.reason.take().unwrap_or_default();
        entry.fail(Fault::Other(format!("{reason}; to allow the replacement, add --replace {}", entry.key())));
    }
    if plan.judged(Outcome::Preview) != Outcome::Preview {
        plan.outcome = plan.judged(Outcome::Preview);
        return plan;
    }

    let visits = visit_all(spec, async |task| {
        let mut entry = Entry::new(&task);
        let mut obsolete = Vec::new();
        let leave = Leave {
            to_replace: allowed(task.key()),
            previewed: plan.resources.iter().find(|it| it.key() == task.key()),
        };
        let work = async {
            if task.lifecycle.only_reads() {
                return inspect(cloud, spec, &task, &mut entry).await.map(|()| Vec::new());
            }
            settle(cloud, &task, leave, &mut entry).await
        };
        let ended = match select(pin!(cloud.stopped()), pin!(work)).await {
            Either::Left((reason, _)) => Err(reason),
            Either::Right((settled, _)) => Ok(settled),
        };
        match ended {
            Ok(Ok(leftovers)) => (entry.status, entry.reason, obsolete) = (Status::Done, None, leftovers),
            // Other resources may have changed by now, so this no longer counts as bad input.
            Ok(Err(Fault::Invalid(cause))) => entry.fail(Fault::Other(cause)),
            Ok(Err(failure)) => entry.fail(failure),
            Err(cause) => {
                let last = entry.reason.take().map(|reason| format!(" ({reason})")).unwrap_or_default();
                entry.fail(Fault::Other(format!("{cause}{last}; run again to go on")));
            }
        }
        Visit { entry, obsolete }
    })
    .await;
    let obsolete = sweep(cloud, spec, &visits).await;
    Report::new(spec, Outcome::Done, visits.into_iter().map(|visit| visit.entry).collect(), obsolete)
}

/// Each leftover once, with the position of its resource. If one resource keeps it, it is kept.
fn unique(visits: &[Visit]) -> Vec<(usize, &Arc<Item>)> {
    let mut all: Vec<_> =
        visits.iter().enumerate().flat_map(|(index, visit)| visit.obsolete.iter().map(move |l| (index, l))).collect();
    all.sort_by_key(|(_, leftover)| leftover.claim == Claim::Owned);
    let mut seen = BTreeSet::new();
    all.retain(|(_, leftover)| seen.insert(&leftover.key));
    all
}

async fn sweep(cloud: &impl Cloud, spec: &Spec, visits: &[Visit]) -> Vec<Obsolete> {
    let mut lines = Vec::new();
    let (mut due, mut items) = (Vec::new(), Vec::new());
    for (index, leftover) in unique(visits) {
        let mut line = Obsolete::new(leftover);
        let mut users = visits.iter().zip(&spec.resources).filter(|(_, user)| user.needs.contains(&index));
        if leftover.claim != Claim::Owned {
            line.status = Status::Kept;
        } else if let Some((user, _)) = users.find(|(visit, _)| visit.entry.status != Status::Done) {
            (line.status, line.reason) = (Status::Skipped, Some(format!("{} may still use it", user.entry.key())));
        } else {
            cloud.progress(&format!("deleting {} {}", leftover.key.kind, leftover.name));
            line.status = Status::Remains;
            due.push(lines.len());
            items.push(leftover.clone());
        }
        lines.push(line);
    }
    if !items.is_empty() {
        for (position, answer) in due.into_iter().zip(cloud.delete(items).await) {
            match answer {
                Ok(()) => lines[position].status = Status::Deleted,
                Err(reason) => lines[position].reason = Some(reason),
            }
        }
    }
    lines
}
