//! The guard: a pure function from a plugin's request to what may be sent, or a refusal.
//!
//! A request is parsed once into an operation and a tree of fields. The rules look at that tree, and the
//! request that leaves is written from it, so the cloud cannot read anything that the rules did not.
#![deny(missing_docs)]

mod action;
mod aws;
mod check;
mod floor;
mod form;
mod google;
mod headers;
mod json;
mod permit;
mod rest;
mod role;
mod route;
mod s3;
mod secrets;
mod subject;
mod ties;
mod tree;
mod types;
mod unprotect;
mod words;
mod xml;

pub use aws::{AwsService, Protocol, aws_service, permissions};
pub use check::{check, vet_service};
pub use floor::{vet_converge_write, vet_permit, vet_read};
pub use subject::{Subject, subjects};
pub use types::*;

/// A broken rule in plain words, before it is tied to an operation.
type Verdict<T = ()> = Result<T, String>;

/// Quotes a plugin's text, short and without control characters.
fn quoted(text: &str) -> String {
    const SHOWN: usize = 160;
    let shown: String = text.chars().take(SHOWN).flat_map(char::escape_debug).collect();
    format!("`{shown}{}`", if text.chars().nth(SHOWN).is_some() { "..." } else { "" })
}
