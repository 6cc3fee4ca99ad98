//! The configuration file, and the user's folders.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use etcetera::BaseStrategy;
use serde::Deserialize;

use crate::exit::bad_input;
use crate::text;

const DEFAULT_FILE: &str = "khost.toml";
const VERSION: u32 = 1;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Config {
    version: Option<u32>,
    /// Rules as `--protect` takes them.
    pub protect: Vec<String>,
    /// AWS accounts or Google projects. If any is listed, every other is refused.
    pub allowed_accounts: Vec<String>,
    pub forbidden_accounts: Vec<String>,
    /// The file that was read, if there was one.
    #[serde(skip)]
    pub path: Option<PathBuf>,
    pub providers: BTreeMap<String, ProviderConfig>,
    pub limits: Limits,
}

/// How to reach one provider. docs/configuration.md says which keys each provider takes.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct ProviderConfig {
    pub endpoint: Option<String>,
    pub services: BTreeMap<String, ServiceConfig>,
    /// The variable that holds the token.
    pub token_env: Option<String>,
    pub token_file: Option<PathBuf>,
    /// A command line that prints the token. No shell reads it.
    pub token_command: Option<String>,
    pub oauth: Option<OauthConfig>,
    /// How long a token from a file or a command is good for.
    pub token_seconds: Option<NonZeroU32>,
    pub token_header: Option<String>,
    /// The word before the token, such as `Bearer`.
    pub token_scheme: Option<String>,
    /// Sent with every request.
    pub headers: BTreeMap<String, String>,
    /// Whether ids in paths may hold colons.
    pub colons: bool,
    pub account: Option<AccountRead>,
    /// AWS regions newer than this release.
    pub regions: Vec<String>,
}

impl ProviderConfig {
    /// For a provider that has its own way to sign in, where these keys would do nothing.
    pub fn refuse_sign_in(&self, name: &str, variable: &str) -> Result<()> {
        if *self == (Self { services: self.services.clone(), regions: self.regions.clone(), ..Self::default() }) {
            return Ok(());
        }
        Err(bad_input!(
            "providers.{name} takes no endpoint, token, headers or account. Use the provider's own variables, such as \
             {variable}"
        ))
    }

    /// For a provider whose services all speak the same protocol.
    pub fn refuse_protocols(&self, name: &str) -> Result<()> {
        let plain = |it: &ServiceConfig| ServiceConfig { endpoint: it.endpoint.clone(), ..ServiceConfig::default() };
        self.services.iter().find(|(_, service)| **service != plain(service)).map_or(Ok(()), |(service, _)| {
            Err(bad_input!("providers.{name}.services.{service} takes only `endpoint`. The other keys are for AWS"))
        })
    }
}

/// One service of a provider. All but `endpoint` is for AWS.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct ServiceConfig {
    pub endpoint: Option<String>,
    pub protocol: Option<AwsProtocol>,
    pub api_version: Option<String>,
    pub target: Option<String>,
    pub signing_name: Option<String>,
    pub host_prefix: Option<String>,
    pub global: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
pub enum AwsProtocol {
    #[serde(rename = "query")]
    Query,
    #[serde(rename = "json-1.0")]
    Json10,
    #[serde(rename = "json-1.1")]
    Json11,
    #[serde(rename = "rest-json")]
    RestJson,
}

/// OAuth 2's grant of client credentials.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct OauthConfig {
    pub token_url: String,
    pub client_id: String,
    pub client_secret_env: String,
    pub scope: Option<String>,
    /// Whether the server wants the client's id and secret in a Basic header, and not in the form.
    #[serde(default)]
    pub basic: bool,
}

/// A GET whose answer names the account.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct AccountRead {
    pub service: Option<String>,
    pub path: String,
    /// Where the answer has it, such as `account.id`.
    pub field: String,
}

/// What one call into a plugin may use.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Limits {
    pub memory_mib: NonZeroU32,
    /// Time in the plugin itself; waiting for the cloud does not count.
    pub seconds: NonZeroU32,
    pub requests: NonZeroU32,
    pub result_mib: NonZeroU32,
    /// How long the cloud has to answer one request.
    pub request_seconds: NonZeroU32,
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

impl Config {
    /// Reads the named file, or `khost.toml` in the current folder if there is one.
    pub fn load(named: Option<&Path>) -> Result<Self> {
        let path = named.unwrap_or(Path::new(DEFAULT_FILE));
        if named.is_none() && !path.exists() {
            return Ok(Self::default());
        }
        let source = text::read(path, "configuration", 1)?;
        // The parser's own message quotes the line, which may hold a token pasted by mistake.
        let config: Self = toml::from_str(&source).map_err(|error| {
            let before = error.span().and_then(|span| source.get(..span.start)).unwrap_or_default();
            bad_input!("{}, line {}: {}", path.display(), before.matches('\n').count() + 1, error.message())
        })?;
        match config.version {
            None | Some(VERSION) => Ok(Self { path: Some(path.into()), ..config }),
            Some(other) => Err(bad_input!("{} has version {other}. Upgrade khost to read it", path.display())),
        }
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
