//! A plugin that does what a test's script says, so that the host can be seen to stop it.
//!
//! It has no target of its own: every path, variable, address and request comes from the script.

mod manifest;
mod script;
mod step;

khost_sdk::export!(script::Rogue);
