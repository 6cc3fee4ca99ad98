//! The interface `khost:plugin@0.2.0`. Its generated types go no further than this module.

use std::sync::Arc;

use futures::FutureExt;
use wasmtime::component::{HasSelf, Linker};

use self::generated::exports::khost::plugin::{deleter, lister, manifest};
use self::generated::khost::plugin::{cloud, types};
use super::common::{all, call, convert_common_types};
use super::{Component, State};
use crate::gateway::{Port, SendError};
use crate::item::{Claim, Data, Evidence, Fault, Field, Item, Key, Progress, Protection, Scope, Traits, Watch};
use crate::manifest::{Kind, Manifest, Setting, Source};
use crate::survey::{Finding, Gap, Query, Survey, Wanted};
use crate::text::clean;

mod generated {
    wasmtime::component::bindgen!({
        path: "../wit/0.2.0",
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

fn clean_all(texts: &[String]) -> Vec<String> {
    texts.iter().map(|text| clean(text)).collect()
}

pub(super) async fn describe(component: &Arc<Component>) -> Result<Manifest, Fault> {
    Ok(call!(V0_2, component, None, khost_plugin_manifest.call_describe()).await?.into())
}

pub(super) async fn discover(
    component: &Arc<Component>,
    port: Port,
    scope: Scope,
    source: &Source,
    query: Query,
) -> Result<Survey, Fault> {
    let query = lister::Query {
        source: source.name.clone(),
        clusters: all(query.clusters),
        others: query.others,
        brief: query.brief,
        leftovers: query.leftovers,
        skipped_kinds: query.skipped_kinds,
        memo: query.memo.unwrap_or_else(|| "null".into()),
    };
    let survey = call!(V0_2, component, Some(port), khost_plugin_lister.call_discover(&scope.into(), &query)).await??;
    Ok(Survey { findings: all(survey.findings), gaps: all(survey.gaps), memo: Some(survey.memo) })
}

pub(super) async fn regions(component: &Arc<Component>, port: Port, scope: Scope) -> Result<Vec<String>, Fault> {
    Ok(clean_all(&call!(V0_2, component, Some(port), khost_plugin_lister.call_regions(&scope.into())).await??))
}

pub(super) async fn alias(component: &Arc<Component>, port: Port, scope: Scope) -> Result<Option<String>, Fault> {
    let alias = call!(V0_2, component, Some(port), khost_plugin_lister.call_alias(&scope.into())).await??;
    Ok(alias.as_deref().map(clean))
}

pub(super) async fn keep_commands(
    component: &Arc<Component>,
    scope: Scope,
    items: Vec<Arc<Item>>,
) -> Result<Vec<Vec<String>>, Fault> {
    let commands = call!(V0_2, component, None, khost_plugin_lister.call_keep_commands(&scope.into(), &lower(&items)));
    Ok(commands.await?.iter().map(|words| clean_all(words)).collect())
}

pub(super) async fn dump(
    component: &Arc<Component>,
    port: Port,
    scope: Scope,
    items: Vec<Arc<Item>>,
) -> Result<String, Fault> {
    Ok(call!(V0_2, component, Some(port), khost_plugin_lister.call_dump(&scope.into(), &lower(&items))).await??)
}

pub(super) async fn delete(
    component: &Arc<Component>,
    port: Port,
    scope: Scope,
    items: Vec<Arc<Item>>,
) -> Result<Vec<Progress>, Fault> {
    Ok(all(call!(V0_2, component, Some(port), khost_plugin_deleter.call_delete(&scope.into(), &lower(&items))).await??))
}

pub(super) async fn poll(
    component: &Arc<Component>,
    port: Port,
    scope: Scope,
    watches: Vec<Watch>,
) -> Result<Vec<Progress>, Fault> {
    Ok(all(call!(V0_2, component, Some(port), khost_plugin_deleter.call_poll(&scope.into(), &all(watches))).await??))
}

impl types::Host for State {}

impl cloud::Host for State {
    async fn send(&mut self, request: cloud::Request) -> wasmtime::Result<Sent> {
        Ok(sent(self.requests.send_all(vec![request.into()]).await?.remove(0)))
    }

    async fn exchange(&mut self, requests: Vec<cloud::Request>) -> wasmtime::Result<Vec<cloud::Answer>> {
        let answers = self.requests.exchange(all(requests)).await?;
        Ok(answers.into_iter().map(|(number, answer)| cloud::Answer { number, outcome: sent(answer) }).collect())
    }
}

convert_common_types!();

impl From<Wanted> for lister::Wanted {
    fn from(Wanted { name, known, remembered }: Wanted) -> Self {
        Self { name, known: lower(&known), remembered: lower(&remembered) }
    }
}

impl From<lister::Gap> for Gap {
    fn from(lister::Gap { kinds, error, tolerated }: lister::Gap) -> Self {
        Self { kinds: clean_all(&kinds), fault: error.into(), tolerated }
    }
}

impl From<lister::Finding> for Finding {
    fn from(lister::Finding { cluster, installers, items, gaps }: lister::Finding) -> Self {
        let items = items.into_iter().map(|item| Arc::new(item.into())).collect();
        Self { cluster, installers: clean_all(&installers), items, gaps: all(gaps) }
    }
}

impl From<types::Evidence> for Evidence {
    fn from(evidence: types::Evidence) -> Self {
        match evidence {
            types::Evidence::Tag(tag) => Self::Tag(Field { name: clean(&tag.name), value: clean(&tag.value) }),
            types::Evidence::Name(rule) => Self::Name(clean(&rule)),
            types::Evidence::Tie(tie) => Self::Tie { to: tie.to.into(), reason: clean(&tie.reason) },
            types::Evidence::Note(note) => Self::Note(clean(&note)),
        }
    }
}

impl From<&Evidence> for types::Evidence {
    fn from(evidence: &Evidence) -> Self {
        match evidence {
            Evidence::Tag(tag) => Self::Tag(tag.into()),
            Evidence::Name(rule) => Self::Name(rule.clone()),
            Evidence::Via(to) | Evidence::Tie { to, .. } => {
                Self::Tie(types::Tie { to: to.into(), reason: evidence.to_string() })
            }
            Evidence::Note(note) => Self::Note(note.clone()),
        }
    }
}

impl From<types::Traits> for Traits {
    fn from(traits: types::Traits) -> Self {
        Self {
            control_plane: traits.contains(types::Traits::CONTROL_PLANE),
            global: traits.contains(types::Traits::GLOBAL),
            leftover: traits.contains(types::Traits::LEFTOVER),
        }
    }
}

impl From<Traits> for types::Traits {
    fn from(Traits { control_plane, global, leftover }: Traits) -> Self {
        let flag = |set, flag| if set { flag } else { Self::empty() };
        flag(control_plane, Self::CONTROL_PLANE) | flag(global, Self::GLOBAL) | flag(leftover, Self::LEFTOVER)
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
                types::Claim::Doubtful => Claim::Doubtful,
                types::Claim::Unsupported => Claim::Unsupported,
            },
            evidence: all(item.evidence),
            selector: all(item.selector),
            incarnation: item.incarnation,
            created: item.created,
            tags: all(item.tags),
            traits: item.traits.into(),
            protection: item.protection.map(|it| Protection { reason: clean(&it.reason), liftable: it.liftable }),
            data: item.data.map(|it| Data { bytes: it.bytes, served: it.served.as_deref().map(clean) }),
            blocks: all(item.blocks),
            blocked_by: all(item.blocked_by),
            recreates: all(item.recreates),
            takes_along: all(item.takes_along),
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
                Claim::Foreign => types::Claim::Foreign,
                Claim::Doubtful => types::Claim::Doubtful,
                Claim::Unsupported => types::Claim::Unsupported,
            },
            evidence: all(&item.evidence),
            selector: all(&item.selector),
            incarnation: item.incarnation.clone(),
            created: item.created,
            tags: all(&item.tags),
            traits: item.traits.into(),
            protection: item
                .protection
                .clone()
                .map(|it| types::Protection { reason: it.reason, liftable: it.liftable }),
            data: item.data.clone().map(|it| types::Data { bytes: it.bytes, served: it.served }),
            blocks: all(&item.blocks),
            blocked_by: all(&item.blocked_by),
            recreates: all(&item.recreates),
            takes_along: all(&item.takes_along),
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
            deleter::Progress::Present(tags) => Self::Present(all(tags)),
            deleter::Progress::Failed(error) => Self::Failed(error.into()),
        }
    }
}

