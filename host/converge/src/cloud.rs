//! What converging asks of a plugin. `wit/converge/converger.wit` gives the contract of each call.

use std::sync::Arc;

use khost_engine::item::{Fault, Item};
use serde_json::{Map, Value};

use crate::Lifecycle;

/// A sort of resource that a spec may hold.
#[derive(Clone, Debug)]
pub struct Kind {
    /// Its name in a spec.
    pub name: String,
    /// The JSON Schema of its fields.
    pub schema: Value,
    /// The Terraform and CloudFormation types that it may render.
    pub rendered_types: Vec<String>,
}

/// One resource of a spec.
#[derive(Clone, Debug)]
pub struct Task {
    /// Its kind.
    pub kind: String,
    /// Its name, which is unique within the kind.
    pub name: String,
    /// How far khost may go with it.
    pub lifecycle: Lifecycle,
    /// Its other fields.
    pub spec: Value,
}

impl Task {
    /// How references and messages name it.
    pub fn key(&self) -> String {
        format!("{}/{}", self.kind, self.name)
    }
}

/// A mistake that a plugin found in a task.
#[derive(Clone, Debug)]
pub struct Flaw {
    /// The keys and list positions that lead to it.
    pub path: Vec<String>,
    /// What is wrong.
    pub message: String,
}

/// A resource as it is, and as it should be.
#[derive(Clone, Debug)]
pub struct Observation {
    /// A field that is absent is left alone, and one that is null must not be set.
    pub wanted: Map<String, Value>,
    /// None if the resource does not exist.
    pub actual: Option<Map<String, Value>>,
    /// What the user and other resources may want to know.
    pub outputs: Map<String, Value>,
    /// False while the cloud is still provisioning.
    pub ready: bool,
    /// What is left over once it matches. Only what is owned gets deleted.
    pub obsolete: Vec<Arc<Item>>,
    /// What the user should know of it.
    pub notes: Vec<String>,
    /// Handed back to the plugin.
    pub state: String,
}

impl Observation {
    /// Adds to the wanted tags each one that the resource has and that `protects` it, so that no step takes it off.
    pub fn keep_tags(&mut self, protects: impl Fn(&str, &str) -> bool) {
        for (field, wanted) in self.wanted.iter_mut().filter(|(field, _)| *field == "tags" || field.ends_with("Tags")) {
            let actual = self.actual.as_ref().and_then(|actual| actual.get(field)?.as_object());
            let (Some(wanted), Some(actual)) = (wanted.as_object_mut(), actual) else { continue };
            for (key, value) in actual.iter().filter(|(key, value)| protects(key, value.as_str().unwrap_or_default())) {
                wanted.entry(key).or_insert_with(|| value.clone());
            }
        }
    }
}

/// What it takes to make a resource match.
#[derive(Clone, Debug)]
pub enum Action {
    /// It does not exist.
    Create,
    /// It can be changed where it is.
    Update,
    /// Another must take its place.
    Replace {
        /// Why it cannot be changed.
        reason: String,
        /// What must be gone before its successor is made.
        delete_first: Vec<Arc<Item>>,
    },
}

/// One step, the same each time that it is tried.
#[derive(Clone, Debug)]
pub struct Intent {
    /// What to do.
    pub action: Action,
    /// The top-level fields that differ.
    pub changed: Vec<String>,
    /// For the cloud's idempotency tokens.
    pub token: String,
    /// When the step was first tried.
    pub unix_seconds: u64,
}

/// What came of a step.
#[derive(Clone, Debug)]
pub enum Step {
    /// The cloud took it.
    Taken,
    /// The cloud cannot take it yet, for this reason.
    Later(String),
}

/// The tools that a spec can be printed for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Terraform or OpenTofu.
    Terraform,
    /// AWS CloudFormation.
    CloudFormation,
}

/// One resource of another tool.
#[derive(Clone, Debug)]
pub struct Block {
    /// Its type there.
    pub type_name: String,
    /// Any text that is unique within the type.
    pub name: String,
    /// Plain data with markers.
    pub body: Map<String, Value>,
}

/// A task, described for another tool.
#[derive(Clone, Debug)]
pub struct Rendering {
    /// Its resources.
    pub blocks: Vec<Block>,
    /// A marker or a literal for each output.
    pub outputs: Map<String, Value>,
    /// What the format cannot express.
    pub notes: Vec<String>,
}

/// A converging plugin, bound to one cluster and region.
#[allow(async_fn_in_trait)] // Calls are joined within one task, so they need not be `Send`.
pub trait Cloud {
    /// Reads the resource.
    async fn find(&self, task: &Task) -> Result<Observation, Fault>;
    /// Decides how to mend the `changed` fields.
    async fn check(&self, task: &Task, seen: &Observation, changed: &[String]) -> Result<Action, Fault>;
    /// Takes one step.
    async fn apply(&self, task: &Task, seen: &Observation, intent: &Intent) -> Result<Step, Fault>;
    /// Describes the resource for another tool.
    async fn render(&self, task: &Task, format: Format) -> Result<Rendering, Fault>;
    /// Deletes the items and waits until they are gone. Answers for each in order, with why it remains.
    async fn delete(&self, items: Vec<Arc<Item>>) -> Vec<Result<(), String>>;
    /// Waits until the run must stop, and says why.
    async fn stopped(&self) -> String;
    /// Tells the user what is going on.
    fn progress(&self, line: &str);
}
