//! The configuration files, and the user's folders.

mod providers;

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use etcetera::BaseStrategy;
use serde::Deserialize;

pub use self::providers::*;
use crate::exit::bad_input;
use crate::text;

const USUAL_NAME: &str = "khost.toml";
const VERSION: u32 = 1;
const ONLY_FOUND: &str = "a khost.toml that was only found in the working folder may add rules and lower limits, and no \
                          more. If you have read it and trust it, give --config khost.toml";

/// The user's own file, and over it the one that was named or found.
#[derive(Default)]
pub struct Config {
    /// Rules as `--protect` takes them.
    pub protect: Vec<String>,
    /// The tags that name a cluster's owner, before `owner` does.
    pub owner_tags: Vec<String>,
    /// A run must pass each.
    pub allowed_accounts: Vec<AccountList>,
    pub forbidden_accounts: Vec<AccountList>,
    /// Every file that was read.
    pub files: Vec<PathBuf>,
    pub limits: Limits,
    providers: BTreeMap<String, ProviderConfig>,
    /// Those of a file that was only found, such as a cloned repository's. No credential is sent by them.
    passed_over: BTreeMap<String, ProviderConfig>,
}

#[derive(Clone)]
pub struct AccountList {
    pub ids: Vec<String>,
    /// The flag, or the key and its file.
    pub source: String,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct File {
    version: Option<u32>,
    protect: Vec<String>,
    owner_tags: Vec<String>,
    allowed_accounts: Option<Vec<String>>,
    forbidden_accounts: Vec<String>,
    providers: BTreeMap<String, ProviderConfig>,
    limits: Option<Limits<Option<NonZeroU32>>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Origin {
    Own,
    Named,
    Found,
}

/// What one call into a plugin may use.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Limits<T = NonZeroU32> {
    pub memory_mib: T,
    /// Time in the plugin itself; waiting for the cloud does not count.
    pub seconds: T,
    pub requests: T,
    pub result_mib: T,
    /// How long the cloud has to answer one request.
    pub request_seconds: T,
}

impl<T> Limits<T> {
    fn each(&mut self) -> [&mut T; 5] {
        let Self { memory_mib, seconds, requests, result_mib, request_seconds } = self;
        [memory_mib, seconds, requests, result_mib, request_seconds]
    }
}

impl Default for Limits {
    /// Several times what listing 10,000 resources takes.
    fn default() -> Self {
        let limit = |value| NonZeroU32::new(value).unwrap_or(NonZeroU32::MIN);
        Self {
            memory_mib: limit(256),
            seconds: limit(60),
            requests: limit(50_000),
            result_mib: limit(64),
            request_seconds: limit(30),
        }
    }
}

impl Limits {
    pub fn memory(&self) -> usize {
        (self.memory_mib.get() as usize).saturating_mul(text::MIB)
    }

    pub fn result(&self) -> usize {
        (self.result_mib.get() as usize).saturating_mul(text::MIB)
    }

    pub fn time(&self) -> Duration {
        Duration::from_secs(self.seconds.get().into())
    }

    pub fn request_time(&self) -> Duration {
        Duration::from_secs(self.request_seconds.get().into())
    }
}

impl File {
    fn read(path: &Path, origin: Origin) -> Result<Self> {
        let (source, name) = (text::read(path, "configuration", 1)?, path.display());
        // A download or a mount that failed would otherwise pass for a file with no rules.
        if origin == Origin::Named && source.trim().is_empty() {
            return Err(bad_input!(
                "the configuration {name} is empty. If it should hold no rule, write `version = 1` in it"
            ));
        }
        // The parser's own message quotes the line, which may hold a token pasted by mistake.
        let file: Self = toml::from_str(&source).map_err(|error| {
            let before = error.span().and_then(|span| source.get(..span.start)).unwrap_or_default();
            bad_input!("{name}, line {}: {}", before.matches('\n').count() + 1, error.message())
        })?;
        if let Some(other) = file.version.filter(|version| *version != VERSION) {
            return Err(bad_input!("{name} has version {other}. Upgrade khost to read it"));
        }
        if file.allowed_accounts.as_ref().is_some_and(Vec::is_empty) {
            return Err(bad_input!(
                "{name}: allowed-accounts is empty. Name the accounts, or remove the key to allow all"
            ));
        }
        let entries = file.allowed_accounts.iter().flatten().chain(&file.forbidden_accounts);
        if entries.flat_map(|entry| entry.split(',')).any(|id| id.trim().is_empty()) {
            return Err(bad_input!("{name}: allowed-accounts or forbidden-accounts has an empty entry. Fill it in"));
        }
        Ok(file)
    }
}

impl Config {
    /// Reads the user's own file, and then the named one or else `khost.toml` in the working folder.
    pub fn load(named: Option<&Path>) -> Result<Self> {
        let folders = etcetera::choose_base_strategy().ok();
        let own = folders.map(|folders| folders.config_dir().join("khost").join(USUAL_NAME));
        // One that cannot be looked at may hold rules, so reading it must fail.
        let is_there = |path: &Path| path.symlink_metadata().is_ok();
        let mut config = Self::default();
        if let Some(own) = own.filter(|path| is_there(path)) {
            config.add(&own, Origin::Own)?;
        }
        match named {
            Some(path) => config.add(path, Origin::Named)?,
            None if is_there(Path::new(USUAL_NAME)) => config.add(Path::new(USUAL_NAME), Origin::Found)?,
            None => {}
        }
        Ok(config)
    }

