//! Joins the converge loop to a plugin, with each call under its own rules, and to the teardown.

use std::sync::Arc;

use khost_converge::{Action, Failure, Format, Intent, Leftover, Observation, Rendering, Step, Task};
use khost_engine::listing::{self, Listing};

use crate::gateway::Access;
use crate::item::{Claim, Fault, Field, Item, Progress, Scope, Watch};
use crate::plan::Policy;
use crate::plugin::Connected;
use crate::sandbox::Component;
use crate::session::Cluster;
use crate::stop::Stop;
use crate::teardown::ledger::{Ledger, Status};
use crate::teardown::{self, Answers, Cadence, Memory, Teardown};
use crate::text;

type Seen = Observation<Arc<Item>>;

/// One cluster, in a session of one plugin.
pub struct Bridge<'a> {
    pub cluster: Cluster<'a>,
    pub policy: &'a Policy,
    pub stop: &'a Stop,
}

pub fn failure(fault: Fault) -> Failure {
    match fault {
        Fault::Transient(message) => Failure::Transient(message),
        Fault::Invalid(message) => Failure::Invalid(message),
        Fault::Denied(_) => Failure::Denied(fault.to_string()),
        fault => Failure::Other(fault.to_string()),
    }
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
    fn vet(&self, leftovers: &mut [Leftover<Arc<Item>>]) -> Result<(), Failure> {
        for leftover in leftovers {
            if self.plugin().plugin.manifest.kind(&leftover.kind).is_none() || leftover.why.is_empty() {
                let key = &leftover.item.key;
                return Err(Failure::Other(format!(
                    "the plugin reported {key} with an undeclared kind, or no evidence"
                )));
            }
            if let Some(reason) = self.policy.protection(&leftover.item) {
                (leftover.owned, leftover.why) = (false, vec![reason]);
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
    type Item = Arc<Item>;

    async fn find(&self, task: &Task) -> Result<Seen, Failure> {
        let port = self.plugin().port(Access::Read);
        let mut seen = self.component().find(port, self.scope(), task).await.map_err(failure)?;
        seen.keep_tags(|name, value| self.protects(name, value));
        self.vet(&mut seen.obsolete).map(|()| seen)
    }

    async fn check(&self, task: &Task, seen: &Seen, changed: &[String]) -> Result<Action<Arc<Item>>, Failure> {
        let mut action = self.component().check(task, seen, changed.to_vec()).await.map_err(failure)?;
        if let Action::Replace { delete_first, .. } = &mut action {
            self.vet(delete_first)?;
        }
        Ok(action)
    }

    async fn apply(&self, task: &Task, seen: &Seen, intent: &Intent<Arc<Item>>) -> Result<Step, Failure> {
        let port = self.plugin().port(Access::Converge(task.kind.clone()));
        self.component().apply(port, self.scope(), task, seen, intent).await.map_err(failure)
    }

    async fn render(&self, task: &Task, format: Format) -> Result<Rendering, Failure> {
        self.component().render(self.plugin().port(Access::Read), self.scope(), task, format).await.map_err(failure)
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
