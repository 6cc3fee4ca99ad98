//! The gateway as one call into a plugin sees it: what it may send, and what is written down.

use std::sync::Arc;
use std::time::Instant;

use khost_guard::{Approved, Field, Request, Writes};

use super::audit::Entry;
use super::message::{Answer, SendError};
use super::transport::Repeat;
use super::{Gateway, SharedReads, Upstream};
use crate::item::{Item, Key};
use crate::manifest::Manifest;
use crate::text::clean;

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

pub struct Port {
    pub gateway: Arc<Gateway>,
    pub manifest: Arc<Manifest>,
    pub access: Access,
}

impl Port {
    pub async fn send(&self, request: Request) -> Answer {
        match (self.gateway.guard.check(&self.manifest.reads, self.writes(), &request), &self.access) {
            (Ok(approved), Access::List(reads)) => {
                let place = format!("{} {}", self.manifest.provider, self.gateway.region_of(&request.service));
                reads.once(&place, &approved.request, self.forward(&approved)).await
            }
            (Ok(approved), _) => self.forward(&approved).await,
            (Err(refusal), _) => {
                let operation = clean(refusal.operation.as_deref().unwrap_or("a request"));
                let reason = clean(&format!("khost refused {operation}: {refusal}"));
                tracing::warn!(plugin = self.manifest.name, "{reason}");
                self.gateway.logs.refusal.get_or_init(|| reason.clone());
                let answer = Err(SendError::Refused(reason));
                self.gateway.logs.conclude(&self.entry(&request.service, &operation, &[]), None, &answer);
                answer
            }
        }
    }

    fn writes(&self) -> Writes<'_> {
        let manifest = &self.manifest;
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
        writes.unwrap_or(Writes::None)
    }

    async fn forward(&self, approved: &Approved) -> Answer {
        let logs = &self.gateway.logs;
        let entry = self.entry(&approved.request.service, &approved.operation, &approved.items);
        let announced = if approved.write { logs.announce(&entry) } else { None };
        if let Some(cause) = self.gateway.halt_if_unlogged() {
            return Err(SendError::Refused(cause.into()));
        }
        let start = Instant::now();
        let answer = match &self.gateway.upstream {
            Upstream::Replay(replay) => replay.answer(approved),
            Upstream::Live { provider, transport } => {
                let creates = approved.write && matches!(self.access, Access::Converge(_));
                transport.send(provider, approved, if creates { Repeat::IfThrottled } else { Repeat::Freely }).await
            }
        };
        let Entry { plugin, service, operation, items } = &entry;
        let took = start.elapsed();
        match &answer {
            Ok(response) => {
                tracing::info!(plugin, service, operation, ?items, status = response.status, ?took, "request")
            }
            Err(error) => tracing::warn!(
                plugin,
                service,
                operation,
                ?items,
                ?took,
                "request failed: {}",
                clean(&error.to_string())
            ),
        }
        if let Ok(response) = &answer {
            logs.record(&approved.request, response);
        }
        logs.conclude(&entry, announced, &answer);
        self.gateway.halt_if_unlogged();
        answer
    }

    fn entry<'a>(&'a self, service: &'a str, operation: &'a str, items: &[usize]) -> Entry<'a> {
        let keys = if let Access::Delete { keys, .. } = &self.access { &keys[..] } else { &[] };
        let items = items.iter().filter_map(|&at| keys.get(at)).map(Key::to_string).collect();
        Entry { plugin: &self.manifest.name, service, operation, items }
    }
}
