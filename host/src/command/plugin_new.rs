//! `khost plugin new`: a project that builds on its own, with a copy of the SDK, which no registry has.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::Path;

use anyhow::Context;
use khost_components::BUILT_IN;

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
    "src/rules/cases.rs" => "plugins/template/src/rules/cases.rs",
    "src/rules/mod.rs" => "plugins/template/src/rules/mod.rs",
];

const VENDORED: &[(&str, &str)] = vendor![
    "LICENSE",
    "sdk/judge/Cargo.toml",
    "sdk/judge/src/dns.rs",
    "sdk/judge/src/fact.rs",
    "sdk/judge/src/inquiry.rs",
    "sdk/judge/src/invariants.rs",
    "sdk/judge/src/inventory.rs",
    "sdk/judge/src/judge.rs",
    "sdk/judge/src/lib.rs",
    "sdk/judge/src/mark.rs",
    "sdk/judge/src/names.rs",
    "sdk/judge/src/record.rs",
    "sdk/judge/src/report.rs",
    "sdk/judge/src/rulebook.rs",
    "sdk/judge/src/scene/mod.rs",
    "sdk/judge/src/scene/words.rs",
    "sdk/judge/src/unplaced.rs",
    "sdk/judge/src/verdict.rs",
    "sdk/judge/src/witness.rs",
    "sdk/kit/Cargo.toml",
    "sdk/kit/src/cloud.rs",
    "sdk/kit/src/explain.rs",
    "sdk/kit/src/gaps.rs",
    "sdk/kit/src/item.rs",
    "sdk/kit/src/kind.rs",
    "sdk/kit/src/lib.rs",
    "sdk/kit/src/resource.rs",
    "sdk/kit/src/rest/api.rs",
    "sdk/kit/src/rest/collection.rs",
    "sdk/kit/src/rest/mod.rs",
    "sdk/kit/src/rest/paging.rs",
    "sdk/kit/src/rest/record.rs",
    "sdk/kit/src/rest/wait.rs",
    "sdk/kit/src/stock.rs",
    "sdk/plugin/Cargo.toml",
    "sdk/plugin/src/bindings.rs",
    "sdk/plugin/src/cloud.rs",
    "sdk/plugin/src/compare.rs",
    "sdk/plugin/src/converge.rs",
    "sdk/plugin/src/item.rs",
    "sdk/plugin/src/lib.rs",
    "sdk/plugin/src/manifest.rs",
    "sdk/plugin/src/plugin.rs",
    "sdk/plugin/src/queue.rs",
    "wit/0.2.0/cloud.wit",
    "wit/0.2.0/deleter.wit",
    "wit/0.2.0/lister.wit",
    "wit/0.2.0/manifest.wit",
    "wit/0.2.0/types.wit",
    "wit/0.2.0/worlds.wit",
    "wit/converge/converger.wit",
    "wit/explain/explain.wit",
    "wit/outline/outline.wit",
];

/// The names that cargo refuses, or that the project's dependencies have.
const RESERVED: &[&str] =
    &["alloc", "core", "khost-judge", "khost-kit", "khost-sdk", "proc-macro", "serde", "std", "test"];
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
    if RESERVED.contains(&name) || BUILT_IN.iter().any(|plugin| plugin.name == name) {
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
