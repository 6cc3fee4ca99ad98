//! One exchange over HTTP, and what the connections of a run share.

mod retry;

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use anyhow::{Context, Result};
use jiff::Timestamp;
use khost_guard::{Field, Profile};
use url::{Position, Url};

pub use self::retry::{ACCOUNT_READ, GivenUp, Repeat};
use super::pace::Pacer;
use super::renewal::Renewing;
use super::{lock, wait};
use crate::provider::{self, Call, Credential, Provider, Quota, Received, Response, Route, https};
use crate::scope::{Choice, Place};
use crate::stop::Stop;
use crate::text::{MIB, clean};

/// Many times the largest page that a cloud sends.
const MOST_RESPONSE_BYTES: usize = 64 * MIB;
/// A server may echo an earlier token that is still good. Each one that is looked for costs a pass over every answer.
const MOST_TOKENS: usize = 16;

/// One provider's credential, which serves every region, so that its source is asked once.
#[derive(Default)]
pub struct Keys {
    pub credential: Renewing<Arc<Credential>>,
    /// The latest that were issued.
    tokens: Mutex<VecDeque<String>>,
    /// For telling the user why a renewal failed.
    pub explained: OnceLock<()>,
}

impl Keys {
    pub fn note(&self, credential: &Credential) {
        let mut tokens = lock(&self.tokens);
        if let Some(token) = credential.token.as_ref().filter(|token| !tokens.contains(token)) {
            tokens.push_front(token.clone());
            tokens.truncate(MOST_TOKENS);
        }
    }

    /// Error pages echo requests.
    pub fn redact(&self, text: Vec<u8>) -> Vec<u8> {
        let tokens = lock(&self.tokens).clone();
        tokens.iter().fold(text, |text, token| khost_guard::redact(&text, token).unwrap_or(text))
    }
}

/// Shared by every provider, region and cluster of a run, as the quotas are.
pub struct Transport {
    client: reqwest::Client,
    pub(super) stop: Stop,
    request_time: Duration,
    pacers: Mutex<HashMap<(Place, String), Arc<Pacer>>>,
    keys: Mutex<HashMap<(String, Choice), Arc<Keys>>>,
    /// Endpoints that have answered.
    reached: Mutex<HashSet<String>>,
}

/// Sends to one provider, with whichever credential it is handed.
pub struct Sender {
    pub transport: Arc<Transport>,
    pub provider: Box<dyn Provider>,
    pub keys: Arc<Keys>,
    pub place: Place,
    /// The first read that succeeded.
    pub proof: OnceLock<Call>,
}

/// Why one attempt got no answer.
#[derive(Debug, thiserror::Error)]
#[error("no answer")]
enum Failure {
    Unsigned(String),
    Http(#[from] reqwest::Error),
    TooLarge,
}

impl Transport {
    /// Blocks while the system's certificates are read.
    pub fn new(request_time: Duration, stop: Stop) -> Result<Self> {
        let client = https::builder()?.build().context(https::NO_ROOTS)?;
        let (pacers, keys, reached) = Default::default();
        Ok(Self { client, stop, request_time, pacers, keys, reached })
    }

    /// For one account among several: it shares the sockets, and no pacer, credential or stop.
    pub fn apart(&self, stop: Stop) -> Self {
        let (pacers, keys, reached) = Default::default();
        Self { client: self.client.clone(), stop, request_time: self.request_time, pacers, keys, reached }
    }

    fn pacer(&self, place: Place, queue: String, quota: Quota) -> Arc<Pacer> {
        lock(&self.pacers).entry((place, queue)).or_insert_with(|| Arc::new(Pacer::new(quota))).clone()
    }
}

impl Sender {
    pub fn new(transport: Arc<Transport>, provider: Box<dyn Provider>, name: &str, choice: &Choice) -> Self {
        let whose = (name.into(), Choice { region: None, ..choice.clone() });
        let keys = lock(&transport.keys).entry(whose).or_default().clone();
        let place = Place { provider: name.into(), ..Place::default() };
        Self { transport, provider, keys, place, proof: OnceLock::new() }
    }

    async fn attempt(&self, call: &Call, route: &Route, credential: &Credential) -> Result<Received, Failure> {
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
        let profile = Profile::of(&self.place.provider);
        let shown = |name: &str| {
            let mut value = response.headers().get(name)?.to_str().ok()?.to_owned();
            // A link to another server may be a signed one.
            if profile.link_headers.contains(&name) {
                let link = route.url.join(&value).ok()?;
                value = self.path_of(&call.request.service, link.as_str()).map(|_| link.into())?;
            }
            Some(Field { name: name.into(), value: String::from_utf8(self.keys.redact(value.into())).ok()? })
        };
        let names = profile.seen_headers().chain(profile.link_headers.iter().copied());
        let (headers, body) = (names.filter_map(shown).collect(), self.keys.redact(body));
        let (status, now) = (response.status().as_u16(), Timestamp::now());
        let date = response.headers().get("date").and_then(|date| wait::http_date(date.to_str().ok()?));
        Ok(Received {
            response: Response { status, headers, body: body.into() },
            skew: date.map(|date| date.duration_since(now).unsigned_abs()),
            wait: route.refill.and_then(|refill| wait::asked(response.headers(), status, date.unwrap_or(now), refill)),
        })
    }

    /// The path and the query of `link`, if it is below the endpoint of `service`.
    pub fn path_of(&self, service: &str, link: &str) -> Option<String> {
        let endpoint = self.provider.route(&Call::read("", provider::get(service, "/"))).ok()?.url;
        let link = Url::parse(link).ok().filter(|link| link.origin() == endpoint.origin())?;
        let below = link[Position::BeforePath..Position::AfterQuery].strip_prefix(endpoint.path())?;
        Some(format!("/{below}"))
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
