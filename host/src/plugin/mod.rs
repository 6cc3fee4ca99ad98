//! Finding a plugin's code, checking its grant, and reading its manifest.

mod connected;
pub mod lock;
pub mod manifest;

use std::borrow::Cow;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
pub use connected::Connected;
use khost_components::{BUILT_IN, BuiltIn};
use sha2::{Digest, Sha256};

use self::lock::Lock;
use self::manifest::Manifest;
use crate::config::Limits;
use crate::exit::bad_input;
use crate::sandbox::{Code, Component};
use crate::text;

/// Components that carry a language runtime reach some tens of MiB.
const MOST_MIB: usize = 256;

/// A loaded plugin with a vetted manifest.
pub struct Plugin {
    /// The built-in name or the path that it was asked for by.
    pub source: String,
    pub sha256: String,
    pub manifest: Manifest,
    pub component: Arc<Component>,
}

pub fn built_in(name: &str) -> Result<&'static BuiltIn> {
    BUILT_IN.iter().find(|plugin| plugin.name.eq_ignore_ascii_case(name)).ok_or_else(|| {
        let names: Vec<_> = BUILT_IN.iter().map(|plugin| plugin.name).collect();
        let hint = text::suggest(name, names.iter().copied());
        bad_input!("there is no plugin `{name}`.{hint} Give one of {}, or a file ending in .wasm", names.join(", "))
    })
}

/// Reads a plugin's code. With a lock file, a third party's code must be granted in it.
fn locate(source: &str, lock: Option<&Path>) -> Result<Code> {
    let label = source.to_owned();
    let embedded = |it: &BuiltIn| Code {
        label: label.clone(),
        sha256: it.sha256.into(),
        wasm: Cow::Borrowed(it.wasm),
        precompiled: it.precompiled,
    };
    if !source.to_ascii_lowercase().ends_with(".wasm") {
        return Ok(embedded(built_in(source)?));
    }
    let wasm = text::read_bytes(Path::new(source), "plugin", MOST_MIB)?;
    if let Some(exported) = BUILT_IN.iter().find(|plugin| plugin.wasm == wasm) {
        return Ok(embedded(exported));
    }
    // The magic number, and the layer that tells a component from a core module.
    if !wasm.starts_with(b"\0asm") || wasm.get(6..8) != Some(&[1, 0]) {
        return Err(bad_input!(
            "{source} is not a WebAssembly component. Build it for wasm32-wasip2, or name a built-in plugin"
        ));
    }
    let sha256 = hex::encode(Sha256::digest(&wasm));
    if let Some(lock) = lock {
        Lock::load(lock)?.require(source, &sha256)?;
    }
    Ok(Code { label, sha256, wasm: wasm.into(), precompiled: None })
}

impl Plugin {
    pub fn is_built_in(&self) -> bool {
        BUILT_IN.iter().any(|built_in| built_in.sha256 == self.sha256)
    }

    /// Without `lock` no grant is needed, so the caller must keep the plugin from any cloud.
    pub async fn load(source: &str, lock: Option<&Path>, limits: Limits) -> Result<Self> {
        let code = locate(source, lock)?;
        let sha256 = code.sha256.clone();
        let component = tokio::task::spawn_blocking(move || Component::load(&code, limits)).await??;
        let manifest = component.describe().await.map_err(|fault| bad_input!("{source} gave no manifest: {fault}"))?;
        manifest.vet().map_err(|cause| {
            bad_input!("the manifest of {source} is refused: {}. Tell the plugin's author", text::clean(&cause))
        })?;
        Ok(Self { source: source.into(), sha256, manifest, component })
    }
}
