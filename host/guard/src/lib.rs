//! The guard: a pure function from a plugin's request to what may be sent, or a refusal.
//!
//! A request is parsed once into an operation and a tree of fields. The rules look at that tree, and the
//! request that leaves is written from it, so the cloud cannot read anything that the rules did not.
//! The rules know protocols. What is particular to a cloud is data, in `profile/`.
#![deny(missing_docs)]

mod action;
mod buckets;
mod check;
mod floor;
mod form;
mod grammar;
mod headers;
mod json;
mod permit;
mod profile;
mod reach;
mod redact;
mod rest;
mod role;
mod route;
mod secrets;
mod service;
mod subject;
#[cfg(test)]
mod tests;
mod tree;
mod types;
mod unprotect;
mod verdict;
mod words;
mod xml;

pub use check::Guard;
pub use profile::Profile;
pub use redact::redact;
pub use service::{Protocol, Service};
pub use subject::Subject;
pub use types::*;
