//! Finding a plugin's code, checking its grant, and reading its manifest.

mod connected;
pub mod lock;
pub mod registry;
pub mod source;

use std::sync::Arc;

use anyhow::Result;
pub use connected::Connected;

use self::source::{Grants, Located};
use crate::config::Limits;
use crate::exit::bad_input;
use crate::manifest::Manifest;
use crate::sandbox::Component;
use crate::text;

/// A loaded plugin with a vetted manifest.
pub struct Plugin {
    /// The built-in name, path or address that it was asked for by.
    pub source: String,
    pub sha256: String,
    /// The digest that a registry has it under, if it is from one.
    pub digest: Option<String>,
    pub manifest: Arc<Manifest>,
    pub component: Arc<Component>,
}

impl Plugin {
    pub fn is_built_in(&self) -> bool {
        source::is_built_in(&self.sha256)
    }

    /// Unless a grant is required, the caller must keep the plugin from any cloud.
    pub async fn load(source: &str, grants: Grants<'_>, limits: Limits) -> Result<Self> {
        Self::start(source::locate(source, grants).await?, limits).await
    }

    pub async fn start(Located { code, digest }: Located, limits: Limits) -> Result<Self> {
        let (source, sha256) = (code.label.clone(), code.sha256.clone());
        let component = tokio::task::spawn_blocking(move || Component::load(&code, limits)).await??;
        let manifest = component.describe().await.map_err(|fault| bad_input!("{source} gave no manifest: {fault}"))?;
        manifest.vet().map_err(|cause| {
            bad_input!("the manifest of {source} is refused: {}. Tell the plugin's author", text::clean(&cause))
        })?;
        Ok(Self { source, sha256, digest, manifest: Arc::new(manifest), component })
    }
}
