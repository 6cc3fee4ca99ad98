//! Runs `--notify-command`.

use std::cell::Cell;
use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use tokio::process::{Child, Command};

use crate::exit::bad_input;

const SHELL: &str = "/bin/sh";
/// For one notice.
const TIME_LIMIT: Duration = Duration::from_secs(30);
/// In a row. A service that hangs must not use up the time of the deletions that are due.
const MOST_TIMEOUTS: usize = 3;

pub struct Notifier {
    words: Vec<String>,
    time_limit: Duration,
    timeouts: Cell<usize>,
}

/// Ends all that the command started, if it is dropped before the command has ended.
struct Running(Child);

impl Notifier {
    pub fn new(command: &str) -> Result<Self> {
        let words = match shlex::split(command) {
            // A shell would succeed, and tell nobody.
            Some(words) if words.is_empty() => {
                return Err(bad_input!("--notify-command is empty. Is a variable unset? Give a command"));
            }
            _ if Path::new(SHELL).exists() => [SHELL, "-c", command].map(String::from).into(),
            // khost's own image has no shell.
            words => words.ok_or_else(|| bad_input!("--notify-command has a quote that is not closed"))?,
        };
        Ok(Self { words, time_limit: TIME_LIMIT, timeouts: Cell::new(0) })
    }

    /// The notice reaches the command on standard input, and in no other way.
    pub async fn send(&self, notice: Vec<u8>) -> Result<()> {
        ensure!(self.timeouts.get() < MOST_TIMEOUTS, "--notify-command ran out of time for {MOST_TIMEOUTS} others");
        let (input, mut feed) = io::pipe()?;
        let mut running = self.start(input).context("cannot run --notify-command")?;
        // It need not read everything: its exit status decides.
        std::thread::Builder::new().spawn(move || feed.write_all(&notice))?;
        let Ok(status) = tokio::time::timeout(self.time_limit, running.0.wait()).await else {
            self.timeouts.set(self.timeouts.get() + 1);
            bail!("--notify-command did not end within {}", humantime::format_duration(self.time_limit));
        };
        self.timeouts.set(0);
        let status = status?;
        ensure!(status.success(), "--notify-command failed ({status})");
        Ok(())
    }

    fn start(&self, input: io::PipeReader) -> io::Result<Running> {
        let mut command = Command::new(&self.words[0]);
        // Standard output is for the sweep's result alone.
        command.args(&self.words[1..]).stdin(input).stdout(io::stderr()).kill_on_drop(true);
        #[cfg(unix)]
        command.process_group(0);
        command.spawn().map(Running)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        #[cfg(unix)]
        if let Some(group) = self.0.id().and_then(|id| i32::try_from(id).ok()) {
            // SAFETY: the call takes no pointer. A child that has not been waited for still has its id, and its group.
            unsafe { libc::killpg(group, libc::SIGKILL) };
        }
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[tokio::test]
    async fn one_that_hangs_is_ended_with_its_children_and_then_given_up() {
        let folder = tempfile::tempdir().unwrap();
        let late = folder.path().join("late");
        let hanging = Notifier::new(&format!("(sleep 1; touch '{}') & wait", late.display())).unwrap();
        let notifier = Notifier { time_limit: Duration::from_millis(20), ..hanging };
        for expected in ["did not end"; MOST_TIMEOUTS].into_iter().chain(["for 3 others"]) {
            assert!(notifier.send(vec![b' '; 1 << 20]).await.unwrap_err().to_string().contains(expected));
        }
        tokio::time::sleep(Duration::from_millis(1200)).await;
        assert!(!late.exists());
    }
}
