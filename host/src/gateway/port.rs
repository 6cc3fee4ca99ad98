//! The gateway as one call into a plugin sees it: what it may send, and what is written down.

use std::sync::Arc;
use std::time::Instant;

use khost_guard::{Approved, Field, Request, Writes};

use super::audit::Entry;
use super::retry::Repeat;
use super::{Answer, Gateway, SendError, SharedReads, Upstream};
use crate::item::{Item, Key};
use crate::manifest::Manifest;
use crate::provider::Call;
use crate::scope::Place;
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
        let approved = self.gateway.guard.check(&self.manifest.reads, self.writes(), &request);
        let Approved { request, operation, write, items } = match approved {
            Ok(approved) => approved,
            Err(refusal) => return self.refuse(&request.service, refusal.operation.as_deref(), &refusal.reason),
        };
        let call = Call { request, operation, write };
        match &self.access {
            Access::List(reads) => reads.once(&self.place_of(&call), &call.request, self.forward(&call, &items)).await,
            _ => self.forward(&call, &items).await,
        }
    }

    fn refuse(&self, service: &str, operation: Option<&str>, why: &str) -> Answer {
        let operation = clean(operation.unwrap_or("a request"));
        let reason = clean(&format!("khost refused {operation}: {why}"));
        tracing::warn!(plugin = self.manifest.name, "{reason}");
        self.gateway.logs.refusal.get_or_init(|| reason.clone());
        let answer = Err(SendError::Refused(reason));
        self.gateway.logs.conclude(&self.entry(service, &operation, &[]), None, &answer);
        answer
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

    /// Where a call's answer comes from.
    fn place_of(&self, call: &Call) -> Place {
        let place = &self.gateway.place;
        let Upstream::Live(connection) = &self.gateway.upstream else { return place.clone() };
        connection.provider.route(call).map_or_else(|_| place.clone(), |route| place.in_region(&route.region))
    }

    async fn forward(&self, call: &Call, items: &[usize]) -> Answer {
        let logs = &self.gateway.logs;
        let entry = self.entry(&call.request.service, &call.operation, items);
        let announced = if call.write { logs.announce(&entry) } else { None };
        if let Some(cause) = self.gateway.halt_if_unlogged() {
            return Err(SendError::Refused(cause.into()));
        }
        let start = Instant::now();
        let answer = match &self.gateway.upstream {
            Upstream::Replay(replay) => replay.answer(call),
            Upstream::Live(connection) => {
                let creates = call.write && matches!(self.access, Access::Converge(_));
                connection.send(call, if creates { Repeat::IfThrottled } else { Repeat::Freely }).await
            }
        };
        let Entry { plugin, service, operation, items } = &entry;
        let took = start.elapsed();
        match &answer {
            Ok(response) => {
                tracing::info!(plugin, service, operation, ?items, status = response.status, ?took, "request");
                logs.record(call, response);
            }
            Err(error) => {
                let cause = clean(&error.to_string());
                tracing::warn!(plugin, service, operation, ?items, ?took, "request failed: {cause}");
            }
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
