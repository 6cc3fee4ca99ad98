//! One exchange over HTTP, and what the connections of a run share.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::{Context, Result};
use jiff::Timestamp;
use khost_guard::{Field, Profile};

use super::connection::Connection;
use super::pace::Pacer;
use super::renewal::Renewing;
use super::{lock, wait};
use crate::provider::{Call, Credential, Received, Response, Route, https};
use crate::scope::{Choice, Place};
use crate::stop::Stop;
use crate::text::{MIB, clean};

/// Many times the largest page that a cloud sends.
pub const MOST_RESPONSE_BYTES: usize = 64 * MIB;
/// Shorter "secrets" are placeholders, and would match ordinary names.
const SHORTEST_SECRET: usize = 8;

type SharedCredential = Arc<Renewing<Arc<Credential>>>;

/// Shared by every provider, region and cluster of a run, as the quotas are.
pub struct Transport {
    client: reqwest::Client,
    pub(super) stop: Stop,
    request_time: Duration,
    pacers: Mutex<HashMap<(Place, String), Arc<Pacer>>>,
    credentials: Mutex<HashMap<(String, Choice), SharedCredential>>,
    /// Endpoints that have answered.
    reached: Mutex<HashSet<String>>,
}

/// Why one attempt got no answer.
pub enum Failure {
    Unsigned(String),
    Unsent(anyhow::Error),
    TimedOut,
    Cut(anyhow::Error),
    TooLarge,
}

impl From<reqwest::Error> for Failure {
    fn from(error: reqwest::Error) -> Self {
        match (error.is_connect(), error.is_timeout()) {
            (true, _) => Self::Unsent(error.without_url().into()),
            (_, true) => Self::TimedOut,
            _ => Self::Cut(error.without_url().into()),
        }
    }
}

impl Transport {
    /// Blocks while the system's certificates are read.
    pub fn new(request_time: Duration, stop: Stop) -> Result<Self> {
        let client = https::builder()?.build().context(https::NO_ROOTS)?;
        let (pacers, credentials, reached) = Default::default();
        Ok(Self { client, stop, request_time, pacers, credentials, reached })
    }

    /// One serves every region, so that its source is asked once.
    pub(super) fn credential(&self, provider: &str, choice: &Choice) -> SharedCredential {
        let key = (provider.into(), Choice { region: None, ..choice.clone() });
        lock(&self.credentials).entry(key).or_insert_with(|| Arc::new(Renewing::new())).clone()
    }

    pub(super) fn pacer(&self, place: &Place, route: &Route) -> Arc<Pacer> {
        let quota = format!("{} {}", route.url.origin().ascii_serialization(), route.quota_name);
        let new = || Arc::new(Pacer::new(route.quota));
        lock(&self.pacers).entry((place.in_region(&route.region), quota)).or_insert_with(new).clone()
    }

    /// Whether `origin` has ever answered, this time included.
    pub(super) fn has_reached(&self, origin: &str, answered: bool) -> bool {
        let mut reached = lock(&self.reached);
        if answered {
            reached.insert(origin.into());
        }
        reached.contains(origin)
    }
}

impl Connection {
    pub async fn attempt(&self, call: &Call, route: &Route, credential: &Credential) -> Result<Received, Failure> {
        let signed = self.signed(call, route, credential);
        let request = signed.map_err(|error| Failure::Unsigned(clean(&format!("cannot sign a request: {error:#}"))))?;
        let mut response = self.provider.client().unwrap_or(&self.transport.client).execute(request).await?;
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await? {
            body.extend_from_slice(&chunk);
            if body.len() > MOST_RESPONSE_BYTES {
                return Err(Failure::TooLarge);
            }
        }
        // Error pages echo requests.
        let secret = credential.token.as_ref().filter(|secret| secret.len() >= SHORTEST_SECRET);
        let redact = |text: &str| Some(text.replace(secret.filter(|&it| text.contains(it))?, "[redacted]"));
        let body = redact(&String::from_utf8_lossy(&body)).map_or(body, String::into_bytes);
        let shown = |name: &str| {
            let value = response.headers().get(name)?.to_str().ok()?;
            Some(Field { name: name.into(), value: redact(value).unwrap_or_else(|| value.into()) })
        };
        let headers = Profile::of(&self.place.provider).seen_headers().filter_map(shown).collect();
        let (status, now) = (response.status().as_u16(), Timestamp::now());
        let date = response.headers().get("date").and_then(|date| wait::http_date(date.to_str().ok()?));
        Ok(Received {
            response: Response { status, headers, body: body.into() },
            skew: date.map(|date| date.duration_since(now).unsigned_abs()),
            wait: route.refill.and_then(|refill| wait::asked(response.headers(), status, date.unwrap_or(now), refill)),
        })
    }

    fn signed(&self, call: &Call, route: &Route, credential: &Credential) -> Result<reqwest::Request> {
        let request = &call.request;
        let mut http = http::Request::builder().method(request.method.as_str()).uri(route.url.as_str());
        for header in &request.headers {
            http = http.header(&header.name, &header.value);
        }
        if request.body.is_empty() && !matches!(request.method.as_str(), "GET" | "HEAD" | "DELETE") {
            // Some answer 411 to a POST without it.
            http = http.header(http::header::CONTENT_LENGTH, 0);
        }
        let mut http = http.body(request.body.clone())?;
        self.provider.sign(call, credential, &mut http)?;
        let mut signed = reqwest::Request::try_from(http)?;
        *signed.timeout_mut() = Some(self.transport.request_time);
        Ok(signed)
    }
}
