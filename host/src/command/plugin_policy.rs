//! `khost plugin policy`: the least permissions that a manifest needs.

use anyhow::Result;
use clap::ValueEnum;
use khost_guard::Permit;
use serde_json::{Value, json};

use crate::cli::Purpose;
use crate::exit::bad_input;
use crate::manifest::{Kind, Manifest};
use crate::{provider, report, text};

pub fn run(manifest: &Manifest, purpose: Option<Purpose>, unprotect: &[String]) -> Result<()> {
    let lifted = unprotect.iter().map(|kind| liftable(manifest, kind)).collect::<Result<Vec<_>>>()?;
    let policy = |purpose| policy(manifest, purpose, &lifted);
    let document = match purpose {
        Some(purpose) => policy(purpose)?,
        None => {
            let change = if manifest.task_kinds.is_empty() { Purpose::Delete } else { Purpose::Apply };
            json!({name(Purpose::Preview): policy(Purpose::Preview)?, name(change): policy(change)?})
        }
    };
    text::print(report::json(&document)?)
}

fn name(purpose: Purpose) -> String {
    purpose.to_possible_value().map(|value| value.get_name().into()).unwrap_or_default()
}

fn lifts(permit: &Permit) -> bool {
    permit.purpose == khost_guard::Purpose::Unprotect
}

/// The kind that the user means, if the plugin can turn off its protection.
fn liftable<'a>(manifest: &'a Manifest, typed: &str) -> Result<&'a Kind> {
    let kinds = || manifest.kinds.iter().filter(|kind| kind.permits.iter().any(lifts));
    kinds().find(|kind| kind.name.eq_ignore_ascii_case(typed.trim())).ok_or_else(|| {
        let names = Vec::from_iter(kinds().map(|kind| kind.name.as_str())).join(", ");
        let choice = if names.is_empty() { "Leave the flag out".into() } else { format!("Give one of {names}") };
        bad_input!(
            "--unprotect {typed}: the plugin {} cannot lift the protection of that kind. {choice}",
            manifest.name
        )
    })
}

fn policy(manifest: &Manifest, purpose: Purpose, lifted: &[&Kind]) -> Result<Value> {
    let permits =
        manifest.permits().filter(|permit| !lifts(permit)).chain(lifted.iter().flat_map(|kind| &kind.permits));
    let deletes = permits.map(|permit| &permit.operation).filter(|_| purpose != Purpose::Preview);
    let creates = manifest.converge_writes().filter(|_| purpose == Purpose::Apply);
    let operations = manifest.reads.iter().chain(deletes).chain(creates);
    let write = provider::vendor(&manifest.provider).policy.ok_or_else(|| {
        bad_input!(
            "khost knows no policy format for the provider `{}`. `khost plugin inspect` lists the plugin's calls",
            manifest.provider
        )
    })?;
    let permissions = operations.flat_map(|operation| manifest.profile().permissions(operation));
    Ok(write(&format!("khost {} {}", manifest.name, name(purpose)), permissions.collect()))
}
