//! The engine: from a listing to a plan, and from a plan to proof that it is gone.
//!
//! It knows neither WebAssembly nor HTTP, so it builds in seconds and whole teardowns run on a virtual clock.

pub mod item;
pub mod listing;
pub mod plan;
pub mod stop;
mod stored;
pub mod teardown;
pub mod testimony;
pub mod words;

/// Bad usage or input. Nothing was changed.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct BadInput(pub String);

/// Builds a [`BadInput`] error from a format string.
#[macro_export]
macro_rules! bad_input {
    ($($format:tt)*) => { anyhow::Error::from($crate::BadInput(format!($($format)*))) };
}
