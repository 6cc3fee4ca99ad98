//! What passes between a provider and the gateway.

use std::time::Duration;

use bytes::Bytes;
use http::HeaderMap;
use khost_guard::{Field, Request};
use url::Url;

/// A request that may be sent.
#[derive(Clone)]
pub struct Call {
    pub request: Request,
    pub operation: String,
    pub write: bool,
    /// For a read in another region than the run's.
    pub region: Option<String>,
    /// The URL that the plugin gave, if it gave one in place of a path.
    pub link: Option<String>,
}

impl Call {
    /// One of the host's own.
    pub fn read(operation: &str, request: Request) -> Self {
        Self { request, operation: operation.into(), write: false, region: None, link: None }
    }

    /// The service as the plugin wrote it, such as `ec2` or `ec2@us-west-2`.
    pub fn service(&self) -> String {
        [&self.request.service].into_iter().chain(&self.region).map(String::as_str).collect::<Vec<_>>().join("@")
    }
}

#[derive(Default, PartialEq)]
pub struct Credential {
    /// What requests carry, and no answer may show a plugin.
    pub token: Option<String>,
    /// The headers that carry it.
    pub headers: HeaderMap,
    /// The id and the secret, for a provider that signs requests.
    pub key: (String, String),
    /// Whether no other may replace it, even once it is refused, since nothing would show whose the next one is.
    pub is_final: bool,
    /// The answer that issued it, if that names the account.
    pub grant: Option<Received>,
}

pub struct Issued<T> {
    pub value: T,
    /// `None` for one that is not known to expire.
    pub lasts: Option<Duration>,
}

/// Where a call goes, and how it is counted there.
pub struct Route {
    pub url: Url,
    /// The region that answers. Empty if the same path gives the same answer in every region.
    pub region: String,
    /// Which of the endpoint's quotas it draws on.
    pub quota_name: String,
    pub quota: Quota,
    /// How the quota comes back, if the answer's headers say when. Otherwise the rate is found by trying.
    pub refill: Option<Refill>,
    pub syntax: Syntax,
}

impl Route {
    /// With one quota for the whole server, since a pause that it asks for holds for every request.
    pub fn to(url: Url) -> Self {
        let (region, quota_name, quota, syntax) = Default::default();
        Self { url, region, quota_name, quota, refill: Some(Refill::AllAtReset), syntax }
    }
}

/// How a provider counts requests.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Quota {
    /// Tokens trickle back, so a steady rate exists.
    #[default]
    Bucket,
    /// Nothing comes back until a window ends, and then everything does.
    Window,
}

/// How an API gives its quota back.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Refill {
    AllAtReset,
    /// Evenly, so that the reset only says when all of it will be back.
    Steadily,
    /// Evenly, one request in `each`. The header `remaining` says how many are left, and none says when.
    #[cfg_attr(not(feature = "azure"), allow(dead_code))]
    Counted {
        remaining: &'static str,
        each: Duration,
    },
}

/// What a service's answers are written in.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Syntax {
    Xml,
    Json,
    /// For a read that may end with no body, as that of an operation does. Never for a list.
    JsonOrEmpty,
    /// JSON, unless the answer says otherwise.
    #[default]
    Declared,
}

/// An answer as a plugin may see it.
#[derive(Clone, Debug, PartialEq)]
pub struct Response {
    pub status: u16,
    pub headers: Vec<Field>,
    pub body: Bytes,
}

impl Response {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|header| header.name == name).map(|header| header.value.as_str())
    }

    /// Null if the body is not JSON.
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }
}

/// An answer, with what its other headers tell the host.
#[derive(PartialEq)]
pub struct Received {
    pub response: Response,
    /// How far the server's clock is from ours, if it gave the time.
    pub skew: Option<Duration>,
    /// How long it asks us to send nothing.
    pub wait: Option<Duration>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Verdict {
    /// For the plugin to read, whether good news or bad.
    Answer,
    Throttled,
    Fault,
    /// A success whose body is not whole, and how.
    Damaged(&'static str),
    /// The credentials or the clock are at fault, so every request would get it. Holds the cause and the cure.
    Rejected(String),
    /// The same, or else the credentials only may not do this. A read that has passed before tells which.
    Denied(String),
}
