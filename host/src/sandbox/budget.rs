//! What one call has used of its limits.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use tokio::time::Instant;

use super::engine::TICK;
use crate::config::Limits;

const MOST_MEMORIES: usize = 4;
const MOST_TABLES: usize = 64;
/// Language runtimes link a few dozen core modules into one component.
const MOST_CORE_INSTANCES: usize = 256;

/// A limit that a call went past.
#[derive(Debug, thiserror::Error)]
pub enum Overrun {
    #[error("the plugin went past its memory limit of {0} MiB (limits.memory-mib in the configuration)")]
    Memory(u32),
    #[error("the plugin went past its time limit of {0} s (limits.seconds in the configuration)")]
    Time(u32),
    #[error("the plugin went past its limit of {0} requests (limits.requests in the configuration)")]
    Requests(u32),
    #[error("the plugin went past its result size limit of {0} MiB (limits.result-mib in the configuration)")]
    Result(u32),
}

/// One allowance for all of an instance's memories and tables.
pub struct Memory {
    left: usize,
    mib: u32,
}

impl Memory {
    pub fn new(limits: &Limits) -> Self {
        Self { left: limits.memory(), mib: limits.memory_mib.get() }
    }

    fn take(&mut self, bytes: usize) -> wasmtime::Result<bool> {
        self.left = self.left.checked_sub(bytes).ok_or(Overrun::Memory(self.mib))?;
        Ok(true)
    }
}

impl wasmtime::ResourceLimiter for Memory {
    fn memory_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        self.take(desired.saturating_sub(current))
    }

    fn table_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        self.take(desired.saturating_sub(current).saturating_mul(size_of::<usize>()))
    }

    fn instances(&self) -> usize {
        MOST_CORE_INSTANCES
    }

    fn memories(&self) -> usize {
        MOST_MEMORIES
    }

    fn tables(&self) -> usize {
        MOST_TABLES
    }
}

/// A stopwatch that stands still while the guest waits for the cloud. Unlike fuel, it counts sleeping too.
pub struct OwnTime(Mutex<(Duration, Option<Instant>)>);

impl OwnTime {
    pub fn start() -> Self {
        Self(Mutex::new((Duration::ZERO, Some(Instant::now()))))
    }

    /// Waits for `work` without counting the time.
    pub async fn excluding<T>(&self, work: impl Future<Output = T>) -> T {
        let spent = self.spent();
        self.set(spent, None);
        let result = work.await;
        self.set(spent, Some(Instant::now()));
        result
    }

    pub async fn reaches(&self, limit: Duration) {
        while let Some(left) = limit.checked_sub(self.spent()) {
            tokio::time::sleep(left.max(TICK)).await;
        }
    }

    fn spent(&self) -> Duration {
        let (before, since) = *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        before + since.map_or(Duration::ZERO, |since| since.elapsed())
    }

    fn set(&self, spent: Duration, since: Option<Instant>) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = (spent, since);
    }
}
