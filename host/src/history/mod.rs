//! What sweeps remember from one to the next, which users know as the ledger, and the notices that rest on it.

mod book;
mod file;
mod grace;
mod identity;
mod line;
mod notice;
mod notifier;
mod recorder;
mod sight;

use std::path::Path;

use anyhow::Result;
use jiff::Timestamp;

use self::grace::Grace;
use self::line::Address;
use self::notifier::Notifier;
use self::recorder::Recorder;
use crate::cli::{HistoryOptions, Sweep};
use crate::exit::bad_input;
use crate::session::Cluster;
use crate::stop::Stop;
use crate::teardown::Event;

/// Where a method takes `yes`, it is a preview without it, and writes and sends nothing.
pub struct Chronicle {
    recorder: Recorder,
    grace: Option<Grace>,
    /// When the sweep began. Nothing that it lists is older news than that.
    began: Timestamp,
}

impl Chronicle {
    /// Reads the whole ledger, so that a wrong file is refused before anything changes. None without `--ledger`.
    pub fn open(args: &Sweep, began: Timestamp, stop: &Stop) -> Result<Option<Self>> {
        let grace = grace(&args.history, args.yes)?;
        let Some(path) = &args.history.ledger else { return Ok(None) };
        let outputs = [("--report", &args.report), ("--audit", &args.cloud.audit), ("--record", &args.cloud.record)];
        let is_ledger = |other: &Path| is_same_file(path, other);
        if let Some((flag, _)) = outputs.iter().find(|(_, other)| other.as_deref().is_some_and(is_ledger)) {
            return Err(bad_input!("--ledger and {flag} name the same file. Give each its own"));
        }
        Ok(Some(Self { recorder: Recorder::open(path, args.yes, stop)?, grace, began }))
    }

    /// Writes down a teardown as it happens.
    pub fn observe(&self, cluster: &Cluster, event: &Event) {
        // A failure has stopped the sweep, and `close` tells of it.
        let _ = self.recorder.observe(&address(cluster), event);
    }

    /// Fails if anything could not be written.
    pub fn close(self) -> Result<()> {
        self.recorder.sync()
    }
}

fn grace(options: &HistoryOptions, yes: bool) -> Result<Option<Grace>> {
    let notifier = options.notify_command.as_deref().map(Notifier::new).transpose()?;
    match (options.grace, &options.ledger, &notifier) {
        (None, _, None) => Ok(None),
        (None, _, Some(_)) => {
            Err(bad_input!("--notify-command needs --grace, such as 3d, for the time that an owner has to object"))
        }
        (Some(_), None, _) => Err(bad_input!("--grace needs --ledger FILE, which remembers when a notice was given")),
        (Some(_), _, None) if yes => {
            Err(bad_input!("--grace needs --notify-command, or no notice is given and nothing ever goes"))
        }
        (Some(period), Some(_), _) => Ok(Some(Grace { period, notifier })),
    }
}

/// Neither need exist yet.
fn is_same_file(one: &Path, other: &Path) -> bool {
    let resolved = |path: &Path| path.canonicalize().or_else(|_| std::path::absolute(path)).ok();
    resolved(one) == resolved(other)
}

fn address(cluster: &Cluster) -> Address {
    Address::new(cluster.session.place(), &cluster.name)
}

/// As JSON and the notice have it.
fn to_the_second(time: Timestamp) -> String {
    format!("{time:.0}")
}
