//! The interface `khost:plugin@0.1.0`. Its generated types go no further than the sandbox.

use std::sync::Arc;

use futures::FutureExt;
use wasmtime::component::{HasSelf, Linker};

use self::generated::exports::khost::plugin::{deleter, manifest};
use self::generated::khost::plugin::{cloud, types};
use super::budget::Overrun;
use super::{Component, State};
use crate::gateway::{Port, SendError};
use crate::item::{Claim, Evidence, Fault, Field, Item, Key, Progress, Scope, Watch};
use crate::plugin::manifest::{Kind, Manifest, Setting, Source, TaskKind};
use crate::text::clean;

pub(super) mod generated {
    wasmtime::component::bindgen!({
        path: "../wit/0.1.0",
        world: "teardown",
        imports: { default: async | trappable },
        exports: { default: async },
    });
}

pub(super) type Exports = generated::TeardownIndices;

pub(super) fn link(linker: &mut Linker<State>) -> wasmtime::Result<()> {
    generated::Teardown::add_to_linker::<_, HasSelf<_>>(linker, |state| state)
}

/// Converts each element.
pub(super) fn all<A, B: From<A>>(list: impl IntoIterator<Item = A>) -> Vec<B> {
    list.into_iter().map(B::from).collect()
}

fn lower(items: &[Arc<Item>]) -> Vec<types::Item> {
    all(items.iter().map(Arc::as_ref))
}

/// Calls one export of the teardown world on a fresh instance.
macro_rules! call {
    ($component:expr, $port:expr, $interface:ident.$function:ident($($argument:expr),*)) => {
        $component.call($port, move |component, store, instance| {
            async move {
                let exports = component.exports.load(&mut *store, &instance)?;
                exports.$interface().$function(store, $($argument),*).await
            }
            .boxed()
        })
    };
}

impl Component {
    pub async fn describe(self: &Arc<Self>) -> Result<Manifest, Fault> {
        Ok(call!(self, None, khost_plugin_manifest.call_describe()).await?.into())
    }

    pub async fn discover(
        self: &Arc<Self>,
        port: Port,
        scope: Scope,
        source: String,
        known: Vec<Arc<Item>>,
    ) -> Result<Vec<Item>, Fault> {
        let found = call!(self, Some(port), khost_plugin_lister.call_discover(&scope.into(), &source, &lower(&known)));
        Ok(all(found.await??))
    }

    pub async fn clusters(self: &Arc<Self>, port: Port, scope: Scope) -> Result<Vec<String>, Fault> {
        Ok(call!(self, Some(port), khost_plugin_lister.call_clusters(&scope.into())).await??)
    }

    pub async fn dump(self: &Arc<Self>, port: Port, scope: Scope, items: Vec<Arc<Item>>) -> Result<String, Fault> {
        Ok(call!(self, Some(port), khost_plugin_lister.call_dump(&scope.into(), &lower(&items))).await??)
    }

    pub async fn delete(
        self: &Arc<Self>,
        port: Port,
        scope: Scope,
        items: Vec<Arc<Item>>,
    ) -> Result<Vec<Progress>, Fault> {
        Ok(all(call!(self, Some(port), khost_plugin_deleter.call_delete(&scope.into(), &lower(&items))).await??))
    }

    pub async fn poll(self: &Arc<Self>, port: Port, scope: Scope, watches: Vec<Watch>) -> Result<Vec<Progress>, Fault> {
        Ok(all(call!(self, Some(port), khost_plugin_deleter.call_poll(&scope.into(), &all(watches))).await??))
    }
}

impl types::Host for State {}

type Sent = Result<cloud::Response, cloud::SendError>;

impl cloud::Host for State {
    async fn send(&mut self, request: cloud::Request) -> wasmtime::Result<Sent> {
        Ok(self.send_all(vec![request]).await?.remove(0))
    }

    async fn send_all(&mut self, requests: Vec<cloud::Request>) -> wasmtime::Result<Vec<Sent>> {
        self.requests += requests.len();
        if self.requests > self.limits.requests.get() as usize {
            return Err(Overrun::Requests(self.limits.requests.get()).into());
        }
        let Some(port) = &self.port else {
            let closed = || Err(cloud::SendError::Refused("this call may make no request".into()));
            return Ok(requests.iter().map(|_| closed()).collect());
        };
        // Answers that the guest could not hold are not piled up in the host either.
        let answers = self.time.excluding(port.send_all(all(requests), self.limits.memory())).await;
        let answers = answers.ok_or(Overrun::Memory(self.limits.memory_mib.get()))?;
        let convert = |answer| match answer {
            Ok(crate::gateway::Response { status, headers, body }) => {
                Ok(cloud::Response { status, headers: all(&headers), body: body.into() })
            }
            Err(SendError::Refused(reason)) => Err(cloud::SendError::Refused(reason)),
            Err(SendError::Unanswered(reason)) => Err(cloud::SendError::Unanswered(reason)),
        };
        Ok(answers.into_iter().map(convert).collect())
    }
}

impl From<cloud::Request> for khost_guard::Request {
    fn from(cloud::Request { service, method, path, headers, body }: cloud::Request) -> Self {
        Self { service, method, path, headers: all(headers), body }
    }
}

impl From<types::Field> for Field {
    fn from(types::Field { name, value }: types::Field) -> Self {
        Self { name, value }
    }
}

