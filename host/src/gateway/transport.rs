//! HTTP, with pacing, time-outs and retries.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::{Context, Result};
use jiff::Timestamp;
use khost_guard::{Approved, Field};
use tokio::time::Instant;

use super::lock;
use super::message::{Answer, Received, Response, SendError};
use super::pace::Pacer;
use super::provider::{Place, Provider, Signed, Verdict};
use super::wait::{self, Refill};
use crate::config::ProviderConfig;
use crate::exit::bad_input;
use crate::item::Settings;
use crate::stop::Stop;
use crate::text::{MIB, clean};

const CONNECT_TIME: Duration = Duration::from_secs(4);
/// A request is given up once its failures add up to this. A 5xx costs 1.
const PATIENCE: u32 = 12;
/// Longer than two of Google's one-minute windows.
const THROTTLE_PATIENCE: Duration = Duration::from_secs(150);
/// A longer pause than this is reported, and not waited out.
const LONGEST_WAIT: Duration = Duration::from_secs(600);
/// Credentials are fetched anew after each.
const MOST_REJECTIONS: u32 = 3;
const FIRST_BACKOFF: Duration = Duration::from_millis(50);
const LONGEST_BACKOFF: Duration = Duration::from_secs(4);
/// Many times the largest page that AWS or Google sends.
const MOST_RESPONSE_BYTES: usize = 64 * MIB;
/// The response headers that a plugin sees. Others may carry cookies or tokens.
const SHOWN_HEADERS: [&str; 6] =
    ["content-type", "etag", "link", "x-amz-bucket-region", "x-amzn-errortype", "x-amzn-query-error"];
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

/// Why one attempt got no answer.
enum Failure {
    Unsigned(anyhow::Error),
    Unsent(anyhow::Error),
    TimedOut,
    Cut(anyhow::Error),
    TooLarge,
}

/// Why one attempt did not do.
enum Setback {
    Failed {
        cost: u32,
        cause: String,
        may_have_acted: bool,
    },
    /// For its credentials, with the answer if it was sent.
    Rejected(String, Option<Box<Received>>),
}

/// Why there will be no further attempt.
enum GivenUp {
    Failed(SendError),
    Rejected(String, Option<Box<Received>>),
}

impl Setback {
    fn after_sending(cost: u32, cause: String) -> Self {
        Self::Failed { cost, cause, may_have_acted: true }
    }
}

impl Failure {
    fn setback(self, origin: &str, reached: bool) -> Setback {
        match self {
            Self::Unsigned(error) => {
                let cause =
                    format!("the credentials have expired, and cannot be renewed ({error:#}). Sign in, and run again");
                Setback::Rejected(clean(&cause), None)
            }
            Self::Unsent(error) => Setback::Failed {
                cost: if reached { 1 } else { PATIENCE / 3 },
                cause: format!("cannot reach {origin} ({}). Check the endpoint and the network", error.root_cause()),
                may_have_acted: false,
            },
            Self::TimedOut => Setback::after_sending(
                PATIENCE / if reached { 4 } else { 2 },
                format!("{origin} did not answer in time. Check the endpoint and the network"),
            ),
            Self::Cut(error) => Setback::after_sending(
                if reached { 1 } else { 2 },
                format!("{origin} cut the connection ({})", error.root_cause()),
            ),
            Self::TooLarge => {
                Setback::after_sending(PATIENCE, format!("the answer is over {} MiB", MOST_RESPONSE_BYTES / MIB))
            }
        }
    }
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

    /// Finds a provider's credentials, and the settings that tell plugins where they are.
    pub async fn connect(&self, name: &str, place: &Place, config: &ProviderConfig) -> Result<(Provider, Settings)> {
        let provider = Provider::new(name, place, config, &self.client).await?;
        let account = match provider.account_request()? {
            Some(request) => {
                provider.url(&request)?;
                let approved =
                    Approved { request, operation: "asking for the account".into(), write: false, items: Vec::new() };
                match self.persist(&provider, &approved, Repeat::Freely).await {
                    Ok(received) | Err(GivenUp::Rejected(_, Some(received))) => Some(*received),
                    Err(GivenUp::Rejected(cause, None)) => return Err(bad_input!("{cause}")),
                    Err(GivenUp::Failed(error)) => return Err(error.into()),
                }
            }
            None => None,
        };
        let settings = provider.settings(place, account.as_ref())?;
        Ok((provider, settings))
    }

    pub(super) async fn send(&self, provider: &Provider, approved: &Approved, repeat: Repeat) -> Answer {
        match self.persist(provider, approved, repeat).await {
            Ok(received) => {
                let mut response = received.response;
                provider.withhold_secrets(&approved.request.service, &mut response);
                Ok(response)
            }
            Err(GivenUp::Failed(error)) => Err(error),
            Err(GivenUp::Rejected(cause, _)) => {
                self.halt(&cause);
                Err(SendError::Unanswered(cause))
            }
        }
    }

