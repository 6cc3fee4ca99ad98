//! Where a token comes from: a variable, a file, a command, or an OAuth server.

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;
use url::Url;

use super::{Issued, Setup, https, urls};
use crate::config::OauthConfig;
use crate::exit::bad_input;
use crate::text::{self, clean, variable};

/// For a token that does not say. Azure's tool promises at least five minutes.
const USUAL_LIFE: Duration = Duration::from_secs(300);
const FETCH_TIME: Duration = Duration::from_secs(60);
/// Before each try for a token. Servers ask for another after a 429 or a 5xx.
#[cfg(any(feature = "azure", feature = "openstack"))]
pub const PAUSES_MS: [u64; 5] = [0, 200, 500, 1500, 4000];

pub enum Source {
    Fixed(String),
    File { path: PathBuf, lasts: Duration },
    Command { words: Vec<String>, folder: PathBuf, lasts: Duration },
    Oauth { url: Url, config: OauthConfig, secret: String },
}

impl Source {
    /// The source that the configuration names, if it names one.
    pub fn configured(setup: &Setup) -> Result<Option<Self>> {
        let Setup { name: provider, config, .. } = *setup;
        let lasts = config.token_seconds.map_or(USUAL_LIFE, |seconds| Duration::from_secs(seconds.get().into()));
        let folder = config.token_folder.clone().unwrap_or(".".into());
        Ok(Some(match (&config.token_env, &config.token_file, &config.token_command, &config.oauth) {
            (None, None, None, None) => return Ok(None),
            (Some(name), None, None, None) => Self::variable(provider, name)?,
            (None, Some(path), None, None) => Self::File { path: folder.join(from_home(path)), lasts },
            (None, None, Some(line), None) => {
                let words = shlex::split(line).filter(|words| !words.is_empty());
                let words = words
                    .ok_or_else(|| bad_input!("providers.{provider}.token-command is empty or has an open quote"))?;
                Self::Command { words, folder, lasts }
            }
            (None, None, None, Some(oauth)) => {
                let name = &oauth.client_secret_env;
                let unset = || bad_input!("{name} is not set. Put the client secret for `{provider}` in it");
                Self::Oauth {
                    url: urls::endpoint(&oauth.token_url, &format!("providers.{provider}.oauth.token-url"))?,
                    config: oauth.clone(),
                    secret: variable(name).ok_or_else(unset)?,
                }
            }
            _ => {
                return Err(bad_input!(
                    "providers.{provider} takes only one of token-env, token-file, token-command and oauth"
                ));
            }
        }))
    }

    pub fn variable(provider: &str, name: &str) -> Result<Self> {
        variable(name)
            .map(Self::Fixed)
            .ok_or_else(|| bad_input!("{name} is not set. Put the token for `{provider}` in it"))
    }

    pub async fn fetch(&self) -> Result<Issued<String>> {
        let (token, lasts) = match self {
            Self::Fixed(token) => (token.clone(), None),
            Self::File { path, lasts } => (text::read(path, "token file", 1)?, Some(*lasts)),
            Self::Command { words, folder, lasts } => (run(words, folder).await?, Some(*lasts)),
            Self::Oauth { url, config, secret } => exchange(url, config, secret).await?,
        };
        let token = token.trim();
        ensure!(!token.is_empty(), "the token is empty");
        ensure!(
            token.chars().all(|letter| letter.is_ascii_graphic() || letter == ' '),
            "the token holds a line break or another stray character. Give the token alone"
        );
        Ok(Issued { value: token.into(), lasts })
    }
}

pub(super) fn from_home(path: &Path) -> PathBuf {
    match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path.into(),
    }
}

pub(super) async fn run(words: &[String], folder: &Path) -> Result<String> {
    let (program, arguments) = words.split_first().context("the token command is empty")?;
    let mut command = tokio::process::Command::new(program);
    let running = command.args(arguments).current_dir(folder).stdin(Stdio::null()).kill_on_drop(true).output();
    let output = tokio::time::timeout(FETCH_TIME, running)
        .await
        .with_context(|| format!("`{program}` gave no token in {} seconds", FETCH_TIME.as_secs()))?
        .with_context(|| format!("cannot run `{program}`"))?;
    ensure!(
        output.status.success(),
        "`{program}` failed ({}): {}",
        output.status,
        clean(String::from_utf8_lossy(&output.stderr).trim())
    );
    Ok(String::from_utf8_lossy(&output.stdout).into())
}

/// RFC 6749, section 4.4.
async fn exchange(url: &Url, config: &OauthConfig, secret: &str) -> Result<(String, Option<Duration>)> {
    let client = https::builder()?.timeout(FETCH_TIME).build()?;
    let mut request = client.post(url.clone()).header("content-type", "application/x-www-form-urlencoded");
    let mut form = vec![("grant_type", "client_credentials")];
    form.extend(config.scope.as_deref().map(|scope| ("scope", scope)));
    if config.basic {
        let encoded = |text: &str| url::form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>();
        request = request.basic_auth(encoded(&config.client_id), Some(encoded(secret)));
    } else {
        form.extend([("client_id", config.client_id.as_str()), ("client_secret", secret)]);
    }
    let body = url::form_urlencoded::Serializer::new(String::new()).extend_pairs(form).finish();
    let response = request.header("accept", "application/json").body(body).send().await?;
    let status = response.status().as_u16();
    let answer: Value = serde_json::from_slice(&response.bytes().await?).unwrap_or_default();
    let Some(token) = answer["access_token"].as_str().filter(|_| status == 200) else {
        // Only the code, since the description may quote the request.
        bail!(
            "{url} answered {status} ({})",
            clean(&answer["error"].as_str().unwrap_or("no token").replace(secret, "[redacted]"))
        );
    };
    // Some servers write the number as text.
    let seconds = answer["expires_in"].as_u64().or_else(|| answer["expires_in"].as_str()?.parse().ok());
    Ok((token.into(), Some(seconds.map_or(USUAL_LIFE, Duration::from_secs))))
}
