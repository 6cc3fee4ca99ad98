//! Standard output and standard error.

use std::fmt::Display;
use std::io::{self, Write};

use anyhow::{Context, Result};
use khost_engine::words::printable;

/// Writes a line to standard error. A closed stream must not end a teardown, so failure is ignored.
pub fn note(line: impl Display) {
    let _ = io::stderr().write_all((printable(&line.to_string()) + "\n").as_bytes());
}

/// Writes a result to standard output. A reader that has left, such as `head`, is no failure.
pub fn print(result: impl AsRef<[u8]>) -> Result<()> {
    let mut out = io::stdout().lock();
    match out.write_all(result.as_ref()).and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to standard output"),
    }
}
