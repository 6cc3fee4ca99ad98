//! One cloud's options, by their keys in clouds.yaml.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use anyhow::Result;
use serde::de::{Deserialize, Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::Value;
use url::Url;

use crate::exit::bad_input;
use crate::provider::urls;
use crate::text::clean;

/// What proves who is calling. `key` names the file of a client's key.
pub const SECRETS: &[&str] = &["application_credential_secret", "cert", "key", "password", "token"];
/// The other keys that khost reads, whole or by their ends.
const WHOLE_KEYS: &[&str] = &["auth_type", "auth_url", "cacert", "default_domain", "insecure", "profile", "verify"];
const KEY_ENDS: &[&str] = &["_endpoint", "_endpoint_override", "_id", "name"];
/// Older keys, or the ends of them.
const RENAMED: &[(&str, &str)] = &[
    ("auth_plugin", "auth_type"),
    ("auth_token", "token"),
    ("endpoint_type", "interface"),
    ("tenant_id", "project_id"),
    ("tenant_name", "project_name"),
    ("user_name", "username"),
];

/// An entry of a file, or the variables, with `auth` folded in.
#[derive(Clone, Default)]
pub struct Entry {
    pub values: BTreeMap<String, String>,
    pub regions: Vec<Region>,
}

#[derive(Clone, serde::Deserialize)]
#[serde(untagged)]
pub enum Region {
    Name(String),
    WithValues {
        name: String,
        #[serde(default)]
        values: Entry,
    },
}

impl Region {
    pub fn name(&self) -> &str {
        let (Self::Name(name) | Self::WithValues { name, .. }) = self;
        name.trim()
    }
}

fn plain(key: &str) -> String {
    key.trim().to_lowercase().replace('-', "_")
}

fn renamed(key: &str) -> Option<String> {
    RENAMED.iter().find_map(|(old, new)| Some(format!("{}{new}", key.strip_suffix(old)?)))
}

fn is_text(key: &str) -> bool {
    SECRETS.contains(&key) || WHOLE_KEYS.contains(&key) || KEY_ENDS.iter().any(|end| key.ends_with(end))
}

impl Entry {
    pub fn of_variables() -> Self {
        let mut entry = Self::default();
        for (name, value) in std::env::vars_os() {
            if let (Some(key), Some(value)) = (name.to_str().and_then(|name| name.strip_prefix("OS_")), value.to_str())
            {
                entry.set(plain(key), value);
            }
        }
        entry
    }

    /// An empty value is none, and an older key gives way to today's.
    fn set(&mut self, key: String, value: &str) {
        let value = if key == "password" { value.trim_end_matches(['\r', '\n']) } else { value.trim() };
        let newer = renamed(&key);
        if !value.is_empty() && newer.as_ref().is_none_or(|newer| self.get(newer).is_none()) {
            self.values.insert(newer.unwrap_or(key), value.into());
        }
    }

    /// Takes from `variables` what it does not say itself. An id would win over its own name for the thing.
    pub fn filled_from(self, mut variables: Self) -> Self {
        let is_named = |stem: &str| ["_name", "name"].iter().any(|end| self.get(&format!("{stem}{end}")).is_some());
        variables.values.retain(|key, _| !key.strip_suffix("_id").is_some_and(is_named));
        variables.under(self)
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.values.get(key).map(String::as_str)
    }

    /// Key by key.
    pub fn under(mut self, upper: Self) -> Self {
        self.values.extend(upper.values);
        Self { regions: if upper.regions.is_empty() { self.regions } else { upper.regions }, ..self }
    }
}

/// By hand, so that a password such as `0123` or `1e5` is read as it is written, and other tools' keys hold anything.
impl<'de> Deserialize<'de> for Entry {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for Entry {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a cloud's options")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        let mut auth = Self::default();
        while let Some(key) = map.next_key::<String>()?.as_deref().map(plain) {
            match renamed(&key).as_deref().unwrap_or(&key) {
                "auth" => auth = map.next_value::<Option<_>>()?.unwrap_or_default(),
                "regions" => self.regions = map.next_value::<Option<_>>()?.unwrap_or_default(),
                name if name == "region_name" || name.ends_with("interface") => {
                    self.set(key, &joined(&map.next_value()?))
                }
                name if is_text(name) => self.set(key, &map.next_value::<Option<String>>()?.unwrap_or_default()),
                _ => map.next_value::<IgnoredAny>().map(drop)?,
            }
        }
        Ok(self.under(auth))
    }
}

/// One value, or a list with commas.
fn joined(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(values) => Vec::from_iter(values.iter().map(joined)).join(","),
        other => other.to_string(),
    }
}

