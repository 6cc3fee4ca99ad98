//! When to list again, and when to give up.

use std::time::Duration;

use tokio::time::Instant;

use super::node::Tally;

/// How long nothing but blocked items are tried before khost lists again. Each listing that brings no news makes
/// this four times as long.
const FIRST_STALL: Duration = Duration::from_secs(1);
const LONGEST_STALL: Duration = Duration::from_secs(20);
/// How long nothing may go while something is pending, before khost looks for what might hold it.
/// It is a little more than an instance takes to end, so that an ordinary teardown pays for no such listing.
const QUIET: Duration = Duration::from_secs(50);
/// How long to go on when the cloud refuses nothing, and only goes on showing what it reported gone. A deleted queue
/// may show for a minute.
const PATIENCE: Duration = Duration::from_secs(120);
/// More listings with newcomers than this mean that something keeps making resources.
const MOST_WAVES: usize = 25;
/// How many listings in a row may be doubted, before the last is taken at its word.
const MOST_DOUBTS: u32 = 2;

pub struct Pace {
    last_progress: Instant,
    /// The time since then that went into listings, which is no time spent waiting.
    listing_time: Duration,
    last_listing: Instant,
    stall: Duration,
    waves: usize,
    doubts: u32,
    /// Whether a deletion has been answered since the last listing began.
    pub changed: bool,
    /// Whether a write waits for a listing.
    pub wanted: bool,
    /// Whether the last listing may have lagged, so that the run should not end on it.
    unsettled: bool,
    /// Listings in a row that left something unproved.
    lags: u32,
}

impl Pace {
    pub fn new() -> Self {
        let now = Instant::now();
        Self {
            last_progress: now,
            listing_time: Duration::ZERO,
            last_listing: now,
            stall: FIRST_STALL,
            waves: 0,
            doubts: 0,
            changed: false,
            wanted: false,
            unsettled: false,
            lags: 0,
        }
    }

    pub fn progress(&mut self) {
        (self.last_progress, self.listing_time) = (Instant::now(), Duration::ZERO);
    }

    /// None if there is nothing left to learn.
    pub fn next_listing(&self, tally: &Tally) -> Option<Instant> {
        let calm_since = self.last_progress.max(self.last_listing);
        if self.wanted {
            Some(self.last_listing + FIRST_STALL * self.doubts)
        } else if tally.hopeful > 0 {
            Some(calm_since + QUIET.max(self.waited() / 4))
        } else if tally.troubled > 0 {
            Some(calm_since + self.stall.max(self.waited() / 4))
        } else if self.changed && self.last_progress >= self.last_listing {
            Some(self.last_listing)
        } else if self.unsettled {
            // Another server may answer the next read, so the first repeat is at once.
            let for_lag = FIRST_STALL * (2u32.pow(self.lags.clamp(1, 4) - 1) - 1);
            Some(self.last_listing + for_lag.max(FIRST_STALL * self.doubts))
        } else {
            self.changed.then(|| self.last_listing + self.stall)
        }
    }

    pub fn listing_begins(&mut self) {
        (self.changed, self.wanted) = (false, false);
    }

    pub fn listing_ended(&mut self, began: Instant) {
        self.last_listing = Instant::now();
        self.listing_time += self.last_listing - began.max(self.last_progress);
    }

    /// Whether a listing that failed, or that found a new obstacle, gets another try.
    pub fn doubt(&mut self) -> bool {
        self.doubts += 1;
        self.doubts <= MOST_DOUBTS
    }

    /// Takes in what a whole listing brought. False if newcomers have come too often.
    pub fn learn(&mut self, newcomers: bool, obstacles: bool, unproved: bool) -> bool {
        if !obstacles {
            self.doubts = 0;
        }
        self.unsettled = obstacles && self.doubt() || unproved;
        self.lags = if self.unsettled { self.lags + 1 } else { 0 };
        if newcomers {
            self.progress();
            (self.stall, self.waves) = (FIRST_STALL, self.waves + 1);
        } else {
            self.stall = (self.stall * 4).min(LONGEST_STALL);
        }
        self.waves < MOST_WAVES
    }

    pub fn is_unsettled(&self) -> bool {
        self.unsettled
    }

    pub fn is_out_of_patience(&self) -> bool {
        self.waited() > PATIENCE
    }

    /// As of the last listing.
    fn waited(&self) -> Duration {
        self.last_listing.saturating_duration_since(self.last_progress).saturating_sub(self.listing_time)
    }
}
