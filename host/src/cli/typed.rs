//! The arguments as they were given, for what must hold of every flag, and for commands that repeat them.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, Command};

use crate::exit::bad_input;
use crate::plan::protect::Rule;

/// The most links that Linux follows.
const MOST_LINKS: usize = 40;

#[derive(Clone, Default)]
pub struct Typed {
    flags: Vec<Flag>,
}

/// One use of a flag.
#[derive(Clone)]
struct Flag {
    /// `--region`, or for a positional argument its name.
    name: String,
    value: Option<String>,
    is_path: bool,
    is_default: bool,
}

impl Typed {
    pub(super) fn new(mut command: &Command, mut matches: &ArgMatches) -> Self {
        while let Some((Some(inner), given)) = matches.subcommand().map(|it| (command.find_subcommand(it.0), it.1)) {
            (command, matches) = (inner, given);
        }
        Self { flags: command.get_arguments().flat_map(|arg| uses(arg, matches)).collect() }
    }

    /// An empty value is most often a variable that was not set, and the default in its place may be another cluster.
    pub fn check_values(&self) -> Result<()> {
        // A script for several clouds gives --project to all. A provider that has projects refuses an empty one.
        let is_empty = |flag: &&Flag| flag.name != "--project" && flag.value.iter().any(|it| it.trim().is_empty());
        match self.flags.iter().find(is_empty) {
            Some(flag) => Err(bad_input!("{} is empty. Is a variable unset? Give a value, or leave it out", flag.name)),
            None => Ok(()),
        }
    }

    /// Refuses one file for two purposes, since writing it for one would destroy it for the other.
    pub fn check_files(&self) -> Result<()> {
        let paths = self.flags.iter().filter(|flag| flag.is_path);
        let named = paths.filter_map(|flag| Some((flag.name.as_str(), flag.value.as_deref()?)));
        let rules = self.flags.iter().filter(|flag| flag.name == "--protect");
        let rules = Vec::from_iter(rules.filter_map(|flag| flag.value.as_ref()?.parse::<Rule>().ok()));
        let states = rules.iter().filter_map(|rule| Some(("--protect", rule.state_file()?.to_str()?)));
        let mut purposes = HashMap::new();
        for (name, path) in [("--config", "khost.toml")].into_iter().chain(named).chain(states) {
            let Some(file) = identity(Path::new(path)) else { continue };
            if let Some(other) = purposes.insert(file, name).filter(|other| *other != name) {
                return Err(bad_input!("{other} and {name} name the same file, {path}. Give each its own"));
            }
        }
        Ok(())
    }

    /// The words of every flag that was given and is `wanted`.
    pub fn words(&self, wanted: impl Fn(&str) -> bool) -> Vec<String> {
        let kept = self.flags.iter().filter(|flag| !flag.is_default && wanted(&flag.name));
        kept.flat_map(|flag| words(&flag.name, flag.value.as_deref())).collect()
    }
}

/// A flag and its value, as the parser will take them back.
pub fn words(name: &str, value: Option<&str>) -> Vec<String> {
    match value {
        Some(value) if value.starts_with('-') => vec![format!("{name}={value}")],
        _ => [name].into_iter().chain(value).map(String::from).collect(),
    }
}

fn uses(arg: &Arg, matches: &ArgMatches) -> Vec<Flag> {
    let id = arg.get_id().as_str();
    let name = arg.get_long().map_or_else(|| id.to_uppercase(), |long| format!("--{long}"));
    let takes_path = arg.get_value_names().into_iter().flatten().any(|it| ["FILE", "DIR"].contains(&it.as_str()));
    let flag = |raw: &std::ffi::OsStr| {
        let value = raw.to_string_lossy();
        Flag {
            name: name.clone(),
            is_path: takes_path || value.to_lowercase().ends_with(".wasm"),
            value: arg.get_action().takes_values().then(|| value.into()),
            is_default: matches.value_source(id) == Some(ValueSource::DefaultValue),
        }
    };
    matches.get_raw(id).into_iter().flatten().map(flag).collect()
}

#[derive(PartialEq, Eq, Hash)]
enum Identity {
    #[cfg(unix)]
    Inode(u64, u64),
    Path(PathBuf),
}

/// What all names of one file share, whether or not it exists yet. A device or a pipe has nothing to lose.
fn identity(path: &Path) -> Option<Identity> {
    match path.metadata() {
        Ok(found) if !found.is_file() && !found.is_dir() => None,
        #[cfg(unix)]
        Ok(found) => {
            use std::os::unix::fs::MetadataExt;
            Some(Identity::Inode(found.dev(), found.ino()))
        }
        _ => {
            let follow = |link: &PathBuf| Some(link.parent()?.join(link.read_link().ok()?));
            let target = std::iter::successors(std::path::absolute(path).ok(), follow).take(MOST_LINKS).last()?;
            Some(Identity::Path(target.parent()?.canonicalize().ok()?.join(target.file_name()?)))
        }
    }
}
