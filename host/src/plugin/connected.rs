//! Calls into a plugin that has a gateway, each with its own rules, and checks on what comes back.

use std::sync::Arc;

use tokio::sync::Semaphore;

use super::Plugin;
use crate::gateway::{Access, Gateway, Port, SharedReads};
use crate::item::{Author, Fault, Item, Progress, Scope, Settings, Watch};
use crate::manifest::Source;
use crate::sandbox::Explanation;
use crate::survey::{Query, Survey};

/// Longer than any ARN or resource URL.
const LONGEST_ID: usize = 2048;

pub struct Connected {
    pub plugin: Arc<Plugin>,
    pub gateway: Arc<Gateway>,
    pub settings: Settings,
    pub author: Arc<Author>,
    /// The kinds of a built-in plugin that a plugin file has taken over.
    ceded: Vec<String>,
    /// Its account's share of the sandbox.
    calls: Arc<Semaphore>,
}

impl Connected {
    pub fn new(plugin: Arc<Plugin>, gateway: Arc<Gateway>, settings: Settings, calls: Arc<Semaphore>) -> Self {
        let author = Arc::new(Author {
            name: plugin.manifest.name.clone(),
            sha256: plugin.sha256.clone(),
            provider: plugin.manifest.provider.clone(),
            built_in: plugin.is_built_in(),
        });
        Self { plugin, gateway, settings, author, ceded: Vec::new(), calls }
    }

    /// The kinds that it deletes.
    pub fn kinds(&self) -> impl Iterator<Item = &String> {
        self.plugin.manifest.kinds.iter().map(|kind| &kind.name).filter(|kind| !self.ceded.contains(kind))
    }

    pub fn owns(&self, kind: &str) -> bool {
        self.kinds().any(|own| own == kind)
    }

    pub fn cede(&mut self, kind: String) {
        self.ceded.push(kind);
    }

    /// Fills in what the host knows of one of its items: whose report it is, and what its writes can harm.
    pub fn vouch_for(&self, item: &mut Item) {
        let manifest = &self.plugin.manifest;
        let permits = manifest.kind(&item.key.kind).map_or(&[][..], |kind| &kind.permits);
        let profile = manifest.profile();
        item.subjects = profile.subjects(permits, &item.selector);
        item.inside = profile.containers(permits, &item.selector);
        if !self.author.built_in {
            item.spelled = profile.spelled(permits, &item.selector);
        }
        item.author = self.author.clone();
    }

    pub fn scope(&self, cluster: &str) -> Scope {
        Scope { cluster: cluster.into(), settings: self.settings.clone() }
    }

    pub fn port(&self, access: Access) -> Port {
        Port { gateway: self.gateway.clone(), manifest: self.plugin.manifest.clone(), access }
    }

    /// A finding for each wanted cluster, in which every item has been vetted.
    pub async fn discover(&self, source: &Source, query: Query, reads: &Arc<SharedReads>) -> Result<Survey, Fault> {
        let wanted = Vec::from_iter(query.clusters.iter().map(|wanted| wanted.name.clone()));
        let (port, _turn) = (self.port(Access::List(reads.clone())), self.calls.acquire().await);
        let mut survey = self.plugin.component.discover(port, self.scope(""), &source.name, query).await?;
        let answered = std::collections::HashSet::<_>::from_iter(survey.findings.iter().map(|it| &it.cluster));
        if let Some(name) = wanted.iter().find(|name| !answered.contains(name)) {
            return Err(self.breach(&format!("it gave no finding for the cluster {name}")));
        }
        if answered.len() < survey.findings.len() {
            return Err(self.breach("it gave two findings for one cluster"));
        }
        for item in survey.findings.iter_mut().flat_map(|finding| &mut finding.items) {
            let breach = if !source.yields.contains(&item.key.kind) {
                "is of a kind that its source does not yield"
            } else if !(1..=LONGEST_ID).contains(&item.key.id.len()) {
                "has an empty or overlong id"
            } else if item.evidence.iter().all(|evidence| evidence.to_string().trim().is_empty()) {
                "has no evidence"
            } else {
                self.vouch_for(Arc::make_mut(item));
                continue;
            };
            return Err(self.breach(&format!("{} {breach}", item.key)));
        }
        Ok(survey)
    }

    /// What holds these resources. A plugin that cannot tell answers `Fault::Invalid`.
    pub async fn explain(&self, ids: Vec<String>) -> Result<Explanation, Fault> {
        self.plugin.component.explain(self.port(Access::List(Arc::default())), self.scope(""), ids).await
    }

    pub async fn regions(&self) -> Result<Vec<String>, Fault> {
        self.plugin.component.regions(self.port(Access::Read), self.scope("")).await
    }

    pub async fn alias(&self) -> Result<Option<String>, Fault> {
        self.plugin.component.alias(self.port(Access::Read), self.scope("")).await
    }

    /// With `until`, the commands keep the items through that day, and not for good.
    pub async fn keep_commands(
        &self,
        cluster: &str,
        items: Vec<Arc<Item>>,
        until: Option<&str>,
    ) -> Result<Vec<Vec<String>>, Fault> {
        let mut scope = self.scope(cluster);
        scope.settings.extend(until.map(|day| ("keep-until".into(), day.into())));
        self.plugin.component.keep_commands(scope, items).await
    }

    pub async fn dump(
        &self,
        cluster: &str,
        items: Vec<Arc<Item>>,
        reads: &Arc<SharedReads>,
    ) -> Result<serde_json::Map<String, serde_json::Value>, Fault> {
        let json =
            self.plugin.component.dump(self.port(Access::List(reads.clone())), self.scope(cluster), items).await?;
        serde_json::from_str(&json).map_err(|error| self.breach(&format!("its dump is not a JSON object: {error}")))
    }

    pub async fn delete(&self, cluster: &str, items: Vec<Arc<Item>>) -> Result<Vec<Progress>, Fault> {
        // The engine passes on a protected item only if the user asked to lift that, and in a batch of its own.
        let unprotect = items.iter().all(|item| item.protection.is_some());
        let (asked, port) = (items.len(), self.port(Access::delete(&items, unprotect)));
        let _turn = self.calls.acquire().await;
        self.one_each(asked, self.plugin.component.delete(port, self.scope(cluster), items).await?)
    }

    pub async fn poll(&self, cluster: &str, watches: Vec<Watch>) -> Result<Vec<Progress>, Fault> {
        let (asked, _turn) = (watches.len(), self.calls.acquire().await);
        self.one_each(asked, self.plugin.component.poll(self.port(Access::Read), self.scope(cluster), watches).await?)
    }

    fn one_each(&self, asked: usize, answers: Vec<Progress>) -> Result<Vec<Progress>, Fault> {
        if answers.len() == asked {
            return Ok(answers);
        }
        Err(self.breach(&format!("it must give one answer per item, and gave {} answers for {asked}", answers.len())))
    }

    fn breach(&self, what: &str) -> Fault {
        Fault::Other(format!("the plugin {} broke its contract: {what}", self.plugin.manifest.name))
    }
}