impl From<manifest::Operation> for khost_guard::Operation {
    fn from(manifest::Operation { service, name, permissions, repeats }: manifest::Operation) -> Self {
        Self { service, name, permissions, repeats }
    }
}

impl From<manifest::Permit> for khost_guard::Permit {
    fn from(permit: manifest::Permit) -> Self {
        Self {
            operation: permit.operation.into(),
            purpose: match permit.purpose {
                manifest::Purpose::Remove => khost_guard::Purpose::Remove,
                manifest::Purpose::Unprotect => khost_guard::Purpose::Unprotect,
            },
            subjects: all(permit.subjects),
            parents: all(permit.parents),
            fixed: all(permit.fixed),
            free: permit.free,
        }
    }
}

impl From<manifest::Description> for Manifest {
    fn from(it: manifest::Description) -> Self {
        let setting = |manifest::Setting { name, help, required }| Setting { name, help, required };
        let dialect = khost_guard::Dialect::of(&it.provider);
        let permit = |declared| khost_guard::Permit::from(declared).confirmed(dialect);
        let kind = |manifest::Kind { name, permits, max_batch }| Kind {
            name,
            permits: permits.into_iter().map(permit).collect(),
            max_batch,
        };
        let source = |manifest::Source { name, needs, yields }| Source { name, needs, yields };
        Self {
            name: it.name,
            version: it.version,
            provider: it.provider,
            settings: it.settings.into_iter().map(setting).collect(),
            reads: all(it.reads),
            kinds: it.kinds.into_iter().map(kind).collect(),
            sources: it.sources.into_iter().map(source).collect(),
            task_kinds: Vec::new(),
        }
    }
}
