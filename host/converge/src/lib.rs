//! Reads a spec, and makes a cloud match it or prints it for Terraform or CloudFormation.
//!
//! Nothing here knows a resource kind, wasmtime or HTTP: all of that is behind [`Cloud`].
#![deny(missing_docs)]

mod cloud;
mod diff;
mod lifecycle;
mod render;
mod report;
mod run;
mod schedule;
mod settle;
mod spec;

pub use cloud::{Action, Block, Cloud, Flaw, Format, Intent, Kind, Observation, Rendering, Step, Task};
pub use lifecycle::Lifecycle;
pub use render::{Rendered, Target, render};
pub use report::{Outcome, Report};
pub use run::{apply, preview};
pub use spec::{Spec, SpecError, json_schema};
