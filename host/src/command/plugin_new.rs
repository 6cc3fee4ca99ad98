//! `khost plugin new`: a project that builds on its own, with a copy of the SDK, which no registry has.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::Path;

use anyhow::Context;

use crate::exit::bad_input;
use crate::text;

/// Each file's path in the new project, with the text of a file of this repository.
macro_rules! embed {
    ($($target:expr => $source:expr),* $(,)?) => {
        &[$(($target, include_str!(concat!("../../../", $source)))),*]
    };
}

/// The copy keeps this repository's layout, so that the SDK finds `wit/`.
macro_rules! vendor {
    ($($path:literal),* $(,)?) => { embed![$(concat!("khost/", $path) => $path),*] };
}

const TEMPLATE: &[(&str, &str)] = embed![
    "Cargo.toml" => "plugins/template/Cargo.toml.in",
    "README.md" => "plugins/template/README.md.in",
    "fake_api.py" => "plugins/template/fake_api.py",
    "khost.toml" => "plugins/template/khost.toml",
    "src/lib.rs" => "plugins/template/src/lib.rs",
];

const VENDORED: &[(&str, &str)] = vendor![
    "LICENSE",
    "sdk/plugin/Cargo.toml",
    "sdk/plugin/README.md",
    "sdk/plugin/src/bindings.rs",
    "sdk/plugin/src/cloud.rs",
    "sdk/plugin/src/converge.rs",
    "sdk/plugin/src/item.rs",
    "sdk/plugin/src/lib.rs",
    "sdk/plugin/src/manifest.rs",
    "sdk/plugin/src/plugin.rs",
    "sdk/plugin/src/queue.rs",
    "sdk/plugin/src/v0_2/bindings.rs",
    "sdk/plugin/src/v0_2/item.rs",
    "sdk/plugin/src/v0_2/manifest.rs",
    "sdk/plugin/src/v0_2/mod.rs",
    "sdk/plugin/src/v0_2/plugin.rs",
    "wit/0.1.0/cloud.wit",
    "wit/0.1.0/converger.wit",
    "wit/0.1.0/deleter.wit",
    "wit/0.1.0/lister.wit",
    "wit/0.1.0/manifest.wit",
    "wit/0.1.0/types.wit",
    "wit/0.1.0/worlds.wit",
    "wit/0.2.0/cloud.wit",
    "wit/0.2.0/deleter.wit",
    "wit/0.2.0/lister.wit",
    "wit/0.2.0/manifest.wit",
    "wit/0.2.0/types.wit",
    "wit/0.2.0/worlds.wit",
];

/// The names of the first release's built-in plugins, and those that cargo refuses or that the project's dependencies have.
const TAKEN: &[&str] =
    &["aws", "aws-converge", "gce", "spotinst", "alloc", "core", "khost-sdk", "proc-macro", "serde", "std", "test"];
const MAX_NAME: usize = 64;

/// Makes the folder `name` in the current one.
pub fn run(name: &str) -> anyhow::Result<()> {
    let is_word = |word: &str| !word.is_empty() && word.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9'));
    let starts_well = name.starts_with(|first: char| first.is_ascii_lowercase());
    if name.len() > MAX_NAME || !starts_well || !name.split('-').all(is_word) {
        return Err(bad_input!(
            "{name:?} cannot name a plugin. Start with a letter and use up to {MAX_NAME} lower-case letters, digits \
             and hyphens, as in `my-widgets`"
        ));
    }
    if TAKEN.contains(&name) {
        return Err(bad_input!("the name `{name}` is taken. Choose another, such as `my-{name}`"));
    }
    match fs::create_dir(name) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {
            return Err(bad_input!("./{name} already exists. Choose another name, or move it away"));
        }
        made => made.with_context(|| format!("cannot make ./{name}"))?,
    }
    if let Err(error) = fill(name) {
        // The folder was made above, so it holds nothing of the user's.
        let _ = fs::remove_dir_all(name);
        return Err(error).with_context(|| format!("cannot write to ./{name}"));
    }
    text::print(format!("Made ./{name}. Its README.md says how to build and try it.\n"))
}

fn fill(name: &str) -> io::Result<()> {
    for (path, contents) in TEMPLATE.iter().chain(VENDORED).chain(&[(".gitignore", "/target\n")]) {
        let path = Path::new(name).join(path);
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        fs::write(path, contents.replace("@NAME@", name).replace("@CRATE@", &name.replace('-', "_")))?;
    }
    Ok(())
}
