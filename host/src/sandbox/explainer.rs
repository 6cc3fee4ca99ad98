//! What a plugin says of the holders of some resources. `wit/explain` documents each field.

use std::collections::BTreeMap;
use std::sync::Arc;

use khost_engine::listing::{Gap, Outline};

use super::bindings::explainer;
use super::component::{Component, call};
use super::convert::all;
use crate::gateway::Port;
use crate::item::{Fault, Key, Scope};
use crate::text::clean;

pub struct Explanation {
    pub subjects: Vec<Subject>,
    /// By cluster.
    pub outlines: BTreeMap<String, Outline>,
    pub gaps: Vec<Gap>,
}

pub struct Subject {
    /// As it was asked for.
    pub id: String,
    pub thing: Thing,
    pub holders: Vec<Thing>,
}

pub struct Thing {
    pub key: Key,
    pub what: String,
    pub cluster: Option<String>,
    pub leftover: bool,
}

impl Component {
    fn explains(&self) -> bool {
        explainer::GuestIndices::new(&self.pre).is_ok()
    }

    /// The kind, if this text can only be the id of what the plugin explains, and so is no cluster's name.
    pub async fn kind_of(self: &Arc<Self>, id: String) -> Result<Option<String>, Fault> {
        if !self.explains() {
            return Ok(None);
        }
        Ok(call!(self, None, explainer.call_kind_of(&id)).await?.as_deref().map(clean))
    }

    pub async fn explain(self: &Arc<Self>, port: Port, scope: Scope, ids: Vec<String>) -> Result<Explanation, Fault> {
        if !self.explains() {
            return Err(Fault::Invalid("this plugin cannot tell what holds a resource".into()));
        }
        let told = call!(self, Some(port), explainer.call_explain(&scope.into(), &ids)).await??;
        let outlines = told.outlines.into_iter().map(|outline| (clean(&outline.cluster), outline.into())).collect();
        Ok(Explanation { subjects: all(told.subjects), outlines, gaps: all(told.gaps) })
    }
}

impl From<explainer::Subject> for Subject {
    fn from(explainer::Subject { id, thing, holders }: explainer::Subject) -> Self {
        Self { id: clean(&id), thing: thing.into(), holders: all(holders) }
    }
}

impl From<explainer::Thing> for Thing {
    fn from(explainer::Thing { key, what, cluster, leftover }: explainer::Thing) -> Self {
        Self { key: key.into(), what: clean(&what), cluster: cluster.as_deref().map(clean), leftover }
    }
}
