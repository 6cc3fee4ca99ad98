//! Credentials, endpoints and signing: all that the host knows of each provider.

mod aws;
mod aws_regions;
mod bearer;
mod google;

use anyhow::Result;
pub use aws::extra_certificates;
use khost_guard::{Approved, Request};
use url::Url;

use super::pace::Quota;
use super::{Response, Transport};
use crate::config::ProviderConfig;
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
    Aws(Box<aws::Aws>),
    Google(google::Google),
    Bearer(bearer::Bearer),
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
}

impl Provider {
    /// Finds credentials, and returns the settings that tell plugins where they are.
    pub async fn connect(
        name: &str,
        place: &Place,
        config: &ProviderConfig,
        transport: &Transport,
    ) -> Result<(Self, Settings)> {
        if matches!(name, "aws" | "google") && (config.endpoint.is_some() || config.token_env.is_some()) {
            return Err(bad_input!(
                "providers.{name} takes no endpoint or token-env. Use the provider's own variables, \
                 such as AWS_ENDPOINT_URL or CLOUDSDK_API_ENDPOINT_OVERRIDES_COMPUTE"
            ));
        }
        match name {
            "aws" => aws::connect(place, config, transport).await,
            "google" => google::connect(place).await,
            "spotinst" => bearer::spotinst(place, config),
            _ => bearer::configured(name, place, config),
        }
    }

    pub(super) fn url(&self, request: &Request) -> Result<Url> {
        match self {
            Self::Aws(aws) => aws.url(request),
            Self::Google(_) => google::url(request),
            Self::Bearer(bearer) => bearer.url(request),
        }
    }

    pub(super) async fn sign(&self, request: &Request, url: &Url) -> Result<Signed> {
        let mut http = http::Request::builder().method(request.method.as_str()).uri(url.as_str());
        for header in &request.headers {
            http = http.header(&header.name, &header.value);
        }
        if request.body.is_empty() && !matches!(request.method.as_str(), "GET" | "DELETE") {
            // Google answers 411 to a POST without it.
            http = http.header(http::header::CONTENT_LENGTH, 0);
        }
        let mut http = http.body(request.body.clone())?;
        let secret = match self {
            Self::Aws(aws) => aws.sign(&request.service, &mut http).await?,
            Self::Google(google) => google.sign(http.headers_mut()).await?,
            Self::Bearer(bearer) => bearer.sign(http.headers_mut()),
        };
        Ok(Signed { request: http, secret })
    }

    /// Which of a service's quotas a request draws on.
    pub(super) fn quota<'a>(&self, approved: &'a Approved) -> (&'a str, Quota) {
        let direction = if approved.write { "write" } else { "read" };
        match self {
            // EC2 alone keeps a bucket for each action.
            Self::Aws(_) if approved.request.service == "ec2" => (&approved.operation, Quota::Bucket),
            // Google groups methods in ways that it does not publish, and a probe for each costs little.
            Self::Google(_) => (&approved.operation, Quota::Window),
            _ => (direction, Quota::Bucket),
        }
    }

    pub(super) fn judge(&self, response: &Response) -> Verdict {
        let throttled = match self {
            _ if response.status < 400 => false,
            _ if response.status == 429 => true,
            Self::Aws(_) => aws::is_throttle(response),
            Self::Google(_) => google::is_throttle(response),
            Self::Bearer(_) => false,
        };
        match response.status {
            _ if throttled => Verdict::Throttled,
            // "Not implemented" will not change.
            501 => Verdict::Answer,
            408 | 500.. => Verdict::Fault,
            _ => Verdict::Answer,
        }
    }
}

/// Checks an endpoint that the user gave in `setting`.
fn endpoint(text: &str, setting: &str) -> Result<Url> {
    let fit = |url: &Url| {
        let plain = url.query().is_none() && url.fragment().is_none() && url.username().is_empty();
        matches!(url.scheme(), "http" | "https") && plain && url.password().is_none()
    };
    Url::parse(text.trim()).ok().filter(fit).ok_or_else(|| {
        bad_input!("{setting} is not a usable endpoint. Give a URL such as https://host:443, with no query or password")
    })
}

/// The guard has made sure that `path` starts with one slash and holds no dot segment.
fn below(endpoint: &Url, path: &str) -> Result<Url> {
    Ok(Url::parse(&format!("{}{path}", endpoint.as_str().trim_end_matches('/')))?)
}

fn settings<const N: usize>(pairs: [(&str, Option<&str>); N]) -> Settings {
    pairs.into_iter().filter_map(|(name, value)| Some((name.into(), value?.into()))).collect()
}
