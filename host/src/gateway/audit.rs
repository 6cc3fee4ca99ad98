//! `--audit`: one JSON line for each request. It holds no header and no body, so no secret.

use std::fs::{File, OpenOptions};
use std::io::{self, Write};
use std::path::Path;

use anyhow::Result;
use serde_json::json;

use super::{Answer, SendError};
use crate::exit::bad_input;
use crate::item::Key;
use crate::text::clean;

pub struct Audit(File);

impl Audit {
    pub fn open(path: &Path) -> Result<Self> {
        let file = OpenOptions::new().create(true).append(true).open(path);
        file.map(Self).map_err(|error| bad_input!("cannot write the audit log {}: {error}", path.display()))
    }

    pub(super) fn add<'a>(
        &self,
        plugin: &str,
        service: &str,
        operation: &str,
        items: impl Iterator<Item = &'a Key>,
        answer: &Answer,
    ) -> io::Result<()> {
        let line = json!({
            "version": 1,
            "time": jiff::Timestamp::now().to_string(),
            "plugin": plugin,
            "service": clean(service),
            "operation": operation,
            "items": items.map(Key::to_string).collect::<Vec<_>>(),
            "verdict": if matches!(answer, Err(SendError::Refused(_))) { "refused" } else { "allowed" },
            "status": answer.as_ref().ok().map(|response| response.status),
            "reason": answer.as_ref().err().map(SendError::to_string),
        });
        (&self.0).write_all(format!("{line}\n").as_bytes())
    }
}
