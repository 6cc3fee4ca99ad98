//! Compiled components, kept in the user's cache folder.

use std::borrow::Cow;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::path::Path;

use wasmtime::Engine;
use wasmtime::component::Component;

use crate::{config, text};

/// A component's bytes.
pub struct Code {
    /// Its name or path, for messages.
    pub label: String,
    pub sha256: String,
    pub wasm: Cow<'static, [u8]>,
    /// Machine code that was built into this very program.
    pub precompiled: Option<&'static [u8]>,
}

pub fn load(engine: &Engine, code: &Code) -> wasmtime::Result<Component> {
    if !code.wasm.starts_with(b"\0asm") {
        wasmtime::bail!("it is not a WebAssembly component");
    }
    let mut settings = DefaultHasher::new();
    engine.precompile_compatibility_hash().hash(&mut settings);
    let name = format!("{}-{:016x}.cwasm", code.sha256, settings.finish());
    let file = config::cache_folder().map(|folder| folder.join(name));

    // SAFETY: machine code comes only from this program or from the user's own cache folder, where
    // `keep` replaces files whole. wasmtime refuses code made with other settings.
    if let Some(Ok(component)) = file.as_ref().map(|file| unsafe { Component::deserialize_file(engine, file) }) {
        return Ok(component);
    }
    // SAFETY: as above.
    let component = match code.precompiled.map(|native| unsafe { Component::deserialize(engine, native) }) {
        Some(Ok(component)) => component,
        _ => {
            text::note(format_args!("Compiling the plugin {}. Later runs will start at once.", code.label));
            Component::from_binary(engine, &code.wasm)?
        }
    };
    if let Some(file) = file
        && let Err(error) = keep(&file, &component.serialize()?)
    {
        text::note(format_args!("warning: cannot keep {}: {error}. Set XDG_CACHE_HOME", file.display()));
    }
    Ok(component)
}

fn keep(file: &Path, native: &[u8]) -> std::io::Result<()> {
    let folder = file.parent().unwrap_or(file);
    config::make_private(folder)?;
    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    draft.write_all(native)?;
    // Code that a power cut left half written must never be run.
    draft.as_file().sync_data()?;
    draft.persist(file)?;
    Ok(())
}

/// Machine code for any processor of `target`, not just this machine's.
pub fn precompile(wasm: &[u8], target: &str) -> anyhow::Result<Vec<u8>> {
    Ok(Engine::new(super::engine::config().target(target)?)?.precompile_component(wasm)?)
}
