//! `khost plugin policy`: the least permissions that a manifest needs.

use std::collections::BTreeSet;

use anyhow::Result;
use clap::ValueEnum;
use khost_guard::{Dialect, Permit};
use serde_json::{Value, json};

use crate::cli::Purpose;
use crate::exit::bad_input;
use crate::manifest::{Kind, Manifest};
use crate::{report, text};

/// The most characters that IAM takes for a managed policy, white space aside.
const MANAGED_POLICY_SIZE: usize = 6144;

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
    let permissions: BTreeSet<_> = operations.flat_map(|it| manifest.profile().permissions(it)).collect();
    match manifest.dialect() {
        Dialect::Aws => {
            let policy = json!({
                "Version": "2012-10-17",
                "Statement": [{"Effect": "Allow", "Action": permissions, "Resource": "*"}],
            });
            let size = policy.to_string().len();
            if size > MANAGED_POLICY_SIZE {
                text::note(format_args!(
                    "warning: the policy for {} has {size} characters, and IAM takes {MANAGED_POLICY_SIZE} for a managed \
                     one. Divide its actions between several policies",
                    name(purpose)
                ));
            }
            Ok(policy)
        }
        Dialect::Google => Ok(json!({
            "title": format!("khost {} {}", manifest.name, name(purpose)),
            "stage": "GA",
            "includedPermissions": permissions,
        })),
        Dialect::Rest => Err(bad_input!(
            "khost knows no policy format for the provider `{}`. `khost plugin inspect` lists the plugin's calls",
            manifest.provider
        )),
    }
}
