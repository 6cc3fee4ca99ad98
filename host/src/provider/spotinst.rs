//! Spot, with credentials found as its own SDK finds them.

use std::path::PathBuf;
use std::sync::OnceLock;

use anyhow::Result;
use async_trait::async_trait;
use ini::Ini;
use khost_guard::Request;

use super::rest::{self, Preset, Rest};
use super::token::Source;
use super::{Account, Call, Credential, Issued, Provider, Received, Route, Setup, Vendor, Verdict};
use crate::exit::bad_input;
use crate::text::{self, variable};

pub const VENDOR: Vendor = Vendor { name: "spotinst", open: |setup| Box::pin(open(setup)), ..rest::VENDOR };

const ACCOUNTS: &str = "/setup/account";

struct Spot {
    rest: Rest,
    /// Sent with every request. With none, Spot answers for the organisation's oldest account.
    account: OnceLock<String>,
    is_account_given: bool,
}

async fn open(setup: &Setup<'_>) -> Result<Box<dyn Provider>> {
    let config = setup.config;
    let has_other_source = config.token_file.is_some() || config.token_command.is_some() || config.oauth.is_some();
    let (source, account) = match has_other_source.then(|| Source::configured(setup)).transpose()?.flatten() {
        Some(source) => (source, variable("SPOTINST_ACCOUNT")),
        None => credentials(config.token_env.as_deref().unwrap_or("SPOTINST_TOKEN"))?,
    };
    let preset = Preset { endpoint: "https://api.spotinst.io", variable: "SPOTINST_ENDPOINT_URL" };
    let mut rest = Rest::new(setup, Some(preset), source)?;
    // It is also the answer to a token that may not use one product.
    rest.plain_401 = false;
    rest.keeps_its_token = false;
    let is_account_given = account.is_some();
    Ok(Box::new(Spot { rest, account: account.map(OnceLock::from).unwrap_or_default(), is_account_given }))
}

#[async_trait]
impl Provider for Spot {
    async fn fetch(&self) -> Result<Issued<Credential>> {
        self.rest.fetch().await
    }

    fn route(&self, call: &Call) -> Result<Route> {
        let mut route = self.rest.route(call)?;
        if let Some(account) = self.account.get().filter(|_| call.request.path != ACCOUNTS) {
            route.url.query_pairs_mut().append_pair("accountId", account);
        }
        Ok(route)
    }

    fn account_request(&self) -> Option<Request> {
        if self.is_account_given { self.rest.account_request() } else { Some(super::get("spotinst", ACCOUNTS)) }
    }

    fn account(&self, answer: Option<&Received>) -> Result<Account> {
        let id = match self.account.get().filter(|_| self.is_account_given) {
            Some(given) => given.clone(),
            None => only_account(answer)?,
        };
        self.account.get_or_init(|| id.clone());
        let mut account = self.rest.account(answer.filter(|_| self.is_account_given))?;
        if account.names.is_empty() {
            account.settings.insert("account".into(), id.clone());
            account.names.push(id);
        }
        Ok(account)
    }

    fn classify(&self, call: &Call, received: &Received) -> Option<Verdict> {
        self.rest.classify(call, received)
    }
}

fn only_account(answer: Option<&Received>) -> Result<String> {
    let body = answer.map(|received| received.response.json()).unwrap_or_default();
    let items = body["response"]["items"].as_array().into_iter().flatten();
    let seen = match &Vec::from_iter(items.filter_map(|item| item["accountId"].as_str().map(text::clean)))[..] {
        [only] => return Ok(only.clone()),
        [] => format!("Spot lists none for this token ({})", answer.map_or(0, |received| received.response.status)),
        several => format!("the token reaches {}", several.join(", ")),
    };
    Err(bad_input!("no Spot account is named, and {seen}. Set SPOTINST_ACCOUNT, or `account` in the credentials file"))
}

/// The token, and the account if one is named.
fn credentials(token_env: &str) -> Result<(Source, Option<String>)> {
    // As in the vendor's SDK, the variables and the file are never mixed.
    let from_variables = [token_env, "SPOTINST_ACCOUNT"].map(variable);
    let [token, account] = if from_variables == [None, None] { from_file()? } else { from_variables };
    let token = token.ok_or_else(|| {
        bad_input!("found no Spotinst token. Set SPOTINST_TOKEN, or put `token` in ~/.spotinst/credentials")
    })?;
    Ok((Source::Fixed(token), account))
}

/// The token and the account. The file is INI with profiles, or one JSON object.
fn from_file() -> Result<[Option<String>; 2]> {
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
