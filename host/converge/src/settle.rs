//! One resource's loop: find, diff, check and apply, until nothing differs and it is ready.

use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use khost_engine::item::{Claim, Fault, Item};
use serde_json::{Map, Value};
use tokio::time::{Instant, sleep};

use crate::report::{Entry, Verb, why};
use crate::{Action, Cloud, Intent, Observation, Step, Task, diff};

/// How long a step may be put off. A new IAM profile, or an address just freed, is usable well within it.
const PATIENCE: Duration = Duration::from_secs(180);
/// How long a step that the cloud took may stay out of its answers.
const CONSISTENCY: Duration = Duration::from_secs(60);
/// How long to look for the effect of a write whose answer was lost, before sending it again.
const GRACE: Duration = Duration::from_secs(15);
/// No resource needs as many, so more means that something else keeps changing it.
const MAX_STEPS: usize = 10;
/// The gateway has already retried each of them.
const MAX_FAILED_READS: u32 = 3;

/// Pauses that grow from brisk to polite.
struct Pause(Duration);

impl Pause {
    fn new() -> Self {
        Self(Duration::from_millis(100))
    }

    async fn take(&mut self) {
        sleep(self.0).await;
        self.0 = (self.0 * 2).min(Duration::from_secs(5));
    }
}

/// A step, with the state that it set out to change.
struct Attempt {
    from: Option<Map<String, Value>>,
    intent: Intent,
    began: Instant,
    last: Last,
}

enum Last {
    Untaken,
    Lost(Instant),
    Taken(Instant),
}

/// Reads the resource, bearing with a passing fault.
pub(crate) async fn find(cloud: &impl Cloud, task: &Task) -> Result<Observation, Fault> {
    let mut pause = Pause::new();
    for _ in 1..MAX_FAILED_READS {
        match cloud.find(task).await {
            Err(Fault::Transient(_)) => pause.take().await,
            answer => return answer,
        }
    }
    cloud.find(task).await
}

/// The action that the resource needs, if any. The first one that it needs is noted in `entry`.
pub(crate) async fn decide(
    cloud: &impl Cloud,
    task: &Task,
    seen: &Observation,
    entry: &mut Entry,
) -> Result<Option<(Action, Vec<String>)>, Fault> {
    let changes = diff::changes(seen);
    if changes.is_empty() && seen.actual.is_some() {
        return Ok(None);
    }
    let changed = diff::fields(&changes);
    let first = entry.action == Verb::None;
    if first {
        entry.changes = changes;
    }
    let action = cloud.check(task, seen, &changed).await?;
    if first {
        entry.note(&action);
    }
    Ok(Some((action, changed)))
}

/// What the user has allowed for one resource.
pub(crate) struct Leave<'a> {
    pub to_replace: bool,
    pub previewed: Option<&'a Entry>,
}

impl Leave<'_> {
    /// Whether the preview showed these very values giving way in an update. The run itself may since have removed
    /// what made that safe, such as the balancer that a record led to.
    fn covers(&self, seen: &Observation) -> bool {
        let shown = self.previewed.filter(|entry| entry.action == Verb::Update).map_or(&[][..], |entry| &entry.changes);
        diff::changes(seen).iter().all(|now| shown.iter().any(|then| then.path == now.path && then.from == now.from))
    }
}

