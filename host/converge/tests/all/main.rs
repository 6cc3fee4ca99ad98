//! The crate through its public API, against a cloud in memory and on a virtual clock.

mod fake;
mod lifecycle;
mod render;
mod run;
mod spec;
