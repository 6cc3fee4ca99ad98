//! One cluster in one region of one account.

use std::collections::BTreeMap;

use anyhow::Result;
use jiff::Timestamp;
use khost_engine::listing::Listing;

use crate::plan::age::Spared;
use crate::plan::{History, Plan, Policy};
use crate::report::sweep::{Dates, Summary};
use crate::scope::Place;
use crate::session::Cluster;
use crate::teardown::ledger::Ledger;
use crate::teardown::{self, Memory};

pub struct Found<'a> {
    pub cluster: Cluster<'a>,
    pub plan: Plan,
    pub ledger: Ledger,
    /// The job's, with what holds for this cluster alone.
    pub policy: Policy,
    pub dates: Dates,
    /// In a sweep for leftovers: the whole cluster, whose state, tags and age choose it.
    whole: Option<Plan>,
    /// What the plan was made from.
    listing: Listing,
    memory: Memory,
}

impl<'a> Found<'a> {
    /// `whole` is for when `listing` has only the cluster's leftovers.
    pub(super) async fn survey(
        cluster: Cluster<'a>,
        mut listing: Listing,
        whole: Option<Listing>,
        policy: &Policy,
        memory: Memory,
    ) -> Result<Self> {
        let plan_whole =
            |whole| Policy { leftovers: false, ..policy.clone() }.plan(whole, &History::resuming(memory.items.keys()));
        let (whole, mut policy) = (whole.map(plan_whole).transpose()?, policy.clone());
        if let Some(whole) = &whole {
            // What could not be listed may be what would have spared it.
            let unseen = whole.gaps.iter().filter(|gap| !listing.gaps.contains(gap) && !gap.is_wrong_place());
            listing.gaps.extend(Vec::from_iter(unseen.cloned()));
            policy.selection.is_settled = true;
        }
        let (plan, ledger) = teardown::survey(&cluster, listing.clone(), &policy, &memory).await?;
        let mut found = Self { cluster, plan, ledger, policy, dates: Dates::default(), whole, listing, memory };
        found.heed_the_whole();
        Ok(found)
    }

    fn heed_the_whole(&mut self) {
        let Some(whole) = &self.whole else { return };
        let own = self.plan.spared.take().filter(|reason| *reason != Spared::UnknownAge);
        self.plan.spared = own.into_iter().chain(whole.spared.clone()).min();
        self.plan.owner = whole.owner.clone().or(self.plan.owner.take());
    }

    /// Judges the same listing again, after a change to its policy.
    pub async fn plan_again(&mut self) -> Result<()> {
        let listing = self.listing.clone();
        (self.plan, self.ledger) = teardown::survey(&self.cluster, listing, &self.policy, &self.memory).await?;
        self.heed_the_whole();
        Ok(())
    }

    /// What the clusters have in common that share their global resources.
    pub fn name_in_account(&self) -> (String, Place) {
        (self.cluster.name.clone(), self.cluster.session.place().in_region(""))
    }

    /// Whether there is nothing to delete and nothing to complain of. In a sweep for leftovers it may still run.
    pub fn is_empty(&self) -> bool {
        self.plan.owned().next().is_none() && self.ledger.problems.is_empty()
    }

    /// All of the cluster, in a sweep for leftovers too.
    pub fn whole(&self) -> &Plan {
        self.whole.as_ref().unwrap_or(&self.plan)
    }

    pub fn summary(&self, now: Timestamp) -> Summary {
        let mut kinds = BTreeMap::new();
        for item in self.plan.owned() {
            *kinds.entry(item.key.kind.clone()).or_default() += 1;
        }
        Summary {
            name: self.cluster.name.clone(),
            account: self.cluster.session.account(),
            owner: self.plan.owner.clone(),
            region: self.cluster.session.setting("region"),
            installers: self.plan.installers.clone(),
            state: self.plan.outline.state.word(),
            networks: self.plan.outline.networks.clone(),
            age_seconds: self.whole().age_seconds(now),
            idle_seconds: self.whole().idle_seconds(now),
            resources: self.plan.owned().count(),
            kinds,
            problems: self.ledger.problems.clone(),
            dates: self.dates.clone(),
            is_resumed: self.ledger.has_acted(),
        }
    }
}
