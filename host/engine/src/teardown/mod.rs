//! Deletes a plan and proves it gone.

mod check;
mod executor;
pub mod journal;
mod lane;
pub mod ledger;
mod node;
mod pace;
mod recovery;
mod schedule;

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;

use self::executor::Executor;
pub use self::lane::Cadence;
use self::ledger::Ledger;
pub use self::recovery::{Memory, look_up};
use crate::item::{Fault, Item, Key, Progress, Watch};
use crate::listing::Listing;
use crate::plan::{Plan, Policy};
use crate::stop::Stop;

/// The most items of one `poll` call, as the interface promises.
const MOST_POLLED: usize = 1000;

pub type Answers = Result<Vec<Progress>, Fault>;

/// One cluster's resources. A call's items share a kind, and answers come one per item.
#[expect(async_fn_in_trait, reason = "a teardown runs on one task, so its futures need not be `Send`")]
pub trait Cloud {
    fn max_batch(&self, kind: &str) -> usize;
    fn cadence(&self, kind: &str) -> Cadence;
    /// Whether anyone else can change it during a run. Nobody can change a recording.
    fn is_live(&self) -> bool;
    /// Whether a refusal can pass, so that it is worth waiting out.
    fn can_relent(&self) -> bool {
        self.is_live()
    }
    /// `remembered` is all that was ever shown as owned, gone or not.
    async fn list(&self, remembered: Vec<Arc<Item>>) -> Listing;
    async fn delete(&self, items: Vec<Arc<Item>>) -> Answers;
    async fn poll(&self, watches: Vec<Watch>) -> Answers;
}

pub enum Event<'a> {
    /// These are about to be deleted.
    Round(&'a [Arc<Item>]),
    /// A listing shows these as the cluster's, and only the cloud or users' data keeps any of them.
    Proved(&'a [Arc<Item>]),
    /// These were the cluster's, until people changed something.
    Released(&'a [Key]),
    /// One batch. Sent before the call, so that a journal never lags behind the cloud.
    Starting(&'a [Arc<Item>]),
    /// What that batch takes along.
    Carrying(&'a [Arc<Item>]),
    /// The cloud refused a deletion outright, so it ends none of these.
    Refused(&'a [Arc<Item>]),
    /// Now and then: what is taking time.
    Awaiting(&'a [Awaited<'a>]),
    Gone(&'a Item),
    /// It went, and not by anything that this run did.
    AlreadyGone(&'a Item),
    Failed(&'a Item, &'a Fault),
    Checking,
}

/// A deletion that is under way, or that the cloud refuses though no holder is known.
pub struct Awaited<'a> {
    pub item: &'a Item,
    pub refusal: Option<&'a str>,
    pub ticket: Option<&'a str>,
    pub waited: Duration,
}

pub struct Teardown<'a, C> {
    pub cloud: &'a C,
    pub policy: &'a Policy,
    pub stop: &'a Stop,
    pub observe: &'a dyn Fn(Event),
}

/// Plans from a run's first listing, and from what only `memory` still knows of.
pub async fn survey(
    cloud: &impl Cloud,
    mut listing: Listing,
    policy: &Policy,
    memory: &Memory,
) -> Result<(Plan, Ledger)> {
    let (recalled, missing) = recovery::resume(cloud, &mut listing, memory).await;
    let mut ledger = Ledger::remembering(memory, &listing, recalled);
    let plan = policy.plan(listing, &ledger.history)?;
    // A journal's leftovers are old news; a saved plan's are owed an answer.
    let approved = |item: &Item| policy.approved.as_ref().is_some_and(|approved| approved.contains_key(&item.key));
    ledger.take_in(&plan, missing.into_iter().filter(|(item, _)| approved(item)));
    Ok((plan, ledger))
}

impl<C: Cloud> Teardown<'_, C> {
    /// Deletes, checks and lists again, until a listing shows nothing more to do.
    pub async fn run(&self, plan: Plan, ledger: &mut Ledger) {
        Executor::new(self, plan, ledger).run().await;
    }
}
