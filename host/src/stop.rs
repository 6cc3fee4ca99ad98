//! Ending early: Ctrl-C, SIGTERM and `--timeout`.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::{Result, anyhow};
use tokio_util::sync::CancellationToken;

use crate::text;

/// Tells every part of a run to start nothing new.
#[derive(Clone, Default)]
pub struct Stop {
    token: CancellationToken,
    reason: Arc<OnceLock<String>>,
}

impl Stop {
    /// Fires on a signal or after `timeout`. A second signal ends the process at once.
    pub fn watch(timeout: Duration) -> Result<Self> {
        let stop = Self::default();
        let (on_signal, on_timeout) = (stop.clone(), stop.clone());
        let mut signals = Signals::new()?;
        tokio::spawn(async move {
            signals.next().await;
            text::note("Stopping: no new deletion will start. Interrupt again to quit at once.");
            on_signal.fire("interrupted".into());
            signals.next().await;
            std::process::exit(1);
        });
        tokio::spawn(async move {
            tokio::time::sleep(timeout).await;
            on_timeout.fire(format!("the --timeout of {} ran out", humantime::format_duration(timeout)));
        });
        Ok(stop)
    }

    pub fn fire(&self, reason: String) {
        self.reason.get_or_init(|| reason);
        self.token.cancel();
    }

    /// Why the run must stop, if it must.
    pub fn reason(&self) -> Option<&str> {
        self.reason.get().map(String::as_str)
    }

    pub async fn fired(&self) {
        self.token.cancelled().await;
    }

    /// Runs work that is safe to abandon.
    pub async fn or<T>(&self, work: impl Future<Output = T>) -> Result<T> {
        self.token.run_until_cancelled(work).await.ok_or_else(|| anyhow!("{}", self.reason().unwrap_or_default()))
    }
}

#[cfg(unix)]
struct Signals([tokio::signal::unix::Signal; 2]);

#[cfg(unix)]
impl Signals {
    fn new() -> Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};
        Ok(Self([signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?]))
    }

    async fn next(&mut self) {
        let [interrupt, terminate] = &mut self.0;
        tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {} }
    }
}

#[cfg(windows)]
struct Signals(tokio::signal::windows::CtrlC);

#[cfg(windows)]
impl Signals {
    fn new() -> Result<Self> {
        Ok(Self(tokio::signal::windows::ctrl_c()?))
    }

    async fn next(&mut self) {
        self.0.recv().await;
    }
}