/// All that the files, variables and flags say of the run's cloud.
pub struct Options {
    pub entry: Entry,
    /// What to call them in an error.
    pub source: String,
    /// The folder of a clouds.yaml that was only found in the working folder. No secret comes from outside it.
    pub confined_to: Option<PathBuf>,
    /// An empty one is any.
    pub region: Option<String>,
    /// Those that `regions` lists.
    pub regions: Vec<String>,
    /// Each id or name that the user gave the project, with where.
    pub projects: Vec<(String, String)>,
}

impl Options {
    pub fn get(&self, key: &str) -> Option<&str> {
        self.entry.get(key)
    }

    pub fn need(&self, key: &str) -> Result<&str> {
        self.get(key).ok_or_else(|| {
            let cure = match self.confined_to {
                Some(_) if SECRETS.contains(&key) => ONLY_FOUND.into(),
                _ if self.get("profile").is_some() && key == "auth_url" => {
                    "khost has no list of vendors' profiles. Add it, or a clouds-public.yaml".into()
                }
                _ => format!("Add it, or set OS_{}", key.to_uppercase()),
            };
            bad_input!("{} has no {key}. {cure}", self.source)
        })
    }

    /// Whether the user has turned off the checks of TLS.
    pub fn is_insecure(&self) -> Result<bool> {
        let switch = |key| match self.get(key).map(str::to_lowercase).as_deref() {
            None => Ok(None),
            Some("true" | "yes" | "on" | "1") => Ok(Some(true)),
            Some("false" | "no" | "off" | "0") => Ok(Some(false)),
            Some(_) => Err(bad_input!("in {}, {key} must be true or false. A CA's file goes in cacert", self.source)),
        };
        Ok(switch("insecure")? == Some(true) || switch("verify")? == Some(false))
    }

    /// A password or a token goes there. Many private clouds have no TLS, which is as safe as TLS that is not checked.
    pub fn url(&self, text: &str, setting: &str) -> Result<Url> {
        let url = urls::endpoint(text, setting)?;
        if urls::is_in_the_clear(&url) && !self.is_insecure()? {
            return Err(bad_input!(
                "{setting} is plain HTTP ({url}), so credentials would travel in the clear. Use https, or accept that \
                 with `insecure: true` or OS_INSECURE=true"
            ));
        }
        Ok(url)
    }

    /// The types of the services whose endpoints are given.
    pub fn overridden(&self) -> impl Iterator<Item = String> {
        let stems = self.entry.values.keys().map(|key| key.trim_end_matches("_override"));
        stems.filter_map(|stem| Some(stem.strip_suffix("_endpoint")?.replace('_', "-")))
    }

    /// An id wins over a name, and an application credential over both. Whoever gave the other meant another project.
    pub fn confirm(&self, id: &str, name: &str) -> Result<()> {
        let is_other = |given: &str| [id, name].iter().all(|known| known.to_lowercase() != given.to_lowercase());
        match self.projects.iter().find(|(given, _)| is_other(given)) {
            Some((given, place)) => {
                let cause = format!("the login is for the project {name} ({id}), and {place} says {given}");
                Err(bad_input!("{}. Correct or remove the one that is wrong", clean(&cause)))
            }
            None => Ok(()),
        }
    }
}

pub const ONLY_FOUND: &str = "A clouds.yaml that was only found in the working folder chooses where secrets go, so it \
                              gets none from elsewhere. If you have read it and trust it, name it in \
                              OS_CLIENT_CONFIG_FILE";