    fn add(&mut self, path: &Path, origin: Origin) -> Result<()> {
        let mut file = File::read(path, origin)?;
        let list = |key: &str, ids| AccountList { ids, source: format!("{key} in {}", path.display()) };
        self.allowed_accounts.extend(file.allowed_accounts.map(|ids| list("allowed-accounts", ids)));
        self.forbidden_accounts.push(list("forbidden-accounts", file.forbidden_accounts));
        self.protect.append(&mut file.protect);
        self.owner_tags.splice(..0, file.owner_tags);
        let mut is_any_raise_ignored = false;
        for (given, limit) in file.limits.iter_mut().flat_map(Limits::each).zip(self.limits.each()) {
            match *given {
                Some(given) if origin == Origin::Found && given > *limit => is_any_raise_ignored = true,
                Some(given) => *limit = given,
                None => {}
            }
        }
        if is_any_raise_ignored {
            text::note(format_args!("warning: no limit was raised: {ONLY_FOUND}"));
        }
        // The user's own file is read in every folder, and `./token` must not be whatever a repository holds.
        let has_path = |table: &&mut ProviderConfig| table.token_file.is_some() || table.token_command.is_some();
        for table in file.providers.values_mut().filter(|_| origin == Origin::Own).filter(has_path) {
            table.token_folder = path.parent().map(Path::to_owned);
        }
        if origin == Origin::Found {
            self.passed_over = file.providers;
            self.passed_over.retain(|name, table| self.providers.get(name) != Some(table));
        } else {
            self.providers.append(&mut file.providers);
        }
        self.files.push(path.into());
        Ok(())
    }

    /// How to reach a provider. A replay reaches none, so there any file will do.
    pub fn provider(&self, name: &str, is_live: bool) -> ProviderConfig {
        self.providers.get(name).or(self.passed_over.get(name).filter(|_| !is_live)).cloned().unwrap_or_default()
    }

    /// Refuses a provider that only the found file says how to reach. To go on would act in its usual account, which
    /// may not be the one meant.
    pub fn check_trusted(&self, name: &str) -> Result<()> {
        if self.passed_over.get(name).is_some_and(ProviderConfig::directs_requests) {
            if !self.providers.get(name).is_some_and(ProviderConfig::signs_in) {
                return Err(bad_input!("khost.toml says how to reach `{name}`, but {ONLY_FOUND}"));
            }
            self.hint(name).iter().for_each(|hint| text::note(format_args!("warning: {hint}")));
        }
        Ok(())
    }

    /// A sentence to add to an error, if a provider's table did not count.
    pub fn hint(&self, provider: &str) -> Option<String> {
        self.passed_over
            .get(provider)
            .map(|_| format!("[providers.{provider}] in khost.toml did not count: {ONLY_FOUND}"))
    }
}

/// Where compiled plugins are kept.
pub fn cache_folder() -> Option<PathBuf> {
    Some(etcetera::choose_base_strategy().ok()?.cache_dir().join("khost"))
}

/// Where journals are kept.
pub fn state_folder() -> Option<PathBuf> {
    let folders = etcetera::choose_base_strategy().ok()?;
    Some(folders.state_dir().unwrap_or_else(|| folders.data_dir()).join("khost"))
}

/// Makes a folder that only this user can enter.
pub fn make_private(folder: &Path) -> std::io::Result<()> {
    let mut builder = std::fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)
}
