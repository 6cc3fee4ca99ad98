//! The sweep of one account, step by step: find, choose, warn, admit, save, delete, report.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, anyhow};
use futures::future::join_all;
use jiff::Timestamp;

use super::namesakes::Namesakes;
use super::neighbours::{self, Neighbours};
use super::patterns::Patterns;
use super::plans::Plans;
use super::removal::{Removal, Taken};
use crate::cli::{Global, Sweep};
use crate::fleet::{self, Found, Regions, Stock, Turn};
use crate::history::Chronicle;
use crate::job::{Job, advice, surroundings};
use crate::plan::Policy;
use crate::report::progress::Progress;
use crate::report::sweep::Row;
use crate::report::{Context, Report};
use crate::scope::Place;
use crate::session::Cluster;
use crate::teardown::Event;

/// What is the same for every account.
#[derive(Clone, Copy)]
pub struct Pass<'a> {
    pub global: &'a Global,
    pub args: &'a Sweep,
    pub patterns: &'a Patterns,
    /// When the sweep began.
    pub now: Timestamp,
    pub progress: &'a Progress,
    pub history: Option<&'a Chronicle>,
    /// These two are off in the preview that may precede the real pass.
    pub yes: bool,
    pub plans: Option<&'a Plans>,
}

/// All that is kept of an account once it is done.
pub struct Swept {
    pub heading: String,
    pub rows: Vec<Row>,
    pub unread: Vec<String>,
    /// Whether `--max-deletes` held it back.
    pub is_refused: bool,
    /// The positions of the `--protect` rules that match here. None if no cluster was listed whole.
    pub matched_rules: Option<BTreeSet<usize>>,
}

impl Pass<'_> {
    pub fn has_effects(&self) -> bool {
        self.yes || self.plans.is_some()
    }

    pub async fn sweep(&self, job: &Job, turn: Turn<'_>) -> Result<Swept> {
        let regions = Regions::connect(job, &self.args.area).await?;
        let first = regions.sessions.first().ok_or_else(|| anyhow!("{}", regions.unreached.join("; ")))?;
        let finding = fleet::take(job, &regions, |name| self.patterns.choose(name));
        let (stock, context) = surroundings::alongside(job, first, finding).await?;
        let Stock { found, mut names, unread } = stock?;
        drop(turn);

        let matched_rules = matched_rules(&job.policy, &found);
        // Among many accounts, a rule may match in another.
        if let Some(matched) = matched_rules.as_ref().filter(|_| job.account.is_none()) {
            job.policy.check_matched(matched)?;
        }
        // A cluster may be there unseen, if all that it has is of a kind that is skipped.
        names.retain(|_, _| job.policy.skip_kinds.is_empty());
        let mut groups = job.stop.or(self.choose(found, &names)).await??;
        let is_refused = admit(&job.policy, &mut groups);
        if let Some(plans) = self.plans.filter(|_| !is_refused) {
            doomed(&mut groups).try_for_each(|found| plans.save(job, found, &context))?;
        }
        let rows = self.settle(job, groups, self.yes && !is_refused, &context).await?;
        let heading = context.sweep_heading(first.cluster("").origin(), regions.sessions.len());
        Ok(Swept { heading, rows, unread, is_refused, matched_rules })
    }

    /// Decides for each name whether it goes.
    async fn choose<'a>(
        &self,
        found: Vec<Found<'a>>,
        names: &BTreeMap<Place, BTreeSet<String>>,
    ) -> Result<Vec<Namesakes<'a>>> {
        let mut groups = Namesakes::group(found);
        for group in &mut groups {
            group.keep_global_resources().await?;
        }
        if let Some(history) = self.history {
            history.review(groups.iter_mut().flat_map(|group| &mut group.found), names, self.yes).await?;
        }
        for group in &mut groups {
            group.decide();
            if let (None, Some(history)) = (&group.spared, self.history) {
                group.spared = history.warn(&mut group.found, self.yes).await?;
            }
        }
        Ok(groups)
    }

    /// Deletes the names that go, side by side, or foresees that. Gives a row for each cluster.
    async fn settle(
        &self,
        job: &Job,
        mut groups: Vec<Namesakes<'_>>,
        deleting: bool,
        context: &Context,
    ) -> Result<Vec<Row>> {
        if !deleting {
            job.stop.or(neighbours::foresee(doomed(&mut groups).collect())).await??;
        }
        let neighbours = Neighbours::new(doomed(&mut groups).map(|found| &*found));
        let observe = |cluster: &Cluster, event: &Event| {
            self.history.iter().for_each(|history| history.observe(cluster, event));
            self.progress.observe(&cluster.session.label(), event);
        };
        let removal = Removal { stop: &job.stop, neighbours: &neighbours, observe: &observe };
        let settle_one = async |group: Namesakes| {
            if group.spared.is_some() {
                return group.spared_rows(self.now, self.yes);
            }
            let clusters = group.found.into_iter().map(|found| Taken::new(found, self.now));
            let taken = if deleting { removal.remove(clusters).await } else { clusters.map(|it| it.0).collect() };
            join_all(taken.into_iter().map(|it| self.row(job, it, context))).await
        };
        Ok(join_all(groups.into_iter().map(settle_one)).await.into_iter().flatten().collect())
    }

    async fn row(&self, job: &Job, Taken { cluster, ledger, summary, .. }: Taken<'_>, context: &Context) -> Row {
        let origin = cluster.origin();
        let mut advice = Vec::from_iter(advice::on_tagging(job, &cluster, &ledger).await);
        advice.extend(advice::on_data(&self.global.typed, &origin, &job.policy, &ledger));
        let context = Context { advice, ..context.clone() };
        Row::taken(summary, Report { origin: &origin, ledger: &ledger, context: &context }, self.args.report.is_some())
    }
}

fn matched_rules(policy: &Policy, found: &[Found]) -> Option<BTreeSet<usize>> {
    let is_any_whole = found.iter().any(|it| it.ledger.problems.is_empty());
    is_any_whole.then(|| policy.matched(found.iter().flat_map(|it| it.plan.items())))
}

fn doomed<'g, 'a>(groups: &'g mut [Namesakes<'a>]) -> impl Iterator<Item = &'g mut Found<'a>> {
    groups.iter_mut().filter(|group| group.spared.is_none()).flat_map(|group| &mut group.found)
}

/// Counts the deletions toward the sweep's limit. Returns whether they pass it.
fn admit(policy: &Policy, groups: &mut [Namesakes]) -> bool {
    doomed(groups).filter_map(|found| found.ledger.admit(policy)).count() > 0
}
