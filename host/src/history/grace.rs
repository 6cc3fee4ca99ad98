//! Warn, then delete.

use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;

use super::line::Happening;
use super::notice::Notice;
use super::notifier::Notifier;
use super::{Chronicle, to_the_second};
use crate::fleet::Found;
use crate::plan::age::Spared;

pub struct Grace {
    pub period: Duration,
    /// A preview needs none.
    pub notifier: Option<Notifier>,
}

impl Grace {
    fn end(&self, notified: Timestamp) -> Timestamp {
        notified.checked_add(self.period).unwrap_or(Timestamp::MAX)
    }
}

impl Chronicle {
    /// For the clusters of one name in an account, which nothing else spares: gives each notice that is owed, and
    /// says why they must wait, if they must. They share their IAM and DNS, so they go together.
    pub async fn warn(&self, namesakes: &mut [Found<'_>], yes: bool) -> Result<Option<Spared>> {
        let Some(grace) = &self.grace else { return Ok(None) };
        let mut times = Vec::new();
        for found in namesakes.iter_mut().filter(|found| found.plan.deletions().next().is_some()) {
            let notified = self.notify(found, grace, yes).await?;
            found.dates.notified = notified.map(to_the_second);
            times.push(notified);
        }
        let is_untold = times.contains(&None);
        if is_untold && yes {
            return Ok(Some(Spared::Waiting("its owner could not be told".into())));
        }
        let Some(latest) = times.into_iter().map(|it| it.unwrap_or_else(Timestamp::now)).max() else { return Ok(None) };
        let end = to_the_second(grace.end(latest));
        namesakes.iter_mut().for_each(|found| found.dates.delete_after = Some(end.clone()));
        if grace.period.is_zero() {
            return Ok(None);
        }
        // By the sweep's start, since a keep-until that was set after the listing would not be seen.
        if grace.end(latest) > self.began {
            let told = if is_untold { "--yes would tell its owner" } else { "its owner was told" };
            return Ok(Some(Spared::Waiting(format!("{told}, and it goes after {end}"))));
        }
        // Even with --older-than 0s, a successor that is made during the teardown has had no notice.
        for limit in namesakes.iter_mut().filter_map(|found| found.policy.age.as_mut()) {
            limit.older_than = limit.older_than.max(Duration::from_secs(1));
        }
        Ok(None)
    }

    /// The time of the notice that counts. With `yes` one is given if there is none, and a failure is the cluster's.
    async fn notify(&self, found: &mut Found<'_>, grace: &Grace, yes: bool) -> Result<Option<Timestamp>> {
        let _turn = self.recorder.turn(yes).await?;
        let sight = self.sight(found, yes)?;
        self.recorder.expect(sight.heading.clone());
        let Some(notifier) = grace.notifier.as_ref().filter(|_| yes && sight.notified.is_none()) else {
            return Ok(sight.notified);
        };
        let mut notice = serde_json::to_vec(&Notice::new(found, grace.end(Timestamp::now())).await)?;
        notice.push(b'\n');
        if let Err(error) = notifier.send(notice).await {
            found.ledger.problems.push(format!("no notice was given: {error:#}"));
            return Ok(None);
        }
        let (keep_tags, fingerprints) = (sight.terms.keep_tags, sight.terms.going);
        let time = self.recorder.write(&sight.heading, Happening::Notice { keep_tags, fingerprints })?;
        self.recorder.sync()?;
        Ok(Some(time))
    }
}
