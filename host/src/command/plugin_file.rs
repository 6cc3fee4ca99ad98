//! `khost plugin grant`, `export` and `precompile`: the commands that write a file about a plugin.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use anyhow::Result;
use khost_components::BUILT_IN;

use super::plugin_inspect;
use crate::exit::{Exit, bad_input};
use crate::plugin::lock::{Grant, Lock};
use crate::plugin::{Plugin, source};
use crate::{sandbox, text};

pub fn grant(plugin: &Plugin, path: &Path, yes: bool) -> Result<Exit> {
    // An address needs its pin whatever it holds today.
    if plugin.is_built_in() && plugin.digest.is_none() {
        text::note(format_args!("{} is built in, and needs no grant.", plugin.source));
        return Ok(Exit::Done);
    }
    let lock = Lock::load(path)?;
    text::print(plugin_inspect::describe(plugin))?;
    if !yes && !confirmed()? {
        text::note("Not granted.");
        return Ok(Exit::Incomplete);
    }
    let (name, version) = (plugin.manifest.name.clone(), plugin.manifest.version.clone());
    let (file, sha256, digest) = (plugin.source.clone(), plugin.sha256.clone(), plugin.digest.clone());
    lock.grant(Grant { name, version, file, sha256, digest }, path)?;
    text::note(format_args!("Granted, and pinned in {}.", path.display()));
    Ok(Exit::Done)
}

fn confirmed() -> Result<bool> {
    if !std::io::stdin().is_terminal() {
        return Err(bad_input!("there is no terminal to ask on. Read the above, and add --yes to grant it"));
    }
    text::note("Allow this plugin these reads and writes? [y/N]");
    let mut answer = String::new();
    std::io::stdin().read_line(&mut answer)?;
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}

pub fn export(name: &str, out: Option<PathBuf>) -> Result<()> {
    let plugin = source::built_in(name)?;
    let path = out.unwrap_or_else(|| format!("{}.wasm", plugin.name).into());
    text::write(&path, plugin.wasm)?;
    text::note(format_args!("Wrote {}.", path.display()));
    Ok(())
}

pub fn precompile(target: &str, folder: &Path) -> Result<()> {
    BUILT_IN.iter().try_for_each(|plugin| {
        text::write(&folder.join(format!("{}.cwasm", plugin.sha256)), sandbox::precompile(plugin.wasm, target)?)
    })
}