/// Makes one resource match, and returns what is then left over.
pub(crate) async fn settle(
    cloud: &impl Cloud,
    task: &Task,
    leave: Leave<'_>,
    entry: &mut Entry,
) -> Result<Vec<Arc<Item>>, Fault> {
    let mut may_replace = leave.to_replace;
    let mut attempts: Vec<Attempt> = Vec::new();
    let mut pause = Pause::new();
    let mut said = String::new();
    let mut say = |text: &str| {
        if said != text {
            cloud.progress(&format!("{}: {text}", task.key()));
            said = text.into();
        }
    };
    loop {
        let seen = find(cloud, task).await?;
        (entry.outputs, entry.warnings) = (seen.outputs.clone(), seen.notes.clone());
        let Some((action, changed)) = decide(cloud, task, &seen, entry).await? else {
            if seen.ready {
                return Ok(seen.obsolete);
            }
            say("waiting until it is ready");
            entry.reason = Some("it was not ready yet".into());
            pause.take().await;
            continue;
        };

        // A state that was seen before gets the step that it got before, so a stale answer makes nothing twice.
        let position = attempts.iter().position(|attempt| attempt.from == seen.actual).unwrap_or(attempts.len());
        if position == attempts.len() {
            if position == MAX_STEPS {
                let fields = changed.join(", ");
                return Err(Fault::Other(format!("{fields} keeps changing; is something else managing it?")));
            }
            match &action {
                Action::Create => say("creating"),
                Action::Update => say(&format!("updating {}", changed.join(", "))),
                Action::Replace { delete_first, .. } if delete_first.is_empty() && leave.covers(&seen) => {
                    say("updating")
                }
                Action::Replace { reason, .. } if !may_replace => {
                    return Err(Fault::Other(format!("it now needs a replacement: {reason}")));
                }
                Action::Replace { .. } => say("replacing"),
            }
            let mut last = Last::Untaken;
            if let Action::Replace { delete_first, .. } = &action {
                may_replace = false;
                if !delete_first.is_empty() {
                    clear_the_way(cloud, delete_first).await?;
                    // What follows is a create, once the cloud no longer reports the old one.
                    last = Last::Taken(Instant::now());
                }
            }
            let intent = intend(action, changed);
            attempts.push(Attempt { from: seen.actual.clone(), intent, began: Instant::now(), last });
            pause = Pause::new();
        }

        let attempt = &mut attempts[position];
        match attempt.last {
            Last::Taken(when) if when.elapsed() > CONSISTENCY => return Err(never_showed(&attempt.intent)),
            Last::Taken(_) => {}
            Last::Lost(when) if when.elapsed() < GRACE => {}
            Last::Lost(_) | Last::Untaken => {
                let reason = match cloud.apply(task, &seen, &attempt.intent).await {
                    Ok(Step::Taken) => {
                        attempt.last = Last::Taken(Instant::now());
                        continue;
                    }
                    Ok(Step::Later(reason)) => reason,
                    Err(Fault::Transient(reason)) => {
                        attempt.last = Last::Lost(Instant::now());
                        reason
                    }
                    Err(failure) => return Err(failure),
                };
                if attempt.began.elapsed() > PATIENCE {
                    return Err(Fault::Other(format!("gave up after {} s: {reason}", PATIENCE.as_secs())));
                }
                say(&format!("waiting: {reason}"));
                entry.reason = Some(reason);
            }
        }
        pause.take().await;
    }
}

fn intend(action: Action, changed: Vec<String>) -> Intent {
    let unix_seconds = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
    Intent { action, changed, token: format!("{:032x}", fastrand::u128(..)), unix_seconds }
}

fn remains(leftover: &Item, reason: &str) -> Fault {
    Fault::Other(format!("{} {} must go first, but stays: {reason}", leftover.key.kind, leftover.name))
}

/// Refuses a replacement that something which is kept stands in the way of.
pub(crate) fn may_clear(leftovers: &[Arc<Item>]) -> Result<(), Fault> {
    let kept = leftovers.iter().find(|leftover| leftover.claim != Claim::Owned);
    kept.map_or(Ok(()), |kept| Err(remains(kept, &why(kept).join("; "))))
}

async fn clear_the_way(cloud: &impl Cloud, leftovers: &[Arc<Item>]) -> Result<(), Fault> {
    may_clear(leftovers)?;
    let answers = cloud.delete(leftovers.to_vec()).await;
    leftovers.iter().zip(answers).try_for_each(|(leftover, answer)| answer.map_err(|why| remains(leftover, &why)))
}

fn never_showed(intent: &Intent) -> Fault {
    let still = match intent.action {
        Action::Create => "does not list it".into(),
        _ => format!("reports another value for {}", intent.changed.join(", ")),
    };
    Fault::Other(format!("the cloud took the change, but after {} s still {still}", CONSISTENCY.as_secs()))
}
