//! Google Cloud: Application Default Credentials, and gcloud's endpoint overrides.

use std::time::Duration;

use anyhow::{Context, Result};
use google_cloud_auth::credentials::{Builder, CacheableResource, Credentials};
use http::HeaderMap;
use khost_guard::Request;
use url::Url;

use super::{Place, Provider};
use crate::exit::bad_input;
use crate::gateway::Response;
use crate::item::Settings;
use crate::text::{clean, variable};

const SCOPE: &str = "https://www.googleapis.com/auth/cloud-platform";
/// Away from Google, the library keeps trying the metadata server for a minute.
const FIRST_TOKEN_TIME: Duration = Duration::from_secs(10);
const SIGN_IN: &str =
    "Point GOOGLE_APPLICATION_CREDENTIALS at a valid key file, or run `gcloud auth application-default login`";

/// The library renews the token before it expires.
pub struct Google(Credentials);

pub async fn connect(place: &Place) -> Result<(Provider, Settings)> {
    let project = place.project.clone().or_else(|| variable("CLOUDSDK_CORE_PROJECT"));
    let project = project.or_else(|| variable("GOOGLE_CLOUD_PROJECT"));
    let project = project.ok_or_else(|| bad_input!("no Google Cloud project is set. Give --project"))?;
    if !project.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || "-.:".contains(c)) || project.len() < 2
    {
        return Err(bad_input!("`{project}` is not a project id. `gcloud projects list` shows yours"));
    }
    let region = place.region.clone().or_else(|| variable("CLOUDSDK_COMPUTE_REGION"));

    let unusable = |error: anyhow::Error| {
        bad_input!("found no usable Google credentials: {}. {SIGN_IN}", clean(&format!("{error:#}")))
    };
    let google = Google(Builder::default().with_scopes([SCOPE]).build().map_err(|error| unusable(error.into()))?);
    let first = tokio::time::timeout(FIRST_TOKEN_TIME, google.sign(&mut HeaderMap::new())).await;
    first.context("no token came in time").flatten().map_err(unusable)?;
    Ok((Provider::Google(google), super::settings([("project", Some(&project)), ("region", region.as_deref())])))
}

pub fn url(request: &Request) -> Result<Url> {
    let service = &request.service;
    let setting = format!("CLOUDSDK_API_ENDPOINT_OVERRIDES_{}", service.to_uppercase());
    let Some(endpoint) = variable(&setting) else {
        return super::below(&Url::parse(&format!("https://{service}.googleapis.com"))?, &request.path);
    };
    // For the older APIs, gcloud's override includes the base path.
    let (endpoint, base) = (super::endpoint(&endpoint, &setting)?, format!("/{service}/v1"));
    let has_base = endpoint.path().trim_end_matches('/').ends_with("/v1");
    super::below(&endpoint, request.path.strip_prefix(&base).filter(|_| has_base).unwrap_or(&request.path))
}

/// A 403 may also be a denial or a disabled API, which are the plugin's to read.
pub fn is_throttle(response: &Response) -> bool {
    let body: serde_json::Value = serde_json::from_slice(&response.body).unwrap_or_default();
    let mut causes = ["errors", "details"].into_iter().filter_map(|list| body["error"][list].as_array()).flatten();
    causes.any(|cause| {
        matches!(cause["reason"].as_str(), Some("rateLimitExceeded" | "userRateLimitExceeded" | "RATE_LIMIT_EXCEEDED"))
    })
}

impl Google {
    pub async fn sign(&self, headers: &mut HeaderMap) -> Result<Option<String>> {
        if let CacheableResource::New { data, .. } = self.0.headers(http::Extensions::new()).await? {
            headers.extend(data);
        }
        let token = headers.get(http::header::AUTHORIZATION).context("no token")?.to_str()?;
        Ok(token.rsplit(' ').next().map(String::from))
    }
}