    /// Ends the run for a cause that is no one kind's, and that every further request would meet.
    pub(super) fn halt(&self, cause: &str) {
        self.stop.fire(cause.into());
    }

    async fn persist(
        &self,
        provider: &Provider,
        approved: &Approved,
        repeat: Repeat,
    ) -> Result<Box<Received>, GivenUp> {
        let (service, operation) = (approved.request.service.as_str(), approved.operation.as_str());
        let give_up = |cause: String| GivenUp::Failed(SendError::Unanswered(clean(&format!("{operation}: {cause}"))));
        let url = provider
            .url(&approved.request)
            .map_err(|error| GivenUp::Failed(SendError::Refused(format!("{error:#}"))))?;
        let origin = url.origin().ascii_serialization();
        let (quota_name, quota) = provider.quota(approved);
        let new_pacer = || Arc::new(Pacer::new(quota));
        let pacer = lock(&self.pacers).entry(format!("{origin} {quota_name}")).or_insert_with(new_pacer).clone();

        let (mut spent, mut rejections, mut backoff) = (0, 0, FIRST_BACKOFF);
        loop {
            let turn = self.stop.or(pacer.turn()).await.map_err(|reason| give_up(reason.to_string()))?;
            if let Some(reason) = self.stop.reason() {
                return Err(give_up(reason.into()));
            }
            let signed = provider.sign(&approved.request, &url).await;
            let sent = Instant::now();
            let attempt = match signed {
                Ok(signed) => self.attempt(signed, provider.refill()).await,
                Err(error) => Err(Failure::Unsigned(error)),
            };
            let reached = self.has_reached(&origin, attempt.is_ok());
            let wait = attempt.as_ref().ok().and_then(|received| received.wait);
            if let Some(wait) = wait.filter(|wait| *wait <= LONGEST_WAIT) {
                tracing::info!(service, operation, ?wait, "the server asks for a pause");
                pacer.hold(wait);
            }
            let setback = match attempt {
                Ok(received) => match provider.judge(approved, &received) {
                    Verdict::Answer => {
                        turn.admitted();
                        return Ok(Box::new(received));
                    }
                    Verdict::Throttled => {
                        tracing::info!(service, operation, "throttled");
                        if let Some(wait) = wait.filter(|wait| *wait > LONGEST_WAIT) {
                            return Err(give_up(format!(
                                "the API's quota is spent for {} minutes. Run again then",
                                wait.as_secs() / 60
                            )));
                        }
                        if turn.throttled() < THROTTLE_PATIENCE + wait.unwrap_or_default() {
                            continue;
                        }
                        return Err(give_up("throttled for minutes on end. Check the API's quota".into()));
                    }
                    Verdict::Rejected(cause) => {
                        provider.renew(sent);
                        Setback::Rejected(cause, Some(Box::new(received)))
                    }
                    Verdict::Damaged(how) => Setback::after_sending(2, format!("the answer of {origin} {how}")),
                    Verdict::Fault => {
                        let Response { status, body, .. } = received.response;
                        let said = String::from_utf8_lossy(&body[..body.len().min(300)]);
                        Setback::after_sending(1, format!("{origin} answered {status}: {said}"))
                    }
                },
                Err(failure) => failure.setback(&origin, reached),
            };
            drop(turn);
            match setback {
                Setback::Rejected(cause, received) => {
                    rejections += 1;
                    if rejections == MOST_REJECTIONS {
                        return Err(GivenUp::Rejected(cause, received));
                    }
                    tracing::info!(service, operation, "retrying with new credentials");
                }
                Setback::Failed { cost, cause, may_have_acted } => {
                    spent += cost;
                    if spent >= PATIENCE || (may_have_acted && repeat == Repeat::IfThrottled) {
                        return Err(give_up(cause));
                    }
                    tracing::info!(service, operation, cause = clean(&cause), "retrying");
                }
            }
            tokio::time::sleep(backoff.mul_f64(0.5 + fastrand::f64() / 2.0)).await;
            backoff = (backoff * 2).min(LONGEST_BACKOFF);
        }
    }

    /// Whether `origin` has ever answered, this time included.
    fn has_reached(&self, origin: &str, answered: bool) -> bool {
        let mut reached = lock(&self.reached);
        if answered {
            reached.insert(origin.into());
        }
        reached.contains(origin)
    }

    async fn attempt(&self, Signed { request, secret }: Signed, refill: Option<Refill>) -> Result<Received, Failure> {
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
        let (status, now) = (response.status().as_u16(), Timestamp::now());
        let date = response.headers().get("date").and_then(|date| wait::http_date(date.to_str().ok()?));
        Ok(Received {
            response: Response { status, headers, body: body.into() },
            skew: date.map(|date| date.duration_since(now).unsigned_abs()),
            wait: refill.and_then(|refill| wait::asked(response.headers(), status, date.unwrap_or(now), refill)),
        })
    }
}
