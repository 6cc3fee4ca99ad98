//! Google Cloud: Application Default Credentials, and gcloud's endpoint overrides.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use google_cloud_auth::credentials::service_account::AccessSpecifier;
use google_cloud_auth::credentials::{
    Builder, CacheableResource, Credentials, external_account, external_account_authorized_user, impersonated, mds,
    service_account, user_account,
};
use http::HeaderMap;
use khost_guard::Request;
use serde_json::Value;
use url::Url;

use super::{Place, urls};
use crate::config::ProviderConfig;
use crate::exit::bad_input;
use crate::gateway::message::Response;
use crate::item::Settings;
use crate::text::{self, clean, variable};

const SCOPES: [&str; 1] = ["https://www.googleapis.com/auth/cloud-platform"];
/// Away from Google, the library keeps trying the metadata server for a minute.
const FIRST_TOKEN_TIME: Duration = Duration::from_secs(10);
const SIGN_IN: &str =
    "Point GOOGLE_APPLICATION_CREDENTIALS at a valid key file, or run `gcloud auth application-default login`";

pub struct Google {
    /// The library renews the token before it expires.
    credentials: Credentials,
    pub settings: Settings,
    /// The service account's address, if a key file gives it.
    pub identity: Option<String>,
    /// Those that khost.toml gives, by service.
    endpoints: BTreeMap<String, Url>,
}

impl Google {
    pub async fn new(place: &Place, config: &ProviderConfig) -> Result<Self> {
        let project = place.project.clone().or_else(|| variable("CLOUDSDK_CORE_PROJECT"));
        let project = project.or_else(|| variable("GOOGLE_CLOUD_PROJECT"));
        let project = project.ok_or_else(|| bad_input!("no Google Cloud project is set. Give --project"))?;
        if !project.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || "-.:".contains(c))
            || project.len() < 2
        {
            return Err(bad_input!("`{project}` is not a project id. `gcloud projects list` shows yours"));
        }
        let region = place.region.clone().or_else(|| variable("CLOUDSDK_COMPUTE_REGION"));
        if let Some(name) = config.services.keys().find(|name| !urls::is_host_part(name)) {
            return Err(bad_input!("providers.google.services: {name:?} must be what stands before .googleapis.com"));
        }
        let endpoints = urls::of_services("google", config)?;

        let unusable = |error: anyhow::Error| {
            bad_input!("found no usable Google credentials: {}. {SIGN_IN}", clean(&format!("{error:#}")))
        };
        let key_file = variable("GOOGLE_APPLICATION_CREDENTIALS").map(PathBuf::from);
        let credentials = match variable("CLOUDSDK_CONFIG").filter(|_| key_file.is_none()) {
            Some(folder) => from_gcloud_folder(Path::new(&folder)),
            None => Builder::default().with_scopes(SCOPES).build().map_err(Into::into),
        };
        let place = [("project", Some(project)), ("region", region)];
        let google = Self {
            credentials: credentials.map_err(unusable)?,
            settings: place.into_iter().filter_map(|(name, value)| Some((name.into(), value?))).collect(),
            identity: key_file.and_then(|path| read_key(&path).ok()?["client_email"].as_str().map(clean)),
            endpoints,
        };
        let first = tokio::time::timeout(FIRST_TOKEN_TIME, google.sign(&mut HeaderMap::new())).await;
        first.context("no token came in time").flatten().map_err(unusable)?;
        Ok(google)
    }

    pub fn url(&self, request: &Request) -> Result<Url> {
        let service = &request.service;
        let setting = format!("CLOUDSDK_API_ENDPOINT_OVERRIDES_{}", service.to_uppercase());
        let endpoint = match (self.endpoints.get(service), variable(&setting)) {
            (Some(endpoint), _) => endpoint.clone(),
            (None, Some(endpoint)) => urls::endpoint(&endpoint, &setting)?,
            (None, None) => Url::parse(&format!("https://{service}.googleapis.com"))?,
        };
        // For the older APIs, gcloud's override includes the base path.
        let has_base = endpoint.path().trim_end_matches('/').ends_with("/v1");
        let below_base = request.path.strip_prefix(&format!("/{service}/v1")).filter(|_| has_base);
        urls::below(&endpoint, below_base.unwrap_or(&request.path))
    }

    /// Returns the token that the request now carries.
    pub async fn sign(&self, headers: &mut HeaderMap) -> Result<Option<String>> {
        if let CacheableResource::New { data, .. } = self.credentials.headers(http::Extensions::new()).await? {
            headers.extend(data);
        }
        let token = headers.get(http::header::AUTHORIZATION).context("no token")?.to_str()?;
        Ok(token.rsplit(' ').next().map(String::from))
    }
}

fn read_key(path: &Path) -> Result<Value> {
    // The parser's message may quote the key.
    serde_json::from_str(&text::read(path, "credentials file", 1)?)
        .map_err(|_| anyhow!("{} is not JSON", path.display()))
}

/// The library knows only gcloud's usual folder, whose credentials may be someone else's than the ones meant.
fn from_gcloud_folder(folder: &Path) -> Result<Credentials> {
    let path = folder.join("application_default_credentials.json");
    if !path.exists() {
        return Ok(mds::Builder::default().with_scopes(SCOPES).build()?);
    }
    let key = read_key(&path)?;
    let kind = key["type"].as_str().unwrap_or_default().to_owned();
    Ok(match kind.as_str() {
        "authorized_user" => user_account::Builder::new(key).with_scopes(SCOPES).build()?,
        "service_account" => {
            service_account::Builder::new(key).with_access_specifier(AccessSpecifier::from_scopes(SCOPES)).build()?
        }
        "impersonated_service_account" => impersonated::Builder::new(key).with_scopes(SCOPES).build()?,
        "external_account" => external_account::Builder::new(key).with_scopes(SCOPES).build()?,
        "external_account_authorized_user" => external_account_authorized_user::Builder::new(key).build()?,
        _ => bail!("{} holds credentials of an unknown type", path.display()),
    })
}

/// A 403 may also be a denial or a disabled API, which are the plugin's to read.
pub fn is_throttle(response: &Response) -> bool {
    let body: Value = serde_json::from_slice(&response.body).unwrap_or_default();
    let mut causes = ["errors", "details"].into_iter().filter_map(|list| body["error"][list].as_array()).flatten();
    causes.any(|cause| {
        matches!(cause["reason"].as_str(), Some("rateLimitExceeded" | "userRateLimitExceeded" | "RATE_LIMIT_EXCEEDED"))
    })
}

/// The cause and the cure, if `response` refuses the token itself.
pub fn rejection(response: &Response) -> Option<String> {
    (response.status == 401).then(|| {
        format!("Google refused the credentials (401): they have expired or were revoked, or this machine's clock is wrong. {SIGN_IN}")
    })
}

/// GKE describes an older cluster together with the key and password of its administrator.
pub fn withhold_secrets(service: &str, response: &mut Response) {
    fn remove(value: &mut Value) {
        match value {
            Value::Array(entries) => entries.iter_mut().for_each(remove),
            Value::Object(fields) => {
                fields.retain(|name, _| !matches!(name.as_str(), "masterAuth" | "master_auth"));
                fields.values_mut().for_each(remove);
            }
            _ => {}
        }
    }
    if service == "container"
        && let Ok(mut body) = serde_json::from_slice(&response.body)
    {
        remove(&mut body);
        response.body = body.to_string().into();
    }
}
