//! The interface `converger`, which a plugin need not export.

use std::sync::Arc;

use khost_converge::{Action, Block, Flaw, Format, Intent, Leftover, Observation, Rendering, Step, Task};
use serde_json::{Map, Value};

use super::bindings::{converger as wit, types};
use super::component::{Component, call};
use super::convert::all;
use crate::gateway::Port;
use crate::item::{Claim, Fault, Item, Scope};
use crate::text::clean;

type Seen = Observation<Arc<Item>>;

impl Component {
    pub fn converges(&self) -> bool {
        wit::GuestIndices::new(&self.pre).is_ok()
    }

    pub async fn validate(self: &Arc<Self>, scope: Scope, task: &Task) -> Result<Vec<Flaw>, Fault> {
        let task = lower_task(task);
        let problems = call!(self, None, wit.call_validate(&scope.into(), &task)).await?;
        Ok(problems.into_iter().map(|wit::Problem { path, message }| Flaw { path, message }).collect())
    }

    pub async fn find(self: &Arc<Self>, port: Port, scope: Scope, task: &Task) -> Result<Seen, Fault> {
        let task = lower_task(task);
        let seen = call!(self, Some(port), wit.call_find(&scope.into(), &task)).await??;
        Ok(Observation {
            wanted: object(&seen.wanted)?,
            actual: seen.actual.as_deref().map(object).transpose()?,
            outputs: object(&seen.outputs)?,
            ready: seen.ready,
            obsolete: leftovers(seen.obsolete),
            notes: seen.notes.iter().map(|note| clean(note)).collect(),
            state: seen.state,
        })
    }

    pub async fn check(
        self: &Arc<Self>,
        task: &Task,
        seen: &Seen,
        changed: Vec<String>,
    ) -> Result<Action<Arc<Item>>, Fault> {
        let (task, seen) = (lower_task(task), lower_seen(seen));
        Ok(match call!(self, None, wit.call_check(&task, &seen, &changed)).await?? {
            wit::Action::Create => Action::Create,
            wit::Action::Update => Action::Update,
            wit::Action::Replace(it) => {
                Action::Replace { reason: clean(&it.reason), delete_first: leftovers(it.delete_first) }
            }
        })
    }

    pub async fn apply(
        self: &Arc<Self>,
        port: Port,
        scope: Scope,
        task: &Task,
        seen: &Seen,
        intent: &Intent<Arc<Item>>,
    ) -> Result<Step, Fault> {
        let Intent { action, changed, token, unix_seconds } = intent.clone();
        let action = match action {
            Action::Create => wit::Action::Create,
            Action::Update => wit::Action::Update,
            Action::Replace { reason, delete_first } => {
                wit::Action::Replace(wit::Replacement { reason, delete_first: lower_items(&delete_first) })
            }
        };
        let (task, seen) = (lower_task(task), lower_seen(seen));
        let intent = wit::Intent { action, changed, token, unix_seconds };
        Ok(match call!(self, Some(port), wit.call_apply(&scope.into(), &task, &seen, &intent)).await?? {
            wit::Step::Taken => Step::Taken,
            wit::Step::Later(reason) => Step::Later(clean(&reason)),
        })
    }

    pub async fn render(
        self: &Arc<Self>,
        port: Port,
        scope: Scope,
        task: &Task,
        format: Format,
    ) -> Result<Rendering, Fault> {
        let task = lower_task(task);
        let format = match format {
            Format::Terraform => wit::Format::Terraform,
            Format::CloudFormation => wit::Format::Cloudformation,
        };
        let rendering = call!(self, Some(port), wit.call_render(&scope.into(), &task, format)).await??;
        let block = |wit::Block { type_name, name, body }| Ok(Block { type_name, name, body: object(&body)? });
        Ok(Rendering {
            blocks: rendering.blocks.into_iter().map(block).collect::<Result<_, Fault>>()?,
            outputs: object(&rendering.outputs)?,
            notes: rendering.notes.iter().map(|note| clean(note)).collect(),
        })
    }
}

fn object(json: &str) -> Result<Map<String, Value>, Fault> {
    serde_json::from_str(json).map_err(|error| Fault::Other(format!("the plugin gave no JSON object: {error}")))
}

fn leftovers(items: Vec<types::Item>) -> Vec<Leftover<Arc<Item>>> {
    let leftover = |item: Item| Leftover {
        kind: item.key.kind.clone(),
        id: item.key.id.clone(),
        name: item.name.clone(),
        owned: item.claim == Claim::Owned,
        why: item.evidence.iter().map(ToString::to_string).collect(),
        item: Arc::new(item),
    };
    items.into_iter().map(Item::from).map(leftover).collect()
}

fn lower_task(task: &Task) -> wit::Task {
    wit::Task {
        kind: task.kind.clone(),
        name: task.name.clone(),
        spec: task.spec.to_string(),
        read_only: task.lifecycle.only_reads(),
    }
}

fn lower_items(leftovers: &[Leftover<Arc<Item>>]) -> Vec<types::Item> {
    all(leftovers.iter().map(|leftover| leftover.item.as_ref()))
}

fn lower_seen(seen: &Seen) -> wit::Observation {
    let json = |object: &Map<String, Value>| Value::Object(object.clone()).to_string();
    wit::Observation {
        wanted: json(&seen.wanted),
        actual: seen.actual.as_ref().map(json),
        outputs: json(&seen.outputs),
        ready: seen.ready,
        obsolete: lower_items(&seen.obsolete),
        notes: seen.notes.clone(),
        state: seen.state.clone(),
    }
}
