//! `khost plugin policy`: the least permissions that a manifest needs.

use std::collections::BTreeSet;

use anyhow::Result;
use clap::ValueEnum;
use khost_guard::Dialect;
use serde_json::{Value, json};

use crate::cli::Purpose;
use crate::exit::bad_input;
use crate::plugin::manifest::Manifest;
use crate::{report, text};

pub fn run(manifest: &Manifest, purpose: Option<Purpose>) -> Result<()> {
    let document = match purpose {
        Some(purpose) => policy(manifest, purpose)?,
        None => {
            let change = if manifest.task_kinds.is_empty() { Purpose::Delete } else { Purpose::Apply };
            json!({name(Purpose::Preview): policy(manifest, Purpose::Preview)?, name(change): policy(manifest, change)?})
        }
    };
    text::print(report::json(&document)?)
}

fn name(purpose: Purpose) -> String {
    purpose.to_possible_value().map(|value| value.get_name().into()).unwrap_or_default()
}

fn policy(manifest: &Manifest, purpose: Purpose) -> Result<Value> {
    let deletes = manifest.permits().map(|permit| &permit.operation).filter(|_| purpose != Purpose::Preview);
    let creates = manifest.converge_writes().filter(|_| purpose == Purpose::Apply);
    let operations = manifest.reads.iter().chain(deletes).chain(creates);
    let permissions: BTreeSet<_> = operations.flat_map(|it| khost_guard::permissions(manifest.dialect(), it)).collect();
    match manifest.dialect() {
        Dialect::Aws => Ok(json!({
            "Version": "2012-10-17",
            "Statement": [{"Effect": "Allow", "Action": permissions, "Resource": "*"}],
        })),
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
