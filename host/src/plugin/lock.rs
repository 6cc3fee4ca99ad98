//! The lock file: which plugin files the user has granted their manifests.

use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::exit::bad_input;
use crate::text;

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct Lock {
    version: u32,
    #[serde(default, rename = "plugin")]
    grants: Vec<Grant>,
}

#[derive(Serialize, Deserialize)]
pub struct Grant {
    pub name: String,
    pub version: String,
    /// Only to word a refusal. The hash alone decides.
    pub file: String,
    pub sha256: String,
}

impl Lock {
    /// A missing file grants nothing.
    pub fn load(path: &Path) -> Result<Self> {
        if !path.exists() {
            return Ok(Self { version: VERSION, grants: Vec::new() });
        }
        let lock: Self = toml::from_str(&text::read(path, "lock file", 1)?).map_err(|error| {
            bad_input!(
                "the lock file {} is damaged: {}. Restore it, or delete it and grant again",
                path.display(),
                error.message()
            )
        })?;
        if lock.version != VERSION {
            return Err(bad_input!("{} has version {}. Upgrade khost to read it", path.display(), lock.version));
        }
        Ok(lock)
    }

    pub fn require(&self, file: &str, sha256: &str) -> Result<()> {
        if self.grants.iter().any(|grant| grant.sha256.eq_ignore_ascii_case(sha256)) {
            return Ok(());
        }
        let known = self.grants.iter().any(|grant| Path::new(&grant.file).file_name() == Path::new(file).file_name());
        let cause = if known { "has changed since it was granted" } else { "is not granted" };
        Err(bad_input!(
            "the plugin {file} {cause}. To see what it asks for and allow it, run: khost plugin grant {file}"
        ))
    }

    /// Adds a grant, in place of any earlier one for that plugin, and saves the file.
    pub fn grant(mut self, grant: Grant, path: &Path) -> Result<()> {
        self.grants.retain(|earlier| earlier.name != grant.name);
        self.grants.push(grant);
        self.grants.sort_by(|a, b| a.name.cmp(&b.name));
        text::write(path, format!("# Written by `khost plugin grant`. Commit it.\n{}", toml::to_string(&self)?))
    }
}
