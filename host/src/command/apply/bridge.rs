//! Joins the converge loop to a plugin, with each call under its own rules, and to the teardown.

use std::sync::Arc;

use khost_converge::{Action, Format, Intent, Observation, Rendering, Step, Task};
use khost_engine::listing::{self, Listing};

use crate::gateway::Access;
use crate::item::{Claim, Evidence, Fault, Field, Item, Progress, Scope, Watch};
use crate::plan::Policy;
use crate::plugin::Connected;
use crate::sandbox::Component;
use crate::session::Cluster;
use crate::stop::Stop;
use crate::teardown::ledger::{Ledger, Status};
use crate::teardown::{self, Answers, Cadence, Memory, Teardown};
use crate::text;

/// One cluster, in a session of one plugin.
pub struct Bridge<'a> {
    pub cluster: Cluster<'a>,
    pub policy: &'a Policy,
    pub stop: &'a Stop,
}

impl Bridge<'_> {
    fn plugin(&self) -> &Connected {
        &self.cluster.session.plugins[0]
    }

    fn component(&self) -> &Arc<Component> {
        &self.plugin().plugin.component
    }

    fn scope(&self) -> Scope {
        self.plugin().scope(&self.cluster.name)
    }

    /// Whether a teardown would keep something of the cluster's for this tag alone.
    fn protects(&self, name: &str, value: &str) -> bool {
        let tags = vec![Field { name: name.into(), value: value.into() }];
        self.policy.protection(&Item { claim: Claim::Owned, tags, ..Item::default() }).is_some()
    }

    /// Holds leftovers to the manifest, and to the configuration's protection rules.
    fn vet(&self, leftovers: &mut [Arc<Item>]) -> Result<(), Fault> {
        for leftover in leftovers {
            if self.plugin().plugin.manifest.kind(&leftover.key.kind).is_none() || leftover.evidence.is_empty() {
                let key = &leftover.key;
                return Err(Fault::Other(format!("the plugin reported {key} with an undeclared kind, or no evidence")));
            }
            if let Some(reason) = self.policy.protection(leftover) {
                let kept = Arc::make_mut(leftover);
                (kept.claim, kept.evidence) = (Claim::Shared, vec![Evidence::Note(reason)]);
            }
        }
        Ok(())
    }

    async fn tear_down(&self, items: &[Arc<Item>]) -> anyhow::Result<Ledger> {
        let cloud = Only { cluster: &self.cluster, items };
        let listing = Listing { items: listing::merge(items.iter().cloned()), ..Listing::default() };
        let (plan, mut ledger) = teardown::survey(&cloud, listing, self.policy, &Memory::default()).await?;
        Teardown { cloud: &cloud, policy: self.policy, stop: self.stop, observe: &|_| {} }.run(plan, &mut ledger).await;
        Ok(ledger)
    }
}

impl khost_converge::Cloud for Bridge<'_> {
    async fn find(&self, task: &Task) -> Result<Observation, Fault> {
        let port = self.plugin().port(Access::Read);
        let mut seen = self.component().find(port, self.scope(), task).await?;
        seen.keep_tags(|name, value| self.protects(name, value));
        self.vet(&mut seen.obsolete).map(|()| seen)
    }

    async fn check(&self, task: &Task, seen: &Observation, changed: &[String]) -> Result<Action, Fault> {
        let mut action = self.component().check(task, seen, changed.to_vec()).await?;
        if let Action::Replace { delete_first, .. } = &mut action {
            self.vet(delete_first)?;
        }
        Ok(action)
    }

    async fn apply(&self, task: &Task, seen: &Observation, intent: &Intent) -> Result<Step, Fault> {
        let port = self.plugin().port(Access::Converge(task.kind.clone()));
        self.component().apply(port, self.scope(), task, seen, intent).await
    }

    async fn render(&self, task: &Task, format: Format) -> Result<Rendering, Fault> {
        self.component().render(self.plugin().port(Access::Read), self.scope(), task, format).await
    }

    async fn delete(&self, items: Vec<Arc<Item>>) -> Vec<Result<(), String>> {
        let ledger = self.tear_down(&items).await;
        let answer = |item: &Arc<Item>| {
            let ledger = ledger.as_ref().map_err(|error| format!("{error:#}"))?;
            match ledger.records.get(&item.key) {
                Some(record) if record.status == Status::Gone => Ok(()),
                record => Err(record.and_then(|record| record.obstacle()).unwrap_or("it was kept".into())),
            }
        };
        items.iter().map(answer).collect()
    }

    async fn stopped(&self) -> String {
        self.stop.fired().await;
        self.stop.reason().unwrap_or_default().into()
    }

    fn progress(&self, line: &str) {
        text::note(line);
    }
}

/// A cluster that holds these items and no others, so that a teardown can never grow beyond them.
struct Only<'a> {
    cluster: &'a Cluster<'a>,
    items: &'a [Arc<Item>],
}

impl teardown::Cloud for Only<'_> {
    fn max_batch(&self, kind: &str) -> usize {
        self.cluster.max_batch(kind)
    }

    fn cadence(&self, kind: &str) -> Cadence {
        self.cluster.cadence(kind)
    }

    /// Its listing only repeats the given items, so it could never show a change.
    fn is_live(&self) -> bool {
        false
    }

    fn can_relent(&self) -> bool {
        self.cluster.can_relent()
    }

    async fn list(&self, _: Vec<Arc<Item>>) -> Listing {
        let answers = teardown::look_up(self.cluster, self.items.to_vec()).await;
        let left = answers.into_iter().filter(|(_, progress)| *progress != Progress::Gone);
        Listing { items: left.map(|(item, _)| item).collect(), ..Listing::default() }
    }

    async fn delete(&self, items: Vec<Arc<Item>>) -> Answers {
        self.cluster.delete(items).await
    }

    async fn poll(&self, watches: Vec<Watch>) -> Answers {
        self.cluster.poll(watches).await
    }
}
