//! What the host looks for in every answer: secrets, and other projects' resources.

use std::collections::HashSet;
use std::sync::{Mutex, PoisonError};

use anyhow::{Result, bail};
use khost_guard::Request;
use serde_json::Value;

use crate::provider::Response;

/// Passwords, keys and boot scripts, and the addresses of stores, which may hold a password.
const SECRETS: &[&str] = &[
    "OS-EXT-SRV-ATTR:user_data",
    "adminPass",
    "admin_pass",
    "auth_key",
    "connection_info",
    "direct_url",
    "locations",
    "private_key",
    "psk",
    "user_data",
];
const PROJECT_FIELDS: &[&str] =
    &["project_id", "tenant_id", "os-vol-tenant-attr:tenant_id", "os-extended-snapshot-attributes:project_id"];

/// JSON that cannot be searched for secrets is withheld whole.
pub fn parsed(response: &mut Response) -> Option<Value> {
    let body = serde_json::from_slice(&response.body).ok();
    if body.is_none() && response.body.trim_ascii_start().starts_with(b"{") {
        response.body = "khost could not read this answer".into();
    }
    body
}

/// Returns whether there were any.
pub fn remove_secrets(value: &mut Value) -> bool {
    match value {
        Value::Object(fields) => {
            let before = fields.len();
            fields.retain(|name, _| !SECRETS.contains(&name.as_str()));
            let had_any = fields.len() < before;
            fields.values_mut().fold(had_any, |found, inner| remove_secrets(inner) | found)
        }
        Value::Array(entries) => entries.iter_mut().fold(false, |found, inner| remove_secrets(inner) | found),
        _ => false,
    }
}

/// The ids that answers gave to other projects. An administrator's token deletes those too, and no path tells.
#[derive(Default)]
pub struct Strangers(Mutex<HashSet<String>>);

impl Strangers {
    pub fn note(&self, service: &str, body: &Value, project: &str) {
        // An image's other fields are its maker's to choose.
        let fields = if service == "image" { &["owner"] } else { PROJECT_FIELDS };
        let is_foreign = |record: &&Value| {
            let mut owners = fields.iter().filter_map(|field| record[field].as_str());
            owners.any(|owner| !owner.is_empty() && owner != project)
        };
        let wrapped = body.as_object().into_iter().flat_map(|fields| fields.values());
        let records = wrapped.flat_map(|inner| inner.as_array().map_or(std::slice::from_ref(inner), Vec::as_slice));
        let ids = records.chain([body]).filter(is_foreign).filter_map(|record| record["id"].as_str());
        self.0.lock().unwrap_or_else(PoisonError::into_inner).extend(ids.map(str::to_lowercase));
    }

    pub fn spare(&self, write: &Request) -> Result<()> {
        let said = format!("{} {}", write.path, String::from_utf8_lossy(&write.body)).to_lowercase();
        let ids = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(id) =
            said.split(['/', '?', '=', '&', '"', ' ']).find(|word| !word.is_empty() && ids.contains(*word))
        {
            bail!("khost refused a write that names {id}, which is another project's");
        }
        Ok(())
    }
}
