//! HTTP, with pacing, time-outs and retries.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::{Context, Result};
use khost_guard::{Approved, Field};

use super::pace::Pacer;
use super::provider::{Provider, Signed, Verdict};
use super::{Answer, Response, SendError, lock};
use crate::exit::bad_input;
use crate::stop::Stop;
use crate::text::{MIB, clean};

const CONNECT_TIME: Duration = Duration::from_secs(4);
/// A request is given up once its failures add up to this. A 5xx costs 1.
const PATIENCE: u32 = 12;
/// Longer than two of Google's one-minute windows.
const THROTTLE_PATIENCE: Duration = Duration::from_secs(150);
const FIRST_BACKOFF: Duration = Duration::from_millis(50);
const LONGEST_BACKOFF: Duration = Duration::from_secs(4);
/// Many times the largest page that AWS or Google sends.
const MOST_RESPONSE_BYTES: usize = 64 * MIB;
/// The response headers that a plugin sees. Others may carry cookies or tokens.
const SHOWN_HEADERS: [&str; 5] = ["content-type", "etag", "link", "x-amzn-errortype", "x-amzn-query-error"];
/// Shorter "secrets" are placeholders, and would match ordinary names.
const SHORTEST_SECRET: usize = 8;

/// When a request may be sent again.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Repeat {
    Freely,
    /// Only when it surely had no effect.
    IfThrottled,
}

/// Shared by every provider, region and cluster of a run, as the quotas are.
pub struct Transport {
    client: reqwest::Client,
    pacers: Mutex<HashMap<String, Arc<Pacer>>>,
    /// Endpoints that have answered. One that never has is more likely mistyped than unwell.
    reached: Mutex<HashSet<String>>,
    stop: Stop,
}

enum Failure {
    Unsent(anyhow::Error),
    TimedOut,
    Cut(anyhow::Error),
    TooLarge,
}

impl Transport {
    /// Blocks while the system's certificates are read.
    pub fn new(request_time: Duration, stop: Stop) -> Result<Self> {
        // Fails only if a provider is installed already.
        #[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds in seconds with no CMake")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let mut client = reqwest::Client::builder()
            .user_agent(concat!("khost/", env!("CARGO_PKG_VERSION")))
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(CONNECT_TIME)
            .timeout(request_time);
        if let Some(bundle) = super::provider::extra_certificates()? {
            let unreadable = |error| bad_input!("AWS_CA_BUNDLE does not name a file of PEM certificates: {error}");
            client = client.tls_certs_merge(reqwest::Certificate::from_pem_bundle(&bundle).map_err(unreadable)?);
        }
        let client = client.build().context("cannot set up HTTPS. Install the system's CA certificates")?;
        Ok(Self { client, pacers: Mutex::default(), reached: Mutex::default(), stop })
    }

    pub async fn send(&self, provider: &Provider, approved: &Approved, repeat: Repeat) -> Answer {
        let give_up = |cause: String| SendError::Unanswered(clean(&format!("{}: {cause}", approved.operation)));
        let url = provider.url(&approved.request).map_err(|error| SendError::Refused(format!("{error:#}")))?;
        let origin = url.origin().ascii_serialization();
        let (quota_name, quota) = provider.quota(approved);
        let quota_name = format!("{origin} {} {quota_name}", approved.request.service);
        let pacer = lock(&self.pacers).entry(quota_name).or_insert_with(|| Arc::new(Pacer::new(quota))).clone();

        let (mut spent, mut backoff) = (0, FIRST_BACKOFF);
        loop {
            let turn = self.stop.or(pacer.turn()).await.map_err(|reason| give_up(reason.to_string()))?;
            if let Some(reason) = self.stop.reason() {
                return Err(give_up(reason.into()));
            }
            let signed = provider.sign(&approved.request, &url).await.map_err(|error| give_up(format!("{error:#}")))?;
            let attempt = self.attempt(signed).await;
            let reached = {
                let mut reached = lock(&self.reached);
                if attempt.is_ok() {
                    reached.insert(origin.clone());
                }
                reached.contains(&origin)
            };
            let may_have_acted = !matches!(attempt, Err(Failure::Unsent(_)));
            let (cost, cause) = match attempt {
                Ok(response) => match provider.judge(&response) {
                    Verdict::Answer => {
                        turn.admitted();
                        return Ok(response);
                    }
                    Verdict::Throttled => {
                        if turn.throttled() < THROTTLE_PATIENCE {
                            continue;
                        }
                        return Err(give_up("throttled for minutes on end. Check the API's quota".into()));
                    }
                    Verdict::Fault => {
                        let said = String::from_utf8_lossy(&response.body[..response.body.len().min(300)]).into_owned();
                        (1, format!("{origin} answered {}: {said}", response.status))
                    }
                },
                Err(Failure::Unsent(error)) => {
                    let cause =
                        format!("cannot reach {origin} ({}). Check the endpoint and the network", error.root_cause());
                    (if reached { 1 } else { PATIENCE / 3 }, cause)
                }
                Err(Failure::TimedOut) => {
                    let cause = format!("{origin} did not answer in time. Check the endpoint and the network");
                    (PATIENCE / if reached { 4 } else { 2 }, cause)
                }
                Err(Failure::Cut(error)) => {
                    (if reached { 1 } else { 2 }, format!("{origin} cut the connection ({})", error.root_cause()))
                }
                Err(Failure::TooLarge) => (PATIENCE, format!("the answer is over {} MiB", MOST_RESPONSE_BYTES / MIB)),
            };
            drop(turn);
            spent += cost;
            if spent >= PATIENCE || (may_have_acted && repeat == Repeat::IfThrottled) {
                return Err(give_up(cause));
            }
            tokio::time::sleep(backoff.mul_f64(0.5 + fastrand::f64() / 2.0)).await;
            backoff = (backoff * 2).min(LONGEST_BACKOFF);
        }
    }

    async fn attempt(&self, Signed { request, secret }: Signed) -> Result<Response, Failure> {
        let failure = |error: reqwest::Error| match (error.is_connect(), error.is_timeout()) {
            (true, _) => Failure::Unsent(error.without_url().into()),
            (_, true) => Failure::TimedOut,
            _ => Failure::Cut(error.without_url().into()),
        };
        let mut response = self.client.execute(request.try_into().map_err(failure)?).await.map_err(failure)?;
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(failure)? {
            body.extend_from_slice(&chunk);
            if body.len() > MOST_RESPONSE_BYTES {
                return Err(Failure::TooLarge);
            }
        }
        // Error pages echo requests: AWS's for a bad signature holds the session token.
        let secret = secret.filter(|secret| secret.len() >= SHORTEST_SECRET);
        let redact = |text: &str| Some(text.replace(secret.as_ref().filter(|&it| text.contains(it))?, "[redacted]"));
        let body = redact(&String::from_utf8_lossy(&body)).map_or(body, String::into_bytes);
        let shown = |name: &str| {
            let value = response.headers().get(name)?.to_str().ok()?;
            Some(Field { name: name.into(), value: redact(value).unwrap_or_else(|| value.into()) })
        };
        let headers = SHOWN_HEADERS.into_iter().filter_map(shown).collect();
        Ok(Response { status: response.status().as_u16(), headers, body: body.into() })
    }
}
