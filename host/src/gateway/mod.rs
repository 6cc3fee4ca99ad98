//! A plugin's only way to a cloud: guard, audit, sign, pace, retry.

mod audit;
mod pace;
pub mod provider;
pub mod recording;
mod shared;
mod transport;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub use audit::Audit;
use bytes::Bytes;
use futures::{StreamExt, stream};
use khost_guard::{Approved, Declared, Field, Request, Rules, Writes};
pub use shared::SharedReads;
pub use transport::Transport;

use self::provider::Provider;
use self::recording::{Recorder, Replay};
use self::transport::Repeat;
use crate::item::{Item, Key};
use crate::plugin::Plugin;
use crate::text::clean;

/// Requests of one `send-all` that are under way or waiting for their turn.
const MOST_AT_ONCE: usize = 64;

#[derive(Clone, Debug)]
pub struct Response {
    pub status: u16,
    pub headers: Vec<Field>,
    pub body: Bytes,
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum SendError {
    #[error("{0}")]
    Refused(String),
    #[error("{0}")]
    Unanswered(String),
}

type Answer = Result<Response, SendError>;

/// Where approved requests go.
pub enum Upstream {
    Live { provider: Provider, transport: Arc<Transport> },
    Replay(Arc<Replay>),
}

impl Upstream {
    fn declared(&self) -> &Declared {
        static NOTHING: Declared = Declared { aws: Vec::new(), google: Vec::new(), colons: false };
        &NOTHING
    }
}

/// What is written down about requests. One for a run.
#[derive(Default)]
pub struct Logs {
    pub audit: Option<Audit>,
    pub recorder: Option<Recorder>,
    /// The first refusal, for `khost plugin check`.
    pub refusal: std::sync::OnceLock<String>,
    /// Set once a log could not be written. Nothing is sent unlogged.
    broken: AtomicBool,
}

/// One provider in one region.
pub struct Gateway {
    pub upstream: Upstream,
    pub region: String,
    pub project: String,
    pub logs: Arc<Logs>,
}

/// What one call into a plugin may do besides its manifest's reads.
pub enum Access {
    /// Nothing; reads are shared with the rest of the listing.
    List(Arc<SharedReads>),
    /// Nothing.
    Read,
    /// The permits of one kind, on these items. Those that lift protection count only under `unprotect`.
    Delete { keys: Vec<Key>, selectors: Vec<Vec<Field>>, unprotect: bool },
    /// The writes of one task kind.
    Converge(String),
}

impl Access {
    pub fn delete(items: &[Arc<Item>], unprotect: bool) -> Self {
        let (keys, selectors) = items.iter().map(|item| (item.key.clone(), item.selector.clone())).unzip();
        Self::Delete { keys, selectors, unprotect }
    }
}

/// The gateway as one call into a plugin sees it.
pub struct Port {
    pub gateway: Arc<Gateway>,
    pub plugin: Arc<Plugin>,
    pub access: Access,
}

impl Port {
    /// Answers in order, or not at all once they add up to more than `most_bytes`.
    pub async fn send_all(&self, requests: Vec<Request>, most_bytes: usize) -> Option<Vec<Answer>> {
        // Unordered, so that one request in back-off does not hold up those behind it.
        let numbered =
            requests.into_iter().enumerate().map(|(at, request)| async move { (at, self.send(request).await) });
        let mut arriving = stream::iter(numbered).buffer_unordered(MOST_AT_ONCE);
        let (mut answers, mut left) = (Vec::new(), most_bytes);
        while let Some((at, answer)) = arriving.next().await {
            left = left.checked_sub(answer.as_ref().map_or(0, |response| response.body.len()))?;
            answers.push((at, answer));
        }
        answers.sort_by_key(|(at, _)| *at);
        Some(answers.into_iter().map(|(_, answer)| answer).collect())
    }

    pub async fn send(&self, request: Request) -> Answer {
        match (khost_guard::check(&self.rules(), &request), &self.access) {
            (Ok(approved), Access::List(reads)) => {
                reads.once(&self.plugin.manifest.provider, &approved.request, self.forward(&approved)).await
            }
            (Ok(approved), _) => self.forward(&approved).await,
            (Err(refusal), _) => {
                let operation = clean(refusal.operation.as_deref().unwrap_or("a request"));
                let reason = clean(&format!("khost refused {operation}: {refusal}"));
                self.gateway.logs.refusal.get_or_init(|| reason.clone());
                let answer = Err(SendError::Refused(reason));
                self.audit(&request.service, &operation, &[], &answer);
                answer
            }
        }
    }

    fn rules(&self) -> Rules<'_> {
        let manifest = &self.plugin.manifest;
        let writes = match &self.access {
            Access::List(_) | Access::Read => None,
            Access::Delete { keys, selectors, unprotect } => keys
                .first()
                .and_then(|key| manifest.kind(&key.kind))
                .map(|kind| Writes::Teardown { permits: &kind.permits, selectors, unprotect: *unprotect }),
            Access::Converge(name) => {
                manifest.task_kinds.iter().find(|kind| kind.name == *name).map(|kind| Writes::Converge(&kind.writes))
            }
        };
        Rules {
            dialect: manifest.dialect(),
            declared: self.gateway.upstream.declared(),
            region: &self.gateway.region,
            project: &self.gateway.project,
            reads: &manifest.reads,
            writes: writes.unwrap_or(Writes::None),
        }
    }

    async fn forward(&self, approved: &Approved) -> Answer {
        let logs = &self.gateway.logs;
        if logs.broken.load(Ordering::Relaxed) {
            return Err(SendError::Refused("the audit log or the recording cannot be written".into()));
        }
        let answer = match &self.gateway.upstream {
            Upstream::Replay(replay) => replay.answer(approved),
            Upstream::Live { provider, transport } => {
                let creates = approved.write && matches!(self.access, Access::Converge(_));
                transport.send(provider, approved, if creates { Repeat::IfThrottled } else { Repeat::Freely }).await
            }
        };
        if let (Some(recorder), Ok(response)) = (&logs.recorder, &answer) {
            logs.check(recorder.add(&approved.request, response));
        }
        self.audit(&approved.request.service, &approved.operation, &approved.items, &answer);
        answer
    }

    fn audit(&self, service: &str, operation: &str, items: &[usize], answer: &Answer) {
        let logs = &self.gateway.logs;
        if let Some(audit) = &logs.audit {
            let keys = if let Access::Delete { keys, .. } = &self.access { &keys[..] } else { &[] };
            let items = items.iter().filter_map(|&at| keys.get(at));
            logs.check(audit.add(&self.plugin.manifest.name, service, operation, items, answer));
        }
    }
}

impl Logs {
    pub fn new(audit: Option<Audit>, recorder: Option<Recorder>) -> Self {
        Self { audit, recorder, ..Self::default() }
    }

    fn check(&self, written: std::io::Result<()>) {
        if let Err(error) = written
            && !self.broken.swap(true, Ordering::Relaxed)
        {
            crate::text::note(format_args!("error: cannot write the audit log or the recording: {error}"));
        }
    }
}

/// No lock here is held across anything that could leave its data half changed.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
