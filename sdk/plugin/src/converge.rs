//! Make resources match a spec: implement [`Converger`] beside [`Plugin`](crate::Plugin), and call
//! [`export_converger!`](crate::export_converger) beside [`export!`](crate::export).

use crate::queue::block_on;
use crate::{Exported, Result, Scope};

/// Generated from `wit/`.
#[doc(hidden)]
#[allow(missing_docs)]
pub mod bindings {
    wit_bindgen::generate!({
        path: ["../../wit/0.2.0", "../../wit/converge"],
        world: "khost:converge/converging",
        with: { "khost:plugin/types@0.2.0": crate::bindings::khost::plugin::types },
        pub_export_macro: true,
        export_macro_name: "export_converging",
    });
}

use bindings::exports::khost::converge::converger::Guest;
pub use bindings::exports::khost::converge::converger::{
    Action, Block, Format, Intent, Observation, Problem, Rendering, Replacement, Step, Task, TaskKind, Write,
};

/// The converging half of a plugin. `wit/converge/converger.wit` gives the contract of each call.
#[allow(async_fn_in_trait)] // A guest has one thread, so `Send` bounds would say nothing.
pub trait Converger {
    /// The kinds that a spec may have, each with its schema and every write that it will make.
    fn task_kinds() -> Vec<TaskKind>;

    /// The mistakes in a spec that its schema cannot tell.
    fn validate(_scope: &Scope, _task: &Task) -> Vec<Problem> {
        Vec::new()
    }

    /// The resource as it is and as it should be, in one normal form.
    async fn find(scope: &Scope, task: &Task) -> Result<Observation>;

    /// What it takes to mend the `changed` fields, or why that cannot be done.
    fn check(task: &Task, seen: &Observation, changed: &[String]) -> Result<Action>;

    /// Does what can be done now. The host finds again afterwards.
    async fn apply(scope: &Scope, task: &Task, seen: &Observation, intent: &Intent) -> Result<Step>;

    /// The resource as data for another tool.
    async fn render(scope: &Scope, task: &Task, format: Format) -> Result<Rendering>;
}

impl<P: Converger> Guest for Exported<P> {
    fn task_kinds() -> Vec<TaskKind> {
        P::task_kinds()
    }

    fn validate(scope: Scope, task: Task) -> Vec<Problem> {
        P::validate(&scope, &task)
    }

    fn find(scope: Scope, task: Task) -> Result<Observation> {
        block_on(P::find(&scope, &task))
    }

    fn check(task: Task, seen: Observation, changed: Vec<String>) -> Result<Action> {
        P::check(&task, &seen, &changed)
    }

    fn apply(scope: Scope, task: Task, seen: Observation, intent: Intent) -> Result<Step> {
        block_on(P::apply(&scope, &task, &seen, &intent))
    }

    fn render(scope: Scope, task: Task, format: Format) -> Result<Rendering> {
        block_on(P::render(&scope, &task, format))
    }
}

/// Adds a [`Converger`] to the component's exports.
#[macro_export]
macro_rules! export_converger {
    ($plugin:ty) => {
        type KhostConverger = $crate::Exported<$plugin>;
        $crate::converge::bindings::export_converging!(KhostConverger with_types_in $crate::converge::bindings);
    };
}
