//! Finds the rate that one quota allows. No limit applies until the cloud first throttles.

use std::sync::Mutex;
use std::time::Duration;

use tokio::sync::{Notify, Semaphore, SemaphorePermit};
use tokio::time::Instant;

use super::lock;
use crate::provider::Quota;

/// Also bounds how many requests learn of an empty bucket at once.
const MOST_IN_FLIGHT: usize = 24;
/// Requests a second after the first throttle; AWS refills most buckets at 3 to 20.
const FIRST_RATE: f64 = 8.0;
const LEAST_RATE: f64 = 0.5;
/// Above this, timers are too coarse to pace with.
const MOST_RATE: f64 = 500.0;
/// About one request in 25 is throttled at a steady rate. The cloud's bucket saves up what a slow spell leaves.
const GROWTH: f64 = 1.02;
const SHRINKAGE: f64 = 0.6;
/// While nothing gets through, single requests probe this far apart.
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);

pub struct Pacer {
    quota: Quota,
    in_flight: Semaphore,
    /// Held while waiting to go, so that requests go in order.
    queue: tokio::sync::Mutex<()>,
    reopened: Notify,
    state: Mutex<State>,
}

struct State {
    rate: Option<f64>,
    /// The pause between probes, and since when nothing has got through.
    closed: Option<(Duration, Instant)>,
    last_sent: Instant,
    /// The server asked for no request before this.
    held_until: Instant,
    /// Requests sent before the last correction say nothing about it.
    correction: u64,
}

/// Leave to send one request.
pub struct Turn<'a> {
    pacer: &'a Pacer,
    correction: u64,
    _place: Option<SemaphorePermit<'a>>,
}

impl Pacer {
    pub fn new(quota: Quota) -> Self {
        Self {
            quota,
            in_flight: Semaphore::new(MOST_IN_FLIGHT),
            queue: tokio::sync::Mutex::new(()),
            reopened: Notify::new(),
            state: Mutex::new(State {
                rate: None,
                closed: None,
                last_sent: Instant::now(),
                held_until: Instant::now(),
                correction: 0,
            }),
        }
    }

    /// Lets nothing go for this long.
    pub fn hold(&self, wait: Duration) {
        let mut state = lock(&self.state);
        state.held_until = state.held_until.max(Instant::now() + wait);
    }

    pub async fn turn(&self) -> Turn<'_> {
        let _first = self.queue.lock().await;
        let place = self.in_flight.acquire().await.ok();
        loop {
            let reopened = self.reopened.notified();
            let due = {
                let mut state = lock(&self.state);
                let spacing = state.rate.map_or(Duration::ZERO, |rate| Duration::from_secs_f64(1.0 / rate));
                let due = state.last_sent + spacing.max(state.closed.map_or(Duration::ZERO, |(pause, _)| pause));
                let due = due.max(state.held_until);
                if due <= Instant::now() {
                    state.last_sent = Instant::now();
                    return Turn { pacer: self, correction: state.correction, _place: place };
                }
                due
            };
            let _ = tokio::time::timeout_at(due, reopened).await;
        }
    }
}

impl Turn<'_> {
    pub fn admitted(self) {
        let mut state = lock(&self.pacer.state);
        if self.correction == state.correction {
            state.rate = state.rate.map(|rate| rate * GROWTH).filter(|&rate| rate < MOST_RATE);
            if state.closed.take().is_some() {
                self.pacer.reopened.notify_waiters();
            }
        }
    }

    /// Returns how long nothing has got through.
    pub fn throttled(self) -> Duration {
        let mut state = lock(&self.pacer.state);
        if self.correction == state.correction {
            state.correction += 1;
            state.last_sent = Instant::now();
            if state.closed.is_none() && self.pacer.quota == Quota::Bucket {
                state.rate = Some(state.rate.map_or(FIRST_RATE, |rate| (rate * SHRINKAGE).max(LEAST_RATE)));
            }
            let longer = |(pause, since): (Duration, Instant)| ((pause * 2).min(LONGEST_PAUSE), since);
            state.closed = Some(state.closed.map_or((FIRST_PAUSE, Instant::now()), longer));
        }
        state.closed.map_or(Duration::ZERO, |(_, since)| since.elapsed())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Sends `requests` at once to a cloud 150 ms away. Returns virtual seconds and throttles.
    async fn drain(quota: Quota, requests: usize, admit: impl FnMut(f64) -> bool) -> (f64, usize) {
        let (pacer, start, cloud) = (Pacer::new(quota), Instant::now(), Mutex::new((admit, 0)));
        let one = async || {
            loop {
                let turn = pacer.turn().await;
                tokio::time::sleep(Duration::from_millis(150)).await;
                let mut cloud = lock(&cloud);
                if cloud.0(start.elapsed().as_secs_f64()) {
                    return turn.admitted();
                }
                cloud.1 += 1;
                turn.throttled();
            }
        };
        futures::future::join_all((0..requests).map(|_| one())).await;
        (start.elapsed().as_secs_f64(), lock(&cloud).1)
    }

    #[tokio::test(start_paused = true)]
    async fn settles_on_a_buckets_rate() {
        for (burst, rate) in [(10.0, 1.0), (20.0, 3.0), (5.0, 5.0), (100.0, 5.0), (100.0, 20.0)] {
            let (mut tokens, mut then) = (burst, 0.0);
            let bucket = |now: f64| {
                (tokens, then) = (f64::min(burst, tokens + (now - then) * rate), now);
                let admitted = tokens >= 1.0;
                tokens -= f64::from(u8::from(admitted));
                admitted
            };
            let (seconds, throttles) = drain(Quota::Bucket, 600, bucket).await;
            assert!(seconds < 1.1 * (600.0 - burst) / rate, "{rate}/s took {seconds} s");
            assert!(throttles < 90, "{rate}/s had {throttles} throttles");
        }
    }

    #[tokio::test(start_paused = true)]
    async fn holds_for_the_longest_wait_asked_and_no_longer() {
        let (pacer, start) = (Pacer::new(Quota::Bucket), Instant::now());
        pacer.hold(Duration::from_secs(30));
        pacer.hold(Duration::from_secs(2));
        pacer.turn().await.admitted();
        pacer.turn().await.admitted();
        assert_eq!(start.elapsed().as_secs(), 30);
    }

    #[tokio::test(start_paused = true)]
    async fn outlasts_a_window_and_then_goes_at_full_speed() {
        let mut used = [0; 9];
        let window = |now: f64| {
            used[now as usize / 60] += 1;
            used[now as usize / 60] <= 300
        };
        let (seconds, throttles) = drain(Quota::Window, 600, window).await;
        assert!((60.0..66.0).contains(&seconds) && throttles < 70, "{seconds} s, {throttles} throttles");
    }
}
