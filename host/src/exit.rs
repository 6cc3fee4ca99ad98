//! How a command ends.

use std::process::ExitCode;

pub use khost_engine::{BadInput, bad_input};

use crate::text;

/// The end of a command that ran, and has told the user why.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// Done and verified, or the preview is complete.
    Done,
    /// Something remains, failed or could not be listed.
    Incomplete,
}

impl Exit {
    pub fn done_if(done: bool) -> Self {
        if done { Self::Done } else { Self::Incomplete }
    }
}

pub fn code(result: anyhow::Result<Exit>) -> ExitCode {
    match result {
        Ok(Exit::Done) => ExitCode::SUCCESS,
        Ok(Exit::Incomplete) => ExitCode::from(1),
        Err(error) => {
            for line in format!("error: {error:#}").lines() {
                text::note(text::clean(line));
            }
            ExitCode::from(if error.is::<BadInput>() { 2 } else { 1 })
        }
    }
}
