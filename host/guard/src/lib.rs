//! The guard: a pure function from a plugin's request to what may be sent, or a refusal.

mod types;

pub use types::*;
