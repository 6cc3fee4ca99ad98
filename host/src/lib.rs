//! khost removes everything that one Kubernetes cluster left in a cloud account, and nothing else.
//!
//! The command line is the interface; docs/architecture.md maps the modules.
#![deny(missing_docs)]

mod cli;
mod command;
mod config;
mod discovery;
mod exit;
mod fleet;
mod gateway;
mod history;
mod job;
mod log;
mod manifest;
mod plugin;
mod provider;
mod report;
mod sandbox;
mod scope;
mod session;
mod stop;
mod survey;
mod text;
mod witness;

use std::process::ExitCode;
use std::time::Duration;

use khost_engine::{item, plan, teardown};

/// glibc reserves 64 MiB of address space for each.
const MOST_THREADS: usize = 16;
/// Enough for dropped requests to write their audit lines. A compilation under way is not waited for.
const WIND_DOWN: Duration = Duration::from_millis(250);

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    let cli = match cli::parse() {
        Ok(cli) => cli,
        Err(error) => return exit::code(Err(error)),
    };
    if cli.global.verbose {
        log::start();
    }
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS);
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(threads).enable_all().build();
    let result = runtime.map_err(anyhow::Error::from).and_then(|runtime| {
        let result = runtime.block_on(command::dispatch(cli));
        runtime.shutdown_timeout(WIND_DOWN);
        result
    });
    exit::code(result)
}
