//! Credentials, endpoints and signing: all that the host knows of each provider.

mod aws;
mod aws_credentials;
mod aws_errors;
mod aws_regions;
mod google;
mod renewal;
mod rest;
mod spotinst;
mod token;
mod urls;

use anyhow::Result;
pub use aws_credentials::extra_certificates;
use khost_guard::{Approved, Protocol, Request, Service};
use tokio::time::Instant;
use url::Url;

use self::aws::Aws;
use self::google::Google;
use self::rest::Rest;
use super::message::{Received, Response};
use super::pace::Quota;
use super::wait::Refill;
use super::whole::{self, Syntax};
use crate::config::{ProviderConfig, ServiceConfig};
use crate::exit::bad_input;
use crate::item::Settings;

/// Where the user asked to work. Each provider has its own fallbacks.
#[derive(Clone, Debug, Default)]
pub struct Place {
    pub region: Option<String>,
    pub project: Option<String>,
    pub profile: Option<String>,
}

pub enum Provider {
    Aws(Box<Aws>),
    Google(Box<Google>),
    Rest(Box<Rest>),
}

/// A request with its credential.
pub(super) struct Signed {
    pub request: http::Request<Vec<u8>>,
    /// The token that it carries, which no answer may show a plugin.
    pub secret: Option<String>,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Verdict {
    /// For the plugin to read, whether good news or bad.
    Answer,
    Throttled,
    Fault,
    /// A success whose body is not whole, and how.
    Damaged(&'static str),
    /// The credentials or the clock are at fault, so every request would get it. Holds the cause and the cure.
    Rejected(String),
}

impl Provider {
    /// Finds credentials.
    pub(super) async fn new(
        name: &str,
        place: &Place,
        config: &ProviderConfig,
        client: &reqwest::Client,
    ) -> Result<Self> {
        vet_keys(name, config)?;
        Ok(match name {
            "aws" => Self::Aws(Box::new(Aws::new(place, config).await?)),
            "google" => Self::Google(Box::new(Google::new(place, config).await?)),
            _ => Self::Rest(Box::new(Rest::new(name, config, client).await?)),
        })
    }

    /// The read that names the account, if there is one.
    pub(super) fn account_request(&self) -> Result<Option<Request>> {
        match self {
            Self::Aws(_) => Ok(Some(Aws::account_request())),
            Self::Google(_) => Ok(None),
            Self::Rest(rest) => rest.account_request(),
        }
    }

    /// The settings that tell plugins where they are. `account` is the answer to [`Self::account_request`].
    pub(super) fn settings(&self, place: &Place, account: Option<&Received>) -> Result<Settings> {
        match self {
            Self::Aws(aws) => account.map_or_else(|| Ok(Settings::new()), |received| aws.settings(received)),
            Self::Google(google) => Ok(google.settings.clone()),
            Self::Rest(rest) => rest.settings(place, account.map(|received| &received.response)),
        }
    }

    /// Whose credentials these are: an ARN, or a service account's address.
    pub fn identity(&self) -> Option<&str> {
        match self {
            Self::Aws(aws) => aws.identity(),
            Self::Google(google) => google.identity.as_deref(),
            Self::Rest(_) => None,
        }
    }

    /// The region that a request to `service` goes to, where the request itself does not say.
    pub(super) fn region_of(&self, service: &str) -> &str {
        if let Self::Aws(aws) = self { aws.region_of(service) } else { "" }
    }

    pub(super) fn url(&self, request: &Request) -> Result<Url> {
        match self {
            Self::Aws(aws) => aws.url(request),
            Self::Google(google) => google.url(request),
            Self::Rest(rest) => rest.url(request),
        }
    }

    pub(super) async fn sign(&self, request: &Request, url: &Url) -> Result<Signed> {
        let mut http = http::Request::builder().method(request.method.as_str()).uri(url.as_str());
        for header in &request.headers {
            http = http.header(&header.name, &header.value);
        }
        if request.body.is_empty() && !matches!(request.method.as_str(), "GET" | "HEAD" | "DELETE") {
            // Google answers 411 to a POST without it.
            http = http.header(http::header::CONTENT_LENGTH, 0);
        }
        let mut http = http.body(request.body.clone())?;
        let secret = match self {
            Self::Aws(aws) => aws.sign(request, &mut http).await?,
            Self::Google(google) => google.sign(http.headers_mut()).await?,
            Self::Rest(rest) => rest.sign(http.headers_mut()).await?,
        };
        Ok(Signed { request: http, secret })
    }

    /// Has new credentials fetched in place of those that were refused for a request that began at `sent`.
    pub(super) fn renew(&self, sent: Instant) {
        match self {
            Self::Aws(aws) => aws.credentials.refused(sent),
            Self::Google(_) => {}
            Self::Rest(rest) => rest.token.refused(sent),
        }
    }

    /// Which of an endpoint's quotas a request draws on.
    pub(super) fn quota(&self, approved: &Approved) -> (String, Quota) {
        let service = approved.request.service.as_str();
        let (region, operation) = (self.region_of(service), &approved.operation);
        match self {
            // EC2 alone keeps a bucket for each action.
            Self::Aws(_) if service == "ec2" => (format!("{region} {service} {operation}"), Quota::Bucket),
            Self::Aws(_) => {
                (format!("{region} {service} {}", if approved.write { "write" } else { "read" }), Quota::Bucket)
            }
            // Google groups methods in ways that it does not publish, and a probe for each costs little.
            Self::Google(_) => (format!("{service} {operation}"), Quota::Window),
            // A pause that such a server asks for holds for every request.
            Self::Rest(_) => (String::new(), Quota::Bucket),
        }
    }

    /// How its quota comes back, if its headers say when. AWS's and Google's rates are found by trying.
    pub(super) fn refill(&self) -> Option<Refill> {
        if let Self::Rest(rest) = self { Some(rest.refill) } else { None }
    }

    pub(super) fn judge(&self, approved: &Approved, received: &Received) -> Verdict {
        let response = &received.response;
        if response.status < 300 {
            let needs_body = !approved.write && approved.request.method != "HEAD";
            let damage = whole::damage(response, self.syntax(&approved.request.service), needs_body);
            return damage.map_or(Verdict::Answer, Verdict::Damaged);
        }
        let (throttled, rejection) = match self {
            _ if response.status < 400 => (false, None),
            Self::Aws(_) => (
                aws_errors::is_throttle(response),
                aws_errors::wrong_clock(received).or_else(|| aws_errors::expired(received)),
            ),
            Self::Google(_) => (google::is_throttle(response), google::rejection(response)),
            // Some say 403 for a spent quota.
            Self::Rest(rest) => (response.status == 403 && received.wait.is_some(), rest.rejection(response)),
        };
        match (response.status, rejection) {
            (status, _) if throttled || status == 429 => Verdict::Throttled,
            (_, Some(cause)) => Verdict::Rejected(cause),
            // "Not implemented" will not change.
            (501, _) => Verdict::Answer,
            (408 | 500.., _) => Verdict::Fault,
            _ => Verdict::Answer,
        }
    }

    fn syntax(&self, service: &str) -> Syntax {
        match self {
            Self::Aws(aws) => aws.syntax(service),
            Self::Google(_) => Syntax::Json,
            Self::Rest(_) => Syntax::Declared,
        }
    }

    /// Takes out of an answer the secrets that no plugin may see.
    pub(super) fn withhold_secrets(&self, service: &str, response: &mut Response) {
        if let Self::Google(_) = self {
            google::withhold_secrets(service, response);
        }
    }
}

/// What the configuration adds to a provider, for the guard.
pub(super) fn declared(name: &str, config: &ProviderConfig) -> Result<Vec<Service>> {
    Ok(match name {
        "aws" => aws::declared(config)?,
        _ => config.services.keys().map(|name| Service::new(name, name, Protocol::RestJson)).collect(),
    })
}

/// A key that would do nothing is a mistake.
fn vet_keys(name: &str, config: &ProviderConfig) -> Result<()> {
    let only_services = ProviderConfig {
        services: config.services.clone(),
        regions: config.regions.clone(),
        ..ProviderConfig::default()
    };
    if matches!(name, "aws" | "google") && *config != only_services {
        return Err(bad_input!(
            "providers.{name} takes no endpoint, token, headers or account. Use the provider's own variables, \
             such as AWS_ENDPOINT_URL or CLOUDSDK_API_ENDPOINT_OVERRIDES_COMPUTE"
        ));
    }
    let is_for_aws =
        |it: &ServiceConfig| *it != ServiceConfig { endpoint: it.endpoint.clone(), ..ServiceConfig::default() };
    match config.services.iter().find(|(_, service)| name != "aws" && is_for_aws(service)) {
        Some((service, _)) => {
            Err(bad_input!("providers.{name}.services.{service} takes only `endpoint`. The other keys are for AWS"))
        }
        None => Ok(()),
    }
}
