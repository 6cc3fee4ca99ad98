//! Lets the teardowns of a sweep share their listings, so that the account is read once for all that are waiting.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use khost_engine::listing::Listing;
use tokio::sync::{Mutex, Notify, oneshot};
use tokio::time::{Instant, timeout};

use crate::discovery::Sought;
use crate::item::Item;

/// A listing waits for company about as long as the last one took, within these limits.
const SHORTEST_WAIT: Duration = Duration::from_secs(1);
const LONGEST_WAIT: Duration = Duration::from_secs(20);

struct Request {
    cluster: String,
    remembered: Vec<Arc<Item>>,
    reply: oneshot::Sender<Listing>,
}

#[derive(Default)]
pub struct Turns {
    waiting: RefCell<Vec<Request>>,
    /// The teardowns that are running, and so will ask sooner or later.
    members: Cell<usize>,
    changed: Notify,
    /// Held by the one that lists for all. It says how long the last listing took.
    turn: Mutex<Duration>,
}

/// While this lives, others wait a little for its cluster.
pub struct Membership<'a>(&'a Turns);

impl Drop for Membership<'_> {
    fn drop(&mut self) {
        self.0.members.update(|members| members - 1);
        self.0.changed.notify_waiters();
    }
}

impl Turns {
    pub fn join(&self) -> Membership<'_> {
        self.members.update(|members| members + 1);
        Membership(self)
    }

    /// One cluster's part of a listing that begins after this call.
    pub async fn list(
        &self,
        cluster: &str,
        remembered: Vec<Arc<Item>>,
        list_all: impl AsyncFn(&Sought) -> BTreeMap<String, Listing>,
    ) -> Listing {
        loop {
            let (reply, mut answer) = oneshot::channel();
            self.waiting.borrow_mut().push(Request { cluster: cluster.into(), remembered: remembered.clone(), reply });
            self.changed.notify_waiters();
            let answer = tokio::select! {
                biased;
                answer = &mut answer => answer,
                mut last_took = self.turn.lock() => {
                    *last_took = self.serve(*last_took, &list_all).await;
                    answer.await
                }
            };
            // With no answer, the teardown that was listing for all has ended. Another takes over.
            if let Ok(listing) = answer {
                return listing;
            }
        }
    }

    async fn serve(
        &self,
        last_took: Duration,
        list_all: &impl AsyncFn(&Sought) -> BTreeMap<String, Listing>,
    ) -> Duration {
        let all_are_waiting = async {
            while self.waiting.borrow().len() < self.members.get() {
                self.changed.notified().await;
            }
        };
        let _ = timeout(last_took.clamp(SHORTEST_WAIT, LONGEST_WAIT), all_are_waiting).await;
        let (mut requests, start) = (self.waiting.take(), Instant::now());
        requests.retain(|request| !request.reply.is_closed());
        let sought = requests.iter_mut().map(|it| (it.cluster.clone(), std::mem::take(&mut it.remembered))).collect();
        let mut listings = list_all(&sought).await;
        for Request { cluster, reply, .. } in requests {
            if let Some(listing) = listings.remove(&cluster) {
                let _ = reply.send(listing);
            }
        }
        start.elapsed()
    }
}

#[cfg(test)]
mod tests {
    use tokio::time::sleep;

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn clusters_that_ask_together_share_one_listing_and_a_slow_one_holds_up_none() {
        let (turns, sizes) = (Turns::default(), RefCell::new(Vec::new()));
        let list_all = async |sought: &Sought| {
            sizes.borrow_mut().push(sought.len());
            sleep(Duration::from_secs(2)).await;
            sought
                .keys()
                .map(|name| (name.clone(), Listing { notes: vec![name.clone()], ..Listing::default() }))
                .collect()
        };
        let ask = async |(name, millis): (&str, u64)| {
            let _member = turns.join();
            sleep(Duration::from_millis(millis)).await;
            assert_eq!(turns.list(name, Vec::new(), &list_all).await.notes, [name]);
        };
        futures::future::join_all([("a", 10), ("b", 300), ("c", 600), ("slow", 60_000)].map(ask)).await;
        assert_eq!(sizes.into_inner(), [3, 1]);
    }
}
