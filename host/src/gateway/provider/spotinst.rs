//! Spotinst's credentials, found as its own SDK finds them.

use std::path::PathBuf;

use anyhow::Result;
use ini::Ini;

use crate::exit::bad_input;
use crate::text::{self, variable};

/// The token, and the account if one is named.
pub fn credentials(token_env: &str) -> Result<(String, Option<String>)> {
    // As in the vendor's SDK, the variables and the file are never mixed.
    let from_variables = [token_env, "SPOTINST_ACCOUNT"].map(variable);
    let [token, account] = if from_variables == [None, None] { from_file()? } else { from_variables };
    let token = token.ok_or_else(|| {
        bad_input!("found no Spotinst token. Set SPOTINST_TOKEN, or put `token` in ~/.spotinst/credentials")
    })?;
    Ok((token, account))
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
