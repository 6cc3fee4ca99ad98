//! The gateway as one call into a plugin sees it: what it may send, and what is written down.

use std::sync::Arc;
use std::time::Instant;

use khost_guard::{Approved, Field, Refusal, Request, Writes};
use scopeguard::ScopeGuard;

use super::audit::Entry;
use super::transport::Repeat;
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
        let service = request.service.clone();
        let (call, items) = match self.approve(request) {
            Ok(approved) => approved,
            Err(refusal) => return self.refuse(&service, &refusal),
        };
        match &self.access {
            Access::List(reads) => reads.once(&self.place_of(&call), &call.request, self.forward(&call, &items)).await,
            _ => self.forward(&call, &items).await,
        }
    }

    /// Also returns the positions in the batch of the items that a write names.
    fn approve(&self, mut request: Request) -> Result<(Call, Vec<usize>), Refusal> {
        let refusal = |reason: &str| Refusal { operation: None, reason: reason.into() };
        let upstream = &self.gateway.upstream;
        let region = request.service.find('@').map(|at| request.service.split_off(at)[1..].to_owned());
        if let (Some(region), Upstream::Live(connection)) = (&region, upstream)
            && !connection.sender.provider.reaches(region)
        {
            return Err(refusal("what follows the service's `@` is no region that this run can read"));
        }
        let link = ["http://", "https://"].iter().any(|it| request.path.starts_with(it)).then(|| request.path.clone());
        if let Some(link) = &link {
            let path = match upstream {
                Upstream::Live(connection) => connection.sender.path_of(&request.service, link),
                Upstream::Replay(replay) => replay.path_of(link),
            };
            request.path = path.ok_or_else(|| refusal("its URL is not below the service's endpoint"))?;
        }
        let writes = if region.is_some() { Writes::None } else { self.writes() };
        let Approved { request, operation, write, items } =
            self.gateway.guard.check(&self.manifest.reads, writes, &request)?;
        Ok((Call { request, operation, write, region, link }, items))
    }

    fn refuse(&self, service: &str, refusal: &Refusal) -> Answer {
        let operation = clean(refusal.operation.as_deref().unwrap_or("a request"));
        let reason = clean(&format!("khost refused {operation}: {refusal}"));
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
        let route = match &self.gateway.upstream {
            Upstream::Live(connection) => connection.sender.provider.route(call).ok(),
            Upstream::Replay(_) => None,
        };
        let place = &self.gateway.place;
        place.in_region(route.as_ref().map(|route| &route.region).or(call.region.as_ref()).unwrap_or(&place.region))
    }

    async fn forward(&self, call: &Call, items: &[usize]) -> Answer {
        let (logs, service) = (&self.gateway.logs, call.service());
        let entry = self.entry(&service, &call.operation, items);
        let announced = if call.write { logs.announce(&entry) } else { None };
        if let Some(cause) = self.gateway.halt_if_unlogged() {
            return Err(SendError::Refused(cause.into()));
        }
        // Ctrl-C, a time-out or a halt drops the requests that are under way, and each still gets its line.
        let unconcluded = scopeguard::guard(announced, |announced| {
            logs.conclude(
                &entry,
                announced,
                &Err(SendError::Unanswered("khost stopped waiting for the answer".into())),
            );
        });
        let start = Instant::now();
        let answer = match &self.gateway.upstream {
            Upstream::Replay(replay) => replay.answer(call),
            Upstream::Live(connection) => {
                let creates = call.write && matches!(self.access, Access::Converge(_));
                connection.send(call, if creates { Repeat::IfThrottled } else { Repeat::Freely }).await
            }
        };
        let Entry { place: Place { account, region, .. }, plugin, service, operation, items } = &entry;
        let took = start.elapsed();
        match &answer {
            Ok(response) => {
                tracing::info!(
                    account,
                    region,
                    plugin,
                    service,
                    operation,
                    ?items,
                    status = response.status,
                    ?took,
                    "request"
                );
                logs.record(call, items, response);
            }
            Err(error) => {
                let cause = clean(&error.to_string());
                tracing::warn!(account, region, plugin, service, operation, ?items, ?took, "request failed: {cause}");
            }
        }
        logs.conclude(&entry, ScopeGuard::into_inner(unconcluded), &answer);
        self.gateway.halt_if_unlogged();
        answer
    }

    fn entry<'a>(&'a self, service: &'a str, operation: &'a str, items: &[usize]) -> Entry<'a> {
        let keys = if let Access::Delete { keys, .. } = &self.access { &keys[..] } else { &[] };
        let items = items.iter().filter_map(|&at| keys.get(at)).map(Key::to_string).collect();
        Entry { place: &self.gateway.place, plugin: &self.manifest.name, service, operation, items }
    }
}
