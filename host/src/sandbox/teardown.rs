//! The calls that every plugin answers.

use std::collections::HashMap;
use std::sync::Arc;

use khost_engine::listing::Outline;

use super::bindings::{converger, deleter, lister, manifest, outliner};
use super::component::{Component, call};
use super::convert::{all, clean_all, lower};
use crate::gateway::Port;
use crate::item::{Fault, Item, Progress, Scope, Watch};
use crate::manifest::Manifest;
use crate::survey::{Query, Survey};
use crate::text::clean;

impl Component {
    pub async fn describe(self: &Arc<Self>) -> Result<Manifest, Fault> {
        let mut described = Manifest::from(call!(self, None, manifest.call_describe()).await?);
        if self.converges() {
            described.task_kinds = all(call!(self, None, converger.call_task_kinds()).await?);
        }
        Ok(described)
    }

    pub async fn discover(
        self: &Arc<Self>,
        port: Port,
        scope: Scope,
        source: &str,
        query: Query,
    ) -> Result<Survey, Fault> {
        let query = lister::Query {
            source: source.into(),
            clusters: all(query.clusters),
            others: query.others,
            brief: query.brief,
            leftovers: query.leftovers,
            skipped_kinds: query.skipped_kinds,
            memo: query.memo.unwrap_or_else(|| "null".into()),
        };
        let (survey, outlines) = if outliner::GuestIndices::new(&self.pre).is_ok() {
            call!(self, Some(port), outliner.call_discover_outlined(&scope.into(), &query)).await??
        } else {
            (call!(self, Some(port), lister.call_discover(&scope.into(), &query)).await??, Vec::new())
        };
        let mut outlines: HashMap<String, Outline> =
            outlines.into_iter().map(|outline| (outline.cluster.clone(), outline.into())).collect();
        let mut survey = Survey { findings: all(survey.findings), gaps: all(survey.gaps), memo: Some(survey.memo) };
        for finding in &mut survey.findings {
            finding.outline = outlines.remove(&finding.cluster);
        }
        Ok(survey)
    }

    pub async fn regions(self: &Arc<Self>, port: Port, scope: Scope) -> Result<Vec<String>, Fault> {
        Ok(clean_all(&call!(self, Some(port), lister.call_regions(&scope.into())).await??))
    }

    pub async fn alias(self: &Arc<Self>, port: Port, scope: Scope) -> Result<Option<String>, Fault> {
        Ok(call!(self, Some(port), lister.call_alias(&scope.into())).await??.as_deref().map(clean))
    }

    pub async fn keep_commands(
        self: &Arc<Self>,
        scope: Scope,
        items: Vec<Arc<Item>>,
    ) -> Result<Vec<Vec<String>>, Fault> {
        let commands = call!(self, None, lister.call_keep_commands(&scope.into(), &lower(&items))).await?;
        Ok(commands.iter().map(|words| clean_all(words)).collect())
    }

    pub async fn dump(self: &Arc<Self>, port: Port, scope: Scope, items: Vec<Arc<Item>>) -> Result<String, Fault> {
        Ok(call!(self, Some(port), lister.call_dump(&scope.into(), &lower(&items))).await??)
    }

    pub async fn delete(
        self: &Arc<Self>,
        port: Port,
        scope: Scope,
        items: Vec<Arc<Item>>,
    ) -> Result<Vec<Progress>, Fault> {
        Ok(all(call!(self, Some(port), deleter.call_delete(&scope.into(), &lower(&items))).await??))
    }

    pub async fn poll(self: &Arc<Self>, port: Port, scope: Scope, watches: Vec<Watch>) -> Result<Vec<Progress>, Fault> {
        Ok(all(call!(self, Some(port), deleter.call_poll(&scope.into(), &all(watches))).await??))
    }
}
