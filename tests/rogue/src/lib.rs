//! A plugin that does what a test's script says, so that the host can be seen to stop it.
//!
//! It has no target of its own: every path, variable, address and request comes from the script.
//! This is its build for version 0.1.0 of the interface; `v0_2/` has the other.

mod manifest;
mod script;
mod step;

use khost_sdk as sdk;
use sdk::{Operation, Permit, Progress};

use crate::manifest::{Declared, fields};
use crate::script::Rogue;

sdk::export!(Rogue);

fn permit(declared: Declared) -> Permit {
    Permit {
        operation: Operation { service: declared.service, name: declared.name, permissions: declared.permissions },
        bound: [fields(declared.bound), fields(declared.parents)].concat(),
        fixed: fields(declared.fixed),
        free: declared.free,
    }
}

fn still_there() -> Progress {
    Progress::Blocked("it still exists".into())
}
