//! Compiled components, kept in the user's cache folder.

use std::borrow::Cow;
use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Read, Write};
use std::path::Path;

use wasmtime::Engine;
use wasmtime::component::Component;

use crate::{config, text};

/// A file holds wasmtime's image and then a checksum. Each format has file names of its own.
const FORMAT: u32 = 2;
const PIECE: usize = 128 << 10;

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
    (FORMAT, engine.precompile_compatibility_hash()).hash(&mut settings);
    let name = format!("{}-{:016x}.cwasm", code.sha256, settings.finish());
    let path = config::cache_folder().map(|folder| folder.join(name));

    if let Some(component) = path.as_deref().and_then(|path| reuse(engine, path)) {
        return Ok(component);
    }
    // SAFETY: this machine code is part of the program. wasmtime refuses code made with other settings.
    let component = match code.precompiled.map(|native| unsafe { Component::deserialize(engine, native) }) {
        Some(Ok(component)) => component,
        _ => {
            text::note(format_args!("Compiling the plugin {}. Later runs will start at once.", code.label));
            Component::from_binary(engine, &code.wasm)?
        }
    };
    if let Some(path) = path
        && let Err(error) = keep(&path, &component.serialize()?)
    {
        text::note(format_args!("warning: cannot keep {}: {error}. Set XDG_CACHE_HOME", path.display()));
    }
    Ok(component)
}

fn reuse(engine: &Engine, path: &Path) -> Option<Component> {
    let mut file = File::open(path).ok()?;
    if !is_whole(&mut file, path).unwrap_or(false) {
        text::note(format_args!("warning: {} is damaged, and will be replaced.", path.display()));
        return None;
    }
    // SAFETY: the file is in the user's own folder and is as `keep` wrote it, which replaces files and never edits
    // them. wasmtime refuses code made with other settings.
    unsafe { Component::deserialize_file(engine, path) }.ok()
}

/// A checksum finds damage, at a fraction of a hash's cost. Whoever can forge one can as well replace the program.
/// It starts with the file's name, so that one plugin's code never passes for another's.
fn checksum(path: &Path) -> crc32fast::Hasher {
    let mut checksum = crc32fast::Hasher::new();
    checksum.update(path.file_name().unwrap_or_default().as_encoded_bytes());
    checksum
}

/// Reads piece by piece, so that the code adds nothing to the memory in use.
fn is_whole(file: &mut File, path: &Path) -> io::Result<bool> {
    let mut written = [0; size_of::<u32>()];
    let mut left = file.metadata()?.len().saturating_sub(written.len() as u64) as usize;
    let (mut found, mut buffer) = (checksum(path), vec![0; PIECE]);
    while left > 0 {
        let piece = &mut buffer[..left.min(PIECE)];
        file.read_exact(piece)?;
        found.update(piece);
        left -= piece.len();
    }
    file.read_exact(&mut written)?;
    Ok(found.finalize().to_le_bytes() == written)
}

fn keep(path: &Path, native: &[u8]) -> io::Result<()> {
    let mut checksum = checksum(path);
    checksum.update(native);
    store(path, &[native, &checksum.finalize().to_le_bytes()])
}

/// Replaces a file of the cache in one step, so that a run which has the old one open is not disturbed.
pub fn store(path: &Path, parts: &[&[u8]]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    config::make_private(folder)?;
    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    parts.iter().try_for_each(|part| draft.write_all(part))?;
    draft.persist(path)?;
    Ok(())
}

/// Machine code for any processor of `target`, not just this machine's.
pub fn precompile(wasm: &[u8], target: &str) -> anyhow::Result<Vec<u8>> {
    Ok(Engine::new(super::engine::config().target(target)?)?.precompile_component(wasm)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_whole_only_as_it_was_written_and_under_its_own_name() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.cwasm");
        keep(&path, &vec![7; 2 * PIECE + 5]).unwrap();
        let good = std::fs::read(&path).unwrap();
        let passes = |bytes: &[u8], name: &str| {
            std::fs::write(&path, bytes).unwrap();
            is_whole(&mut File::open(&path).unwrap(), Path::new(name)).unwrap_or(false)
        };
        assert!(passes(&good, "a.cwasm"));
        assert!(!passes(&good, "b.cwasm"));
        for at in [0, 3, PIECE - 1, PIECE, good.len() - 5, good.len() - 1] {
            let mut flipped = good.clone();
            flipped[at] ^= 1;
            assert!(!passes(&flipped, "a.cwasm") && !passes(&good[..at], "a.cwasm"), "at {at}");
        }
    }
}
