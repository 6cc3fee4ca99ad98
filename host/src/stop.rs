//! Ending early: Ctrl-C, SIGTERM, SIGHUP and `--timeout`.

use std::thread;
use std::time::Duration;

use anyhow::Result;
pub use khost_engine::stop::Stop;
use tokio::time::sleep;

use crate::text;

/// How long a run that is out of time has for its last answers and its report.
const LAST_WORDS: Duration = Duration::from_secs(8);

/// A stop that fires on a signal or after `timeout`. A second signal ends the process at once.
pub fn watch(timeout: Duration) -> Result<Stop> {
    // On a thread of its own that never writes, since any other can be stuck on a pipe that nobody reads.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let signals = {
        let _inside = runtime.enter();
        Signals::new()
    };
    let (stop, signals) = (Stop::default(), signals?);
    let watched = stop.clone();
    thread::Builder::new().spawn(move || {
        runtime.block_on(last_moment(signals, timeout, &watched));
        std::process::exit(1)
    })?;
    Ok(stop)
}

/// Fires `stop`, and returns once the process must end, whatever it is doing.
async fn last_moment(mut signals: Signals, timeout: Duration, stop: &Stop) {
    let interrupted = async {
        signals.first().await;
        tokio::task::spawn_blocking(|| {
            text::note("Stopping: no new deletion will start. Interrupt again to quit at once.")
        });
        stop.fire("interrupted".into());
        signals.again().await;
    };
    let out_of_time = async {
        sleep(timeout).await;
        stop.fire(format!("the --timeout of {} ran out", humantime::format_duration(timeout)));
        sleep(LAST_WORDS).await;
    };
    tokio::select! { () = interrupted => {}, () = out_of_time => {} }
}

#[cfg(unix)]
struct Signals {
    interrupt: tokio::signal::unix::Signal,
    terminate: tokio::signal::unix::Signal,
    hangup: Option<tokio::signal::unix::Signal>,
}

#[cfg(unix)]
impl Signals {
    fn new() -> Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};
        let hangup = if ignores_hangup() { None } else { Some(signal(SignalKind::hangup())?) };
        Ok(Self { interrupt: signal(SignalKind::interrupt())?, terminate: signal(SignalKind::terminate())?, hangup })
    }

    async fn first(&mut self) {
        let hangup = futures::future::OptionFuture::from(self.hangup.as_mut().map(|hangup| hangup.recv()));
        tokio::select! { _ = self.interrupt.recv() => {}, _ = self.terminate.recv() => {}, Some(_) = hangup => {} }
    }

    /// A terminal that closes sends SIGHUP twice, so that one is no sign of impatience.
    async fn again(&mut self) {
        tokio::select! { _ = self.interrupt.recv() => {}, _ = self.terminate.recv() => {} }
    }
}

/// Whether the process was started by `nohup` or the like, which a handler would undo.
#[cfg(unix)]
fn ignores_hangup() -> bool {
    // SAFETY: all zeroes are a valid `sigaction`, and with no new action the call only writes to it.
    unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        libc::sigaction(libc::SIGHUP, std::ptr::null(), &raw mut current) == 0 && current.sa_sigaction == libc::SIG_IGN
    }
}

#[cfg(windows)]
struct Signals(tokio::signal::windows::CtrlC);

#[cfg(windows)]
impl Signals {
    fn new() -> Result<Self> {
        Ok(Self(tokio::signal::windows::ctrl_c()?))
    }

    async fn first(&mut self) {
        self.0.recv().await;
    }

    async fn again(&mut self) {
        self.0.recv().await;
    }
}
