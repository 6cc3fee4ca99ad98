//! APIs that take one fixed token: Spotinst's, and those of the configuration file.

use std::path::PathBuf;

use anyhow::Result;
use http::{HeaderMap, HeaderValue, header};
use ini::Ini;
use khost_guard::Request;
use url::Url;

use super::{Place, Provider};
use crate::config::ProviderConfig;
use crate::exit::bad_input;
use crate::item::Settings;
use crate::text::{self, variable};

const SPOTINST: &str = "https://api.spotinst.io";

pub struct Bearer {
    endpoint: Url,
    token: String,
    authorization: HeaderValue,
    /// Spotinst's, sent with every request.
    account: Option<String>,
}

pub fn configured(name: &str, place: &Place, config: &ProviderConfig) -> Result<(Provider, Settings)> {
    let (Some(endpoint), Some(token_env)) = (&config.endpoint, &config.token_env) else {
        return Err(bad_input!(
            "the provider `{name}` is not configured. Add [providers.{name}] with `endpoint` and `token-env` to khost.toml"
        ));
    };
    let token =
        variable(token_env).ok_or_else(|| bad_input!("{token_env} is not set. Put the token for `{name}` in it"))?;
    connect(super::endpoint(endpoint, &format!("providers.{name}.endpoint"))?, token, None, place)
}

pub fn spotinst(place: &Place, config: &ProviderConfig) -> Result<(Provider, Settings)> {
    let endpoint = variable("SPOTINST_ENDPOINT_URL").or_else(|| config.endpoint.clone());
    let endpoint = super::endpoint(endpoint.as_deref().unwrap_or(SPOTINST), "SPOTINST_ENDPOINT_URL")?;
    // As in the vendor's SDK, the variables and the file are never mixed.
    let from_variables = [config.token_env.as_deref().unwrap_or("SPOTINST_TOKEN"), "SPOTINST_ACCOUNT"].map(variable);
    let [token, account] = if from_variables == [None, None] { spotinst_file()? } else { from_variables };
    let token = token.ok_or_else(|| {
        bad_input!("found no Spotinst token. Set SPOTINST_TOKEN, or put `token` in ~/.spotinst/credentials")
    })?;
    connect(endpoint, token, account, place)
}

/// The token and the account. The file is INI with profiles, or one JSON object.
fn spotinst_file() -> Result<[Option<String>; 2]> {
    let usual = || Some(std::env::home_dir()?.join(".spotinst/credentials")).filter(|path| path.exists());
    let Some(path) = variable("SPOTINST_CREDENTIALS_FILE").map(PathBuf::from).or_else(usual) else {
        return Ok([None, None]);
    };
    let source = text::read(&path, "Spotinst credentials file", 1)?;
    // The parsers' messages may quote the token.
    let damaged = |line: usize| bad_input!("{}, line {line}: neither INI nor JSON. Mend the file", path.display());
    let keys = ["token", "account"];
    let given = |value: Option<&str>| value.filter(|value| !value.is_empty()).map(String::from);
    if source.trim_start().starts_with('{') {
        let object: serde_json::Value = serde_json::from_str(&source).map_err(|error| damaged(error.line()))?;
        return Ok(keys.map(|key| given(object[key].as_str())));
    }
    let file = Ini::load_from_str_noescape(&source).map_err(|error| damaged(error.line))?;
    let profile = variable("SPOTINST_CREDENTIALS_PROFILE").unwrap_or("default".into());
    if file.section(Some(&profile)).is_none() {
        return Err(bad_input!(
            "{} has no profile [{profile}]. Add it, or set SPOTINST_CREDENTIALS_PROFILE",
            path.display()
        ));
    }
    let value = |profile: &str, key: &str| {
        given(file.section(Some(profile))?.iter().find(|(name, _)| name.eq_ignore_ascii_case(key)).map(|entry| entry.1))
    };
    Ok(keys.map(|key| value(&profile, key).or_else(|| value("default", key))))
}

fn connect(endpoint: Url, token: String, account: Option<String>, place: &Place) -> Result<(Provider, Settings)> {
    let mut authorization = HeaderValue::try_from(format!("Bearer {token}"))
        .map_err(|_| bad_input!("the token for {endpoint} holds a line break or another stray character"))?;
    authorization.set_sensitive(true);
    // With no account to name, the endpoint is what binds plans and journals to one place.
    let owner = account.clone().unwrap_or_else(|| endpoint.to_string());
    let (region, project) = (place.region.as_deref(), place.project.as_deref());
    let settings = super::settings([("account", Some(&owner)), ("region", region), ("project", project)]);
    Ok((Provider::Bearer(Bearer { endpoint, token, authorization, account }), settings))
}

impl Bearer {
    pub fn url(&self, request: &Request) -> Result<Url> {
        let mut url = super::below(&self.endpoint, &request.path)?;
        if let Some(account) = &self.account {
            url.query_pairs_mut().append_pair("accountId", account);
        }
        Ok(url)
    }

    pub fn sign(&self, headers: &mut HeaderMap) -> Option<String> {
        headers.insert(header::AUTHORIZATION, self.authorization.clone());
        headers.insert(header::ACCEPT, HeaderValue::from_static("application/json"));
        Some(self.token.clone())
    }
}
