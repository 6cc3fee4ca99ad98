//! Between the interface's types and the host's. What a plugin says is cleaned on its way in.

use std::sync::Arc;

use khost_engine::listing::{Outline, State};
use khost_guard::{Operation, Permit, Profile, Purpose, Request};

use super::bindings::{cloud, converger, deleter, lister, manifest, outliner, types};
use crate::item::{Claim, Data, Evidence, Fault, Field, Item, Key, Progress, Protection, Scope, Traits, Watch};
use crate::manifest::{Kind, Manifest, Setting, Source, TaskKind};
use crate::survey::{Finding, Gap, Wanted};
use crate::text::clean;

/// Converts each element.
pub fn all<A, B: From<A>>(list: impl IntoIterator<Item = A>) -> Vec<B> {
    list.into_iter().map(B::from).collect()
}

pub fn lift(items: Vec<types::Item>) -> Vec<Arc<Item>> {
    items.into_iter().map(|item| Arc::new(item.into())).collect()
}

pub fn lower(items: &[Arc<Item>]) -> Vec<types::Item> {
    all(items.iter().map(Arc::as_ref))
}

pub fn clean_all(texts: &[String]) -> Vec<String> {
    texts.iter().map(|text| clean(text)).collect()
}

impl From<cloud::Request> for Request {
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

impl From<Watch> for deleter::Watch {
    fn from(watch: Watch) -> Self {
        Self { item: watch.item.as_ref().into(), ticket: watch.ticket }
    }
}

impl From<outliner::Outline> for Outline {
    fn from(outline: outliner::Outline) -> Self {
        let state = match outline.state {
            outliner::State::Running(sign) => State::Running(clean(&sign)),
            outliner::State::Gone => State::Gone,
            outliner::State::Unknown => State::Unknown,
        };
        Self { state, networks: clean_all(&outline.networks).into_iter().collect() }
    }
}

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
        Self { cluster, installers: clean_all(&installers), items: lift(items), gaps: all(gaps), outline: None }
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
            Evidence::Tie { to, reason } => Self::Tie(types::Tie { to: to.into(), reason: reason.clone() }),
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

impl From<manifest::Operation> for Operation {
    fn from(manifest::Operation { service, name, permissions, repeats }: manifest::Operation) -> Self {
        Self { service, name, permissions, repeats }
    }
}

impl From<manifest::Permit> for Permit {
    fn from(permit: manifest::Permit) -> Self {
        Self {
            operation: permit.operation.into(),
            purpose: match permit.purpose {
                manifest::Purpose::Remove => Purpose::Remove,
                manifest::Purpose::Unprotect => Purpose::Unprotect,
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
        let profile = Profile::of(&it.provider);
        let permit = |declared| Permit::from(declared).confirmed(profile);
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

impl From<converger::TaskKind> for TaskKind {
    fn from(converger::TaskKind { name, schema, writes, rendered_types }: converger::TaskKind) -> Self {
        let operation =
            |converger::Write { service, name, permissions }| Operation { service, name, permissions, repeats: vec![] };
        Self { name, schema, writes: writes.into_iter().map(operation).collect(), rendered_types }
    }
}
