//! Every kind, by the provider that has it. Their paths are in `id.rs`.

pub mod compute;
pub mod dns;
pub mod general;
pub mod monitoring;
pub mod network;

use khost_kit::Kinds;

use crate::arm_type::Type;
use crate::rules::Detail;

fn types() -> impl Iterator<Item = &'static Type> {
    [general::ALL, compute::ALL, network::ALL, dns::ALL, monitoring::ALL].into_iter().flatten().copied()
}

pub fn all() -> Kinds<Detail> {
    types().map(|of_type| of_type as _).collect()
}

pub fn named(kind: &str) -> &'static Type {
    types().find(|of_type| of_type.kind == kind).unwrap_or(&general::RESOURCE)
}
