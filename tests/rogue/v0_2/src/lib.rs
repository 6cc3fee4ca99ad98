//! The misbehaving plugin, on version 0.2 of the interface.

#[path = "../../src/manifest.rs"]
mod manifest;
#[path = "../../src/script.rs"]
mod script;
#[path = "../../src/step.rs"]
mod step;

use khost_sdk::v0_2 as sdk;
use sdk::{Operation, Permit, Progress, Purpose};

use crate::manifest::{Declared, fields};
use crate::script::Rogue;

sdk::export!(Rogue);

fn permit(declared: Declared) -> Permit {
    Permit {
        operation: Operation { permissions: declared.permissions, ..Operation::new(&declared.service, &declared.name) },
        purpose: Purpose::Remove,
        subjects: fields(declared.bound),
        parents: fields(declared.parents),
        fixed: fields(declared.fixed),
        free: declared.free,
    }
}

fn still_there() -> Progress {
    Progress::Present(Vec::new())
}