impl From<&Field> for types::Field {
    fn from(field: &Field) -> Self {
        Self { name: field.name.clone(), value: field.value.clone() }
    }
}

impl From<types::Key> for Key {
    fn from(types::Key { kind, id }: types::Key) -> Self {
        Self { kind, id }
    }
}

impl From<&Key> for types::Key {
    fn from(key: &Key) -> Self {
        Self { kind: key.kind.clone(), id: key.id.clone() }
    }
}

impl From<Scope> for types::Scope {
    fn from(Scope { cluster, settings }: Scope) -> Self {
        Self { cluster, settings: settings.into_iter().map(|(name, value)| types::Field { name, value }).collect() }
    }
}

impl From<types::Evidence> for Evidence {
    fn from(evidence: types::Evidence) -> Self {
        match evidence {
            types::Evidence::Tag(tag) => Self::Tag(Field { name: clean(&tag.name), value: clean(&tag.value) }),
            types::Evidence::Name(rule) => Self::Name(clean(&rule)),
            types::Evidence::Via(key) => Self::Via(key.into()),
            types::Evidence::Note(note) => Self::Note(clean(&note)),
        }
    }
}

impl From<&Evidence> for types::Evidence {
    fn from(evidence: &Evidence) -> Self {
        match evidence {
            Evidence::Tag(tag) => Self::Tag(tag.into()),
            Evidence::Name(rule) => Self::Name(rule.clone()),
            Evidence::Via(key) => Self::Via(key.into()),
            Evidence::Note(note) => Self::Note(note.clone()),
        }
    }
}

impl From<types::Item> for Item {
    fn from(item: types::Item) -> Self {
        Self {
            key: item.key.into(),
            name: clean(&item.label),
            claim: match item.claim {
                types::Claim::Owned => Claim::Owned,
                types::Claim::Shared => Claim::Shared,
                types::Claim::Foreign => Claim::Foreign,
            },
            evidence: all(item.evidence),
            selector: all(item.selector),
            incarnation: item.incarnation,
            created: item.created,
            tags: all(item.tags),
            blocks: all(item.blocks),
            blocked_by: all(item.blocked_by),
            recreates: all(item.recreates),
            batch: item.batch,
            state: item.state,
        }
    }
}

impl From<&Item> for types::Item {
    fn from(item: &Item) -> Self {
        Self {
            key: (&item.key).into(),
            label: item.name.clone(),
            claim: match item.claim {
                Claim::Owned => types::Claim::Owned,
                Claim::Shared => types::Claim::Shared,
                Claim::Foreign => types::Claim::Foreign,
            },
            evidence: all(&item.evidence),
            selector: all(&item.selector),
            incarnation: item.incarnation.clone(),
            created: item.created,
            tags: all(&item.tags),
            blocks: all(&item.blocks),
            blocked_by: all(&item.blocked_by),
            recreates: all(&item.recreates),
            batch: item.batch.clone(),
            state: item.state.clone(),
        }
    }
}

impl From<types::Error> for Fault {
    fn from(error: types::Error) -> Self {
        match error {
            types::Error::Transient(message) => Self::Transient(clean(&message)),
            types::Error::Denied(message) => Self::Denied(clean(&message)),
            types::Error::Protected(message) => Self::Protected(clean(&message)),
            types::Error::Invalid(message) => Self::Invalid(clean(&message)),
            types::Error::Other(message) => Self::Other(clean(&message)),
        }
    }
}

impl From<deleter::Progress> for Progress {
    fn from(progress: deleter::Progress) -> Self {
        match progress {
            deleter::Progress::Gone => Self::Gone,
            deleter::Progress::Pending(ticket) => Self::Pending(ticket),
            deleter::Progress::Blocked(reason) => Self::Blocked(clean(&reason)),
            deleter::Progress::Failed(error) => Self::Failed(error.into()),
        }
    }
}

impl From<Watch> for deleter::Watch {
    fn from(watch: Watch) -> Self {
        Self { item: watch.item.as_ref().into(), ticket: watch.ticket }
    }
}

impl From<manifest::Operation> for khost_guard::Operation {
    fn from(manifest::Operation { service, name, permissions }: manifest::Operation) -> Self {
        Self { service, name, permissions }
    }
}

impl From<manifest::Permit> for khost_guard::Permit {
    fn from(permit: manifest::Permit) -> Self {
        Self {
            operation: permit.operation.into(),
            bound: all(permit.bound),
            fixed: all(permit.fixed),
            free: permit.free,
        }
    }
}

impl From<manifest::Description> for Manifest {
    fn from(it: manifest::Description) -> Self {
        let setting = |manifest::Setting { name, help, required }| Setting { name, help, required };
        let kind = |manifest::Kind { name, permits, max_batch }| Kind { name, permits: all(permits), max_batch };
        let source = |manifest::Source { name, needs, yields }| Source { name, needs, yields };
        let task_kind = |manifest::TaskKind { name, schema, writes, rendered_types }| TaskKind {
            name,
            schema,
            writes: all(writes),
            rendered_types,
        };
        Self {
            name: it.name,
            version: it.version,
            provider: it.provider,
            settings: it.settings.into_iter().map(setting).collect(),
            reads: all(it.reads),
            kinds: it.kinds.into_iter().map(kind).collect(),
            sources: it.sources.into_iter().map(source).collect(),
            task_kinds: it.task_kinds.into_iter().map(task_kind).collect(),
        }
    }
}
