//! The deletion of one name in one account: each region's cluster, what a neighbour held, and then what is global.

use anyhow::{Result, bail};
use futures::future::join_all;
use jiff::Timestamp;

use super::namesakes::global;
use super::neighbours::Neighbours;
use crate::fleet::Found;
use crate::item::{Claim, Key};
use crate::plan::age::Spared;
use crate::plan::{Action, Cause, Plan, Policy};
use crate::report::sweep::Summary;
use crate::session::Cluster;
use crate::stop::Stop;
use crate::teardown::ledger::{Ledger, Record};
use crate::teardown::{self, Cloud, Event};

/// A cluster that the sweep takes.
pub struct Taken<'a> {
    pub cluster: Cluster<'a>,
    pub ledger: Ledger,
    /// As it was found.
    pub summary: Summary,
    policy: Policy,
}

impl<'a> Taken<'a> {
    pub fn new(found: Found<'a>, now: Timestamp) -> (Self, Plan) {
        let summary = found.summary(now);
        let Found { cluster, plan, ledger, mut policy, .. } = found;
        policy.selection.is_settled = true;
        (Self { cluster, ledger, summary, policy }, plan)
    }

    fn was_to_delete(&self, key: &Key) -> bool {
        self.ledger.records.get(key).is_some_and(|record| record.entry.action == Action::Delete)
    }
}

pub struct Removal<'a> {
    pub stop: &'a Stop,
    pub neighbours: &'a Neighbours,
    /// Sees every event of every teardown.
    pub observe: &'a dyn Fn(&Cluster, &Event),
}

impl Removal<'_> {
    pub async fn remove<'a>(&self, namesakes: impl Iterator<Item = (Taken<'a>, Plan)>) -> Vec<Taken<'a>> {
        let mut torn = join_all(namesakes.map(|(taken, plan)| self.remove_one(taken, plan))).await;
        if let Err(error) = self.remove_global_resources(&mut torn).await {
            torn[0].ledger.problems.push(format!("{error:#}"));
        }
        torn
    }

    async fn remove_one<'a>(&self, mut taken: Taken<'a>, plan: Plan) -> Taken<'a> {
        let Taken { cluster, ledger, policy, .. } = &mut taken;
        cluster.tear_down(policy, self.stop, plan, ledger, |event| (self.observe)(cluster, event)).await;
        let mut awaited = Default::default();
        while self.neighbours.free(&taken.cluster, &taken.ledger, &mut awaited).await {
            // What remains is about to be counted again.
            let remaining = taken.ledger.deletions().filter(|record| record.remains());
            taken.policy.withdraw(remaining.map(|record| record.entry.item.weight()).sum());
            match self.again(&taken, &taken.policy).await {
                Ok(later) => taken.ledger.continue_with(later),
                Err(error) => taken.ledger.problems.push(format!("what a neighbour held stays, since {error:#}")),
            }
        }
        taken
    }

    /// Each of their teardowns left the global resources to the others. Once all have gone, the first takes those too.
    async fn remove_global_resources(&self, torn: &mut [Taken<'_>]) -> Result<()> {
        let records = || torn.iter().flat_map(|it| it.ledger.records.values());
        let is_regional = |record: &Record| !record.entry.item.traits.global;
        let was_left = |it: &Record| it.entry.action == Action::Skip || it.entry.item.claim == Claim::Shared;
        let is_stuck = torn.iter().any(|it| !it.ledger.problems.is_empty() || it.ledger.interruption.is_some())
            || records().any(|it| is_regional(it) && (it.remains() || it.entry.cause == Some(Cause::Rule)));
        if torn.len() == 1 || is_stuck || !records().any(|it| !is_regional(it) && was_left(it)) {
            return Ok(());
        }
        let is_needed = |record: &Record| matches!(record.entry.cause, Some(Cause::Rule | Cause::Data));
        let kept_elsewhere = torn[1..].iter().flat_map(|it| global(&it.cluster, &it.ledger, is_needed)).collect();
        let last = self.again(&torn[0], &Policy { kept_elsewhere, ..torn[0].policy.clone() }).await;
        let last = last.map_err(|error| anyhow::anyhow!("its global resources stay, since {error:#}"))?;
        for Taken { ledger, .. } in &mut torn[1..] {
            ledger.records.retain(|key, record| !was_left(record) || !last.records.contains_key(key));
        }
        torn[0].ledger.continue_with(last);
        Ok(())
    }

    /// Lists the cluster afresh, and deletes what can go now.
    async fn again(&self, taken: &Taken<'_>, policy: &Policy) -> Result<Ledger> {
        let cluster = &taken.cluster;
        let memory = cluster.recall(policy)?;
        let listing = self.stop.or(cluster.list(memory.remembered())).await?;
        let (mut plan, mut ledger) = teardown::survey(cluster, listing, policy, &memory).await?;
        // What had a date may have gone by now.
        let is_known = plan.deletions().all(|item| taken.was_to_delete(&item.key));
        plan.spared.take_if(|reason| *reason == Spared::UnknownAge && is_known);
        if let Some(reason) = &plan.spared {
            bail!("{reason}");
        }
        cluster.tear_down(policy, self.stop, plan, &mut ledger, |event| (self.observe)(cluster, event)).await;
        Ok(ledger)
    }
}
