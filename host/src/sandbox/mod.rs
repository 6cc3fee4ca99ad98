//! Runs components: a fresh, limited instance for each call, with nothing but `cloud` to reach out by.

mod bindings;
mod budget;
mod cache;
mod component;
mod converger;
mod convert;
mod engine;
mod explainer;
mod requests;
mod state;
mod teardown;

pub use cache::{Code, precompile, store};
pub use component::Component;
pub use explainer::{Explanation, Subject, Thing};
