//! The interface `converger`, which a plugin need not export.

use std::sync::Arc;

use khost_converge::{Action, Block, Flaw, Format, Intent, Observation, Rendering, Step, Task};
use serde_json::{Map, Value};

use super::bindings::converger as wit;
use super::component::{Component, call};
use super::convert::{clean_all, lift, lower};
use crate::gateway::Port;
use crate::item::{Fault, Scope};
use crate::text::clean;

impl Component {
    pub fn converges(&self) -> bool {
        wit::GuestIndices::new(&self.pre).is_ok()
    }

    pub async fn validate(self: &Arc<Self>, scope: Scope, task: &Task) -> Result<Vec<Flaw>, Fault> {
        let task = lower_task(task);
        let problems = call!(self, None, wit.call_validate(&scope.into(), &task)).await?;
        Ok(problems.into_iter().map(|wit::Problem { path, message }| Flaw { path, message }).collect())
    }

    pub async fn find(self: &Arc<Self>, port: Port, scope: Scope, task: &Task) -> Result<Observation, Fault> {
        let task = lower_task(task);
        let seen = call!(self, Some(port), wit.call_find(&scope.into(), &task)).await??;
        Ok(Observation {
            wanted: object(&seen.wanted)?,
            actual: seen.actual.as_deref().map(object).transpose()?,
            outputs: object(&seen.outputs)?,
            ready: seen.ready,
            obsolete: lift(seen.obsolete),
            notes: clean_all(&seen.notes),
            state: seen.state,
        })
    }

    pub async fn check(
        self: &Arc<Self>,
        task: &Task,
        seen: &Observation,
        changed: Vec<String>,
    ) -> Result<Action, Fault> {
        let (task, seen) = (lower_task(task), lower_seen(seen));
        Ok(match call!(self, None, wit.call_check(&task, &seen, &changed)).await?? {
            wit::Action::Create => Action::Create,
            wit::Action::Update => Action::Update,
            wit::Action::Replace(it) => {
                Action::Replace { reason: clean(&it.reason), delete_first: lift(it.delete_first) }
            }
        })
    }

    pub async fn apply(
        self: &Arc<Self>,
        port: Port,
        scope: Scope,
        task: &Task,
        seen: &Observation,
        intent: &Intent,
    ) -> Result<Step, Fault> {
        let Intent { action, changed, token, unix_seconds } = intent.clone();
        let action = match action {
            Action::Create => wit::Action::Create,
            Action::Update => wit::Action::Update,
            Action::Replace { reason, delete_first } => {
                wit::Action::Replace(wit::Replacement { reason, delete_first: lower(&delete_first) })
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
            notes: clean_all(&rendering.notes),
        })
    }
}

fn object(json: &str) -> Result<Map<String, Value>, Fault> {
    serde_json::from_str(json).map_err(|error| Fault::Other(format!("the plugin gave no JSON object: {error}")))
}

fn lower_task(task: &Task) -> wit::Task {
    wit::Task {
        kind: task.kind.clone(),
        name: task.name.clone(),
        spec: task.spec.to_string(),
        read_only: task.lifecycle.only_reads(),
    }
}

fn lower_seen(seen: &Observation) -> wit::Observation {
    let json = |object: &Map<String, Value>| Value::Object(object.clone()).to_string();
    wit::Observation {
        wanted: json(&seen.wanted),
        actual: seen.actual.as_ref().map(json),
        outputs: json(&seen.outputs),
        ready: seen.ready,
        obsolete: lower(&seen.obsolete),
        notes: seen.notes.clone(),
        state: seen.state.clone(),
    }
}
