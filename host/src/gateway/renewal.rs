//! A credential that is fetched again before it runs out, and kept if that fails while it is still good.

use std::sync::Mutex;
use std::time::Duration;

use anyhow::Result;
use tokio::time::Instant;

use super::lock;
use crate::provider::Issued;

/// A credential is renewed this long before it expires, or halfway if it is shorter-lived.
const MARGIN: Duration = Duration::from_secs(120);
/// Between fetches, when they fail or give what has all but expired.
const LEAST_PAUSE: Duration = Duration::from_secs(1);
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(10);
/// Longer than any run, and short enough to add to the time.
const LONGEST_LIFE: Duration = Duration::from_secs(365 * 86_400);

#[derive(Clone)]
struct Held<T> {
    value: T,
    fetched: Instant,
    renew: Instant,
    expires: Instant,
}

#[derive(Default)]
pub struct Renewing<T> {
    held: Mutex<Option<Held<T>>>,
    fetching: tokio::sync::Mutex<()>,
}

impl<T: Clone> Renewing<T> {
    fn good_until(&self, limit: fn(&Held<T>) -> Instant) -> Option<T> {
        lock(&self.held).as_ref().filter(|held| Instant::now() < limit(held)).map(|held| held.value.clone())
    }

    pub async fn get(&self, fetch: impl Future<Output = Result<Issued<T>>>) -> Result<T> {
        if let Some(value) = self.good_until(|held| held.renew) {
            return Ok(value);
        }
        let _alone = match (self.fetching.try_lock(), self.good_until(|held| held.expires)) {
            (Ok(alone), _) => alone,
            // A slow renewal holds up only the request that began it.
            (Err(_), Some(value)) => return Ok(value),
            (Err(_), None) => self.fetching.lock().await,
        };
        if let Some(value) = self.good_until(|held| held.renew) {
            return Ok(value);
        }
        let fetched = fetch.await;
        let (now, mut held) = (Instant::now(), lock(&self.held));
        match (fetched, held.as_mut().filter(|held| now < held.expires)) {
            (Ok(Issued { value, lasts }), _) => {
                tracing::debug!(?lasts, "fetched credentials");
                let lasts = lasts.unwrap_or(LONGEST_LIFE).min(LONGEST_LIFE);
                let renew = now + (lasts - MARGIN.min(lasts / 2)).max(LEAST_PAUSE);
                *held = Some(Held { value: value.clone(), fetched: now, renew, expires: now + lasts });
                Ok(value)
            }
            // The error is not logged, since a credential's source may have printed anything.
            (Err(_), Some(old)) => {
                tracing::warn!("could not renew the credentials; the old ones are still good");
                old.renew = old.expires.min(now + PAUSE_AFTER_FAILURE);
                Ok(old.value.clone())
            }
            (Err(error), None) => Err(error),
        }
    }

    /// Forgets the credential with which a request that began at `sent` was refused, unless it has been renewed since.
    pub fn refused(&self, sent: Instant) {
        lock(&self.held).take_if(|held| held.fetched <= sent);
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    /// Asks once a second. Returns how many fetches there were, and the first second with no credential.
    async fn ask_for(seconds: u64, lasts: u64, fails_from: u64) -> (u32, Option<u64>) {
        let (renewing, fetches) = (Renewing::default(), Cell::new(0));
        for second in 0..seconds {
            let fetch = async {
                fetches.set(fetches.get() + 1);
                anyhow::ensure!(second < fails_from);
                Ok(Issued { value: (), lasts: Some(Duration::from_secs(lasts)) })
            };
            if renewing.get(fetch).await.is_err() {
                return (fetches.get(), Some(second));
            }
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
        (fetches.get(), None)
    }

    #[tokio::test(start_paused = true)]
    async fn credentials_are_renewed_ahead_of_time_and_short_ones_halfway() {
        assert_eq!(ask_for(780, 900, u64::MAX).await, (1, None));
        assert_eq!(ask_for(781, 900, u64::MAX).await, (2, None));
        assert_eq!(ask_for(90, 60, u64::MAX).await, (3, None));
    }

    #[tokio::test(start_paused = true)]
    async fn a_failed_renewal_matters_only_once_the_old_credentials_expire() {
        assert_eq!(ask_for(1000, 900, 1).await, (14, Some(900)));
    }
}
