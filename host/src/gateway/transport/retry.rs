//! Sending one request until it has an answer, or there is no point.

use std::sync::Arc;
use std::time::Duration;

use futures::future::BoxFuture;
use tokio::time::Instant;

use super::{Failure, MOST_RESPONSE_BYTES, Sender};
use crate::gateway::{SendError, lock, whole};
use crate::provider::{Call, Credential, Received, Response, Route, Verdict};
use crate::text::{MIB, clean};

pub const ACCOUNT_READ: &str = "asking for the account";
/// A request is given up once its failures add up to this. A 5xx costs 1.
const PATIENCE: u32 = 12;
/// Longer than two quota windows of a minute.
const THROTTLE_PATIENCE: Duration = Duration::from_secs(150);
/// A longer pause than this is reported, and not waited out.
const LONGEST_WAIT: Duration = Duration::from_secs(600);
/// Credentials are fetched anew after each.
const MOST_REJECTIONS: u32 = 3;
const FIRST_BACKOFF: Duration = Duration::from_millis(50);
const LONGEST_BACKOFF: Duration = Duration::from_secs(4);

/// When a request may be sent again.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Repeat {
    Freely,
    /// Only when it surely had no effect.
    IfThrottled,
}

/// Gives the credential for one attempt, or why there is none.
type Signer<'a> = dyn Fn() -> BoxFuture<'a, Result<Arc<Credential>, String>> + Sync + 'a;

/// Why there will be no further attempt.
pub enum GivenUp {
    Failed(SendError),
    /// For its credentials, with the answer if it was sent.
    Rejected(String, Option<Box<Received>>),
}

/// Why one attempt did not do.
enum Setback {
    Failed { cost: u32, cause: String, may_have_acted: bool },
    Rejected(String, Option<Box<Received>>),
}

impl Setback {
    fn after_sending(cost: u32, cause: String) -> Self {
        Self::Failed { cost, cause, may_have_acted: true }
    }

    /// An endpoint that has never been `reached` is more likely mistyped than unwell.
    fn of(failure: Failure, origin: &str, reached: bool) -> Self {
        let root = |error: reqwest::Error| anyhow::Error::from(error.without_url()).root_cause().to_string();
        match failure {
            Failure::Unsigned(cause) => Self::Rejected(cause, None),
            Failure::Http(error) if error.is_connect() => Self::Failed {
                cost: if reached { 1 } else { PATIENCE / 3 },
                cause: format!("cannot reach {origin} ({}). Check the endpoint and the network", root(error)),
                may_have_acted: false,
            },
            Failure::Http(error) if error.is_timeout() => Self::after_sending(
                PATIENCE / if reached { 4 } else { 2 },
                format!("{origin} did not answer in time. Check the endpoint and the network"),
            ),
            Failure::Http(error) => Self::after_sending(
                if reached { 1 } else { 2 },
                format!("{origin} cut the connection ({})", root(error)),
            ),
            Failure::TooLarge => {
                Self::after_sending(PATIENCE, format!("the answer is over {} MiB", MOST_RESPONSE_BYTES / MIB))
            }
        }
    }
}

