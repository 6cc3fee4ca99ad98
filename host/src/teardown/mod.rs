//! Deletes a plan and proves it gone. Knows neither WebAssembly nor HTTP, so it runs on a virtual clock too.

mod executor;
pub mod journal;
pub mod ledger;
mod recovery;
#[cfg(test)]
mod simulation;

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use tokio::time::Instant;

use self::executor::Executor;
use self::ledger::{Ledger, Status};
pub use self::recovery::{Memory, look_up};
use crate::discovery::Listing;
use crate::item::{Fault, Item, Progress, Watch};
use crate::plan::{Plan, Policy};
use crate::stop::Stop;

/// The most items of one `poll` call, as the interface promises.
const MOST_POLLED: usize = 1000;
/// How long a round goes on with nothing but blocked items before khost lists again. It doubles.
const FIRST_STALL: Duration = Duration::from_secs(1);
const LONGEST_STALL: Duration = Duration::from_secs(20);
/// How long to go on when nothing goes and no blocker is known. Clouds let go of things within a minute.
const PATIENCE: Duration = Duration::from_secs(80);
/// More rounds than this mean that something keeps making resources.
const MOST_ROUNDS: usize = 25;

pub type Answers = Result<Vec<Progress>, Fault>;

/// One cluster's resources. A call's items share a kind, and answers come one per item.
pub trait Cloud {
    fn max_batch(&self, kind: &str) -> usize;
    fn cadence(&self, kind: &str) -> Cadence;
    async fn list(&self) -> Listing;
    async fn delete(&self, items: Vec<Arc<Item>>) -> Answers;
    async fn poll(&self, watches: Vec<Watch>) -> Answers;
}

/// The pause between polls is a share of the time waited so far, up to a limit.
#[derive(Clone, Copy)]
pub struct Cadence {
    pub share: f64,
    pub longest: Duration,
}

pub enum Event<'a> {
    /// These are about to be deleted.
    Round(&'a [Arc<Item>]),
    /// Sent before the call, so that a journal never lags behind the cloud.
    Starting(&'a [Arc<Item>]),
    Gone(&'a Item),
    Failed(&'a Item, &'a Fault),
    Checking,
}

pub struct Teardown<'a, C> {
    pub cloud: &'a C,
    pub policy: &'a Policy,
    pub stop: &'a Stop,
    pub observe: &'a dyn Fn(Event),
}

/// Plans from a fresh listing, and from what only `memory` still knows of.
pub async fn survey(
    cloud: &impl Cloud,
    mut listing: Listing,
    policy: &Policy,
    memory: &Memory,
) -> Result<(Plan, Ledger)> {
    let missing = recovery::reconcile(cloud, &mut listing, memory).await;
    let plan = policy.plan(listing)?;
    let mut ledger = Ledger::default();
    // A journal's leftovers are old news; a saved plan's are owed an answer.
    let approved = |item: &Item| policy.approved.as_ref().is_some_and(|approved| approved.contains_key(&item.key));
    ledger.take_in(&plan, missing.into_iter().filter(|(item, _)| approved(item)));
    Ok((plan, ledger))
}

impl<C: Cloud> Teardown<'_, C> {
    /// Deletes, checks and lists again, until a listing shows nothing more to do.
    pub async fn run(&self, mut plan: Plan, ledger: &mut Ledger) {
        let start = Instant::now();
        let (mut last_progress, mut stall, mut most_gone) = (start, FIRST_STALL, ledger.gone());
        for round in 0.. {
            let work = ledger.work();
            if !ledger.problems.is_empty() || work.is_empty() || last_progress.elapsed() > PATIENCE {
                break;
            }
            if let Some(problem) = self.objection(round, ledger) {
                ledger.problems.push(problem);
                break;
            }
            (self.observe)(Event::Round(&work));
            let round_start = Instant::now();
            Executor::new(self, &plan, ledger, start).run(stall).await;
            if ledger.gone() > most_gone {
                (last_progress, stall, most_gone) = (Instant::now(), FIRST_STALL, ledger.gone());
            } else {
                // Listings lag behind deletions, and asking at once would only show the same again.
                let _ = self.stop.or(tokio::time::sleep_until(round_start + stall)).await;
                stall = (stall * 2).min(LONGEST_STALL);
            }
            if let Some(reason) = self.stop.reason() {
                ledger.interruption = Some(reason.into());
                break;
            }
            (self.observe)(Event::Checking);
            match self.stop.or(self.check(ledger)).await {
                Ok(Ok(next)) => plan = next,
                Ok(Err(error)) => ledger.problems.push(format!("{error:#}")),
                Err(reason) => {
                    ledger.interruption = Some(reason.to_string());
                    break;
                }
            }
        }
        ledger.close(start.elapsed());
    }

    fn objection(&self, round: usize, ledger: &Ledger) -> Option<String> {
        if round >= MOST_ROUNDS {
            return Some("resources keep appearing. Stop whatever makes them, and run again".into());
        }
        self.policy.over_limit(ledger.deletions().count())
    }

    /// Looks up by id all that was reported gone, and lists again.
    async fn check(&self, ledger: &mut Ledger) -> Result<Plan> {
        let unchecked = ledger.deletions().filter(|record| record.status == Status::Gone && !record.checked);
        let unchecked = unchecked.map(|record| record.entry.item.clone()).collect();
        let (by_id, mut listing) = tokio::join!(recovery::look_up(self.cloud, unchecked), self.cloud.list());
        let missing = recovery::reconcile(self.cloud, &mut listing, &ledger.memory()).await;
        let mut survivors = Vec::new();
        for (item, progress) in by_id {
            match progress {
                Progress::Gone => ledger.confirm(&item.key),
                Progress::Failed(fault) => listing.gaps.push(recovery::gap(&item, fault)),
                Progress::Pending(_) | Progress::Blocked(_) | Progress::Present(_) => survivors.push(item),
            }
        }
        listing.items = crate::item::merge(listing.items.into_iter().chain(survivors));
        let plan = self.policy.plan(listing)?;
        ledger.take_in(&plan, missing);
        Ok(plan)
    }
}
