//! The lock file: which plugins the user has granted their manifests.

use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::registry::Address;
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
    /// A path, which only words a refusal, or the `oci://` address that stands for this grant.
    pub file: String,
    /// The component's. It alone decides what may run.
    pub sha256: String,
    /// The registry's manifest, to pull it by.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub digest: Option<String>,
}

/// What an address stood for when it was granted.
pub struct Pin {
    pub digest: String,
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

    /// An address with a digest finds its grant under any tag.
    pub fn pin(&self, address: &Address) -> Option<Pin> {
        let grant = self.grants.iter().find(|grant| match address.digest() {
            Some(digest) => grant.digest.as_deref() == Some(digest),
            None => grant.file == address.to_string(),
        })?;
        Some(Pin { digest: grant.digest.clone()?, sha256: grant.sha256.to_lowercase() })
    }

    pub fn require_pin(&self, address: &Address) -> Result<Pin> {
        self.pin(address).ok_or_else(|| {
            bad_input!(
                "the plugin {address} is not granted. To see what it asks for and allow it, run: \
                 khost plugin grant {address}"
            )
        })
    }

    /// Adds a grant, in place of any earlier one for that plugin or that address, and saves the file.
    pub fn grant(mut self, grant: Grant, path: &Path) -> Result<()> {
        let has_its_address = |earlier: &Grant| grant.digest.is_some() && earlier.file == grant.file;
        self.grants.retain(|earlier| earlier.name != grant.name && !has_its_address(earlier));
        self.grants.push(grant);
        self.grants.sort_by(|a, b| a.name.cmp(&b.name));
        text::write(path, format!("# Written by `khost plugin grant`. Commit it.\n{}", toml::to_string(&self)?))
    }
}
