//! From what `--plugin` names to code: a built-in plugin, a file, or an address in a registry.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use khost_components::{BUILT_IN, BuiltIn};
use sha2::{Digest, Sha256};

use super::lock::{Lock, Pin};
use super::registry::{Address, Pulled, Registry};
use crate::exit::bad_input;
use crate::sandbox::{self, Code};
use crate::{config, text};

/// Components that carry a language runtime reach some tens of MiB.
const MOST_MIB: usize = 256;

/// What the lock file has to say about a third party's code.
#[derive(Clone, Copy)]
pub enum Grants<'a> {
    /// The code will reach a cloud, so it must be granted.
    Required(&'a Path),
    /// It will not. An address that is granted still stands for what was pinned.
    Optional(&'a Path),
    /// An address stands for what the registry has now.
    Ignored,
}

/// A plugin's code.
pub struct Located {
    pub code: Code,
    /// The digest that a registry has it under, if it is from one.
    pub digest: Option<String>,
}

pub fn built_in(name: &str) -> Result<&'static BuiltIn> {
    BUILT_IN.iter().find(|plugin| plugin.name.eq_ignore_ascii_case(name)).ok_or_else(|| {
        let names: Vec<_> = BUILT_IN.iter().map(|plugin| plugin.name).collect();
        let (hint, names) = (text::suggest(name, names.iter().copied()), names.join(", "));
        bad_input!(
            "there is no plugin `{name}`.{hint} Give one of {names}, a file ending in .wasm, or an oci:// address"
        )
    })
}

pub async fn locate(source: &str, grants: Grants<'_>) -> Result<Located> {
    if let Some(address) = Address::parse(source)? {
        let Pulled { digest, wasm } = fetch(&address, grants).await?;
        return Ok(Located { code: code(&address.to_string(), wasm)?, digest: Some(digest) });
    }
    if !source.to_ascii_lowercase().ends_with(".wasm") {
        return Ok(Located { code: embedded(source, built_in(source)?), digest: None });
    }
    let code = code(source, text::read_bytes(Path::new(source), "plugin", MOST_MIB)?)?;
    if let Grants::Required(lock) = grants
        && !is_built_in(&code.sha256)
    {
        Lock::load(lock)?.require(source, &code.sha256)?;
    }
    Ok(Located { code, digest: None })
}

pub fn is_built_in(sha256: &str) -> bool {
    BUILT_IN.iter().any(|built_in| built_in.sha256 == sha256)
}

fn embedded(label: &str, plugin: &BuiltIn) -> Code {
    let BuiltIn { sha256, wasm, precompiled, .. } = *plugin;
    Code { label: label.into(), sha256: sha256.into(), wasm: Cow::Borrowed(wasm), precompiled }
}

fn code(label: &str, wasm: Vec<u8>) -> Result<Code> {
    if let Some(exported) = BUILT_IN.iter().find(|plugin| plugin.wasm == wasm) {
        return Ok(embedded(label, exported));
    }
    // The magic number, and the layer that tells a component from a core module.
    if !wasm.starts_with(b"\0asm") || wasm.get(6..8) != Some(&[1, 0]) {
        return Err(bad_input!(
            "{label} is not a WebAssembly component. Build it for wasm32-wasip2, or name a built-in plugin"
        ));
    }
    Ok(Code { label: label.into(), sha256: sha256(&wasm), wasm: wasm.into(), precompiled: None })
}

async fn fetch(address: &Address, grants: Grants<'_>) -> Result<Pulled> {
    let pin = match grants {
        Grants::Required(lock) => Some(Lock::load(lock)?.require_pin(address)?),
        Grants::Optional(lock) => Lock::load(lock)?.pin(address),
        Grants::Ignored => None,
    };
    let Some(Pin { digest, sha256: granted }) = pin else { return pull(address).await };
    let cached = cache_file(address, &digest).and_then(|path| text::read_bytes(&path, "plugin", MOST_MIB).ok());
    if let Some(wasm) = cached.filter(|wasm| sha256(wasm) == granted) {
        return Ok(Pulled { digest, wasm });
    }
    let pulled = pull(&address.at(&digest)).await?;
    if sha256(&pulled.wasm) != granted {
        return Err(anyhow!(
            "{address} at {digest} is not the code that the lock file names. Grant it again: khost plugin grant {address}"
        ));
    }
    Ok(pulled)
}

async fn pull(address: &Address) -> Result<Pulled> {
    let pulled = Registry::open(address).await?.pull(MOST_MIB).await?;
    if let Some(path) = cache_file(address, &pulled.digest)
        && let Err(error) = sandbox::store(&path, &[&pulled.wasm])
    {
        text::note(format_args!("warning: cannot keep {}: {error}. Set XDG_CACHE_HOME", path.display()));
    }
    Ok(pulled)
}

/// Named for where it came from, so that a lock file cannot make an address stand for code that was pulled elsewhere.
fn cache_file(address: &Address, digest: &str) -> Option<PathBuf> {
    let name = sha256(address.at(digest).to_string().as_bytes());
    Some(config::cache_folder()?.join(format!("{name}.wasm")))
}

fn sha256(wasm: &[u8]) -> String {
    hex::encode(Sha256::digest(wasm))
}