impl Sender {
    /// Also returns the credential that got the answer.
    pub async fn persist(
        &self,
        call: &Call,
        repeat: Repeat,
        signer: &Signer<'_>,
    ) -> Result<(Received, Arc<Credential>), GivenUp> {
        let (service, operation, stop) = (call.request.service.as_str(), call.operation.as_str(), &self.transport.stop);
        let give_up = |cause: String| GivenUp::Failed(SendError::Unanswered(clean(&format!("{operation}: {cause}"))));
        let route =
            self.provider.route(call).map_err(|error| GivenUp::Failed(SendError::Refused(format!("{error:#}"))))?;
        let origin = route.url.origin().ascii_serialization();
        // Requests wait for the account's check while they hold their turns, so it needs a queue of its own.
        let queue = if operation == ACCOUNT_READ { ACCOUNT_READ } else { &route.quota_name };
        let pacer = self.transport.pacer(self.place.in_region(&route.region), format!("{origin} {queue}"), route.quota);
        // A plugin can do without another region's answer.
        let patience = if call.region.is_some() { PATIENCE / 4 } else { PATIENCE };

        let (mut spent, mut rejections, mut backoff) = (0, 0, FIRST_BACKOFF);
        loop {
            let turn = stop.or(pacer.turn()).await.map_err(|reason| give_up(reason.to_string()))?;
            let credential = stop.or(signer()).await.map_err(|reason| give_up(reason.to_string()))?;
            if let Some(reason) = stop.reason() {
                return Err(give_up(reason.into()));
            }
            let sent = Instant::now();
            let attempt = match credential {
                Ok(credential) => self.attempt(call, &route, &credential).await.map(|it| (it, credential)),
                Err(cause) => Err(Failure::Unsigned(cause)),
            };
            if attempt.is_ok() {
                lock(&self.transport.reached).insert(origin.clone());
            }
            let wait = attempt.as_ref().ok().and_then(|(received, _)| received.wait);
            if let Some(wait) = wait.filter(|wait| *wait <= LONGEST_WAIT) {
                tracing::info!(service, operation, ?wait, "the server asks for a pause");
                pacer.hold(wait);
            }
            let setback = match attempt {
                Ok((received, credential)) => match self.judge(call, &route, &received) {
                    Verdict::Answer | Verdict::Denied(_) => {
                        turn.admitted();
                        return Ok((received, credential));
                    }
                    Verdict::Throttled => {
                        tracing::info!(service, operation, "throttled");
                        if let Some(wait) = wait.filter(|wait| *wait > LONGEST_WAIT) {
                            let cause = format!("the API's quota is spent for {} minutes", wait.as_secs() / 60);
                            return Err(give_up(cause + ". Run again then"));
                        }
                        if turn.throttled() < THROTTLE_PATIENCE + wait.unwrap_or_default() {
                            continue;
                        }
                        return Err(give_up("throttled for minutes on end. Check the API's quota".into()));
                    }
                    Verdict::Rejected(cause) => {
                        if !credential.is_final {
                            self.keys.credential.refused(sent);
                        }
                        Setback::Rejected(cause, Some(Box::new(received)))
                    }
                    Verdict::Damaged(how) => Setback::after_sending(2, format!("the answer of {origin} {how}")),
                    Verdict::Fault => {
                        let Response { status, body, .. } = received.response;
                        let said = String::from_utf8_lossy(&body[..body.len().min(300)]);
                        Setback::after_sending(1, format!("{origin} answered {status}: {said}"))
                    }
                },
                Err(failure) => Setback::of(failure, &origin, lock(&self.transport.reached).contains(&origin)),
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
                    if spent >= patience || (may_have_acted && repeat == Repeat::IfThrottled) {
                        return Err(give_up(cause));
                    }
                    tracing::info!(service, operation, cause = clean(&cause), "retrying");
                }
            }
            tokio::time::sleep(backoff.mul_f64(0.5 + fastrand::f64() / 2.0)).await;
            backoff = (backoff * 2).min(LONGEST_BACKOFF);
        }
    }

    fn judge(&self, call: &Call, route: &Route, received: &Received) -> Verdict {
        let response = &received.response;
        let is_proof = || self.proof.get().is_some_and(|proof| proof.request == call.request);
        match (response.status, (response.status >= 400).then(|| self.provider.classify(call, received)).flatten()) {
            (..300, _) => {
                if !call.write {
                    self.proof.get_or_init(|| call.clone());
                }
                let needs_body = !call.write && call.request.method != "HEAD";
                whole::damage(response, route.syntax, needs_body).map_or(Verdict::Answer, Verdict::Damaged)
            }
            (429, _) => Verdict::Throttled,
            // A region that is not enabled refuses good credentials.
            (_, Some(Verdict::Rejected(_) | Verdict::Denied(_))) if call.region.is_some() => Verdict::Answer,
            (_, Some(Verdict::Denied(cause))) if is_proof() => Verdict::Rejected(cause),
            (_, Some(verdict)) => verdict,
            // "Not implemented" will not change.
            (501, _) => Verdict::Answer,
            (408 | 500.., _) => Verdict::Fault,
            _ => Verdict::Answer,
        }
    }
}
