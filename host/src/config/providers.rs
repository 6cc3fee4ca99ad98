//! The tables `[providers.NAME]`.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::path::PathBuf;

use anyhow::Result;
use serde::Deserialize;

use crate::exit::bad_input;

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
    /// Where the token's file is looked for and its command runs, if not in the working folder.
    #[serde(skip)]
    pub token_folder: Option<PathBuf>,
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
    /// Whether it has any key besides `services` and `regions`.
    pub fn signs_in(&self) -> bool {
        *self != Self { services: self.services.clone(), regions: self.regions.clone(), ..Self::default() }
    }

    /// Whether a run without it could reach another server or account than the one that it means.
    pub(super) fn directs_requests(&self) -> bool {
        self.signs_in() || self.services.values().any(|service| service.endpoint.is_some())
    }

    /// For a provider that has its own way to sign in, where these keys would do nothing.
    pub fn refuse_sign_in(&self, name: &str, variable: &str) -> Result<()> {
        if !self.signs_in() {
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
