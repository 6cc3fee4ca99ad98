//! The interface `khost:plugin@0.1.0`. Its generated types go no further than the sandbox.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use futures::{FutureExt, StreamExt, stream};
use wasmtime::component::{HasSelf, Linker};

use self::generated::exports::khost::plugin::{deleter, manifest};
use self::generated::khost::plugin::{cloud, types};
use super::common::{all, call, convert_common_types};
use super::{Component, State};
use crate::gateway::{Port, SendError};
use crate::item::{Claim, Evidence, Fault, Field, Item, Key, Progress, Scope, Watch};
use crate::manifest::{Kind, Manifest, Setting, Source, TaskKind};
use crate::survey::{Finding, Gap, Query, Survey, Wanted};
use crate::text::clean;

/// Each listing is itself a few dozen requests at once.
const CLUSTERS_AT_ONCE: usize = 4;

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

fn lower(items: &[Arc<Item>]) -> Vec<types::Item> {
    all(items.iter().map(Arc::as_ref))
}

pub(super) async fn describe(component: &Arc<Component>) -> Result<Manifest, Fault> {
    Ok(call!(V0_1, component, None, khost_plugin_manifest.call_describe()).await?.into())
}

/// This version lists one cluster a call, and an error is a gap in all that the source yields.
pub(super) async fn discover(
    component: &Arc<Component>,
    port: impl Fn() -> Port,
    scope: Scope,
    source: &Source,
    Query { clusters: mut wanted, others, .. }: Query,
) -> Result<Survey, Fault> {
    if others {
        let asked = HashSet::<_>::from_iter(wanted.iter().map(|wanted| wanted.name.clone()));
        let scope = scope.clone();
        let names = call!(V0_1, component, Some(port()), khost_plugin_lister.call_clusters(&scope.into())).await??;
        let names = BTreeSet::from_iter(names).into_iter().filter(|name| !name.is_empty() && !asked.contains(name));
        wanted.extend(names.map(|name| Wanted { name, ..Wanted::default() }));
    }
    let find = |Wanted { name: cluster, known, .. }| {
        let (scope, name) = (Scope { cluster: cluster.clone(), ..scope.clone() }, source.name.clone());
        let port = Some(port());
        let found =
            call!(V0_1, component, port, khost_plugin_lister.call_discover(&scope.into(), &name, &lower(&known)));
        found.map(|found| match found.and_then(|items| Ok(items?)) {
            Ok(items) => Finding {
                cluster,
                items: all::<_, Item>(items).into_iter().map(Arc::new).collect(),
                ..Finding::default()
            },
            Err(fault) => {
                let gap = Gap { kinds: source.yields.clone(), fault, tolerated: false };
                Finding { cluster, gaps: vec![gap], ..Finding::default() }
            }
        })
    };
    let findings = stream::iter(wanted).map(find).buffered(CLUSTERS_AT_ONCE).collect().await;
    Ok(Survey { findings, ..Survey::default() })
}

pub(super) async fn dump(
    component: &Arc<Component>,
    port: Port,
    scope: Scope,
    items: Vec<Arc<Item>>,
) -> Result<String, Fault> {
    Ok(call!(V0_1, component, Some(port), khost_plugin_lister.call_dump(&scope.into(), &lower(&items))).await??)
}

pub(super) async fn delete(
    component: &Arc<Component>,
    port: Port,
    scope: Scope,
    items: Vec<Arc<Item>>,
) -> Result<Vec<Progress>, Fault> {
    Ok(all(call!(V0_1, component, Some(port), khost_plugin_deleter.call_delete(&scope.into(), &lower(&items))).await??))
}

pub(super) async fn poll(
    component: &Arc<Component>,
    port: Port,
    scope: Scope,
    watches: Vec<Watch>,
) -> Result<Vec<Progress>, Fault> {
    Ok(all(call!(V0_1, component, Some(port), khost_plugin_deleter.call_poll(&scope.into(), &all(watches))).await??))
}

impl types::Host for State {}

impl cloud::Host for State {
    async fn send(&mut self, request: cloud::Request) -> wasmtime::Result<Sent> {
        Ok(self.send_all(vec![request]).await?.remove(0))
    }

    async fn send_all(&mut self, requests: Vec<cloud::Request>) -> wasmtime::Result<Vec<Sent>> {
        Ok(self.requests.send_all(all(requests)).await?.into_iter().map(sent).collect())
    }
}

convert_common_types!();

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
            Evidence::Via(key) | Evidence::Tie { to: key, .. } => Self::Via(key.into()),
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
            ..Self::default()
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
                Claim::Foreign | Claim::Doubtful | Claim::Unsupported => types::Claim::Foreign,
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

impl From<manifest::Operation> for khost_guard::Operation {
    fn from(manifest::Operation { service, name, permissions }: manifest::Operation) -> Self {
        Self { service, name, permissions, repeats: Vec::new() }
    }
}

impl From<manifest::Description> for Manifest {
    fn from(it: manifest::Description) -> Self {
        let setting = |manifest::Setting { name, help, required }| Setting { name, help, required };
        let dialect = khost_guard::Dialect::of(&it.provider);
        let permit = |manifest::Permit { operation, bound, fixed, free }| {
            khost_guard::Permit::inferred(dialect, operation.into(), all(bound), all(fixed), free)
        };
        let kind = |manifest::Kind { name, permits, max_batch }| Kind {
            name,
            permits: permits.into_iter().map(permit).collect(),
            max_batch,
        };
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
