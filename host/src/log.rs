//! `-v`: a log of requests and decisions on standard error.

use tracing_subscriber::filter::filter_fn;
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::SubscriberInitExt;
use tracing_subscriber::{EnvFilter, fmt};

use crate::text;

pub fn start() {
    let chosen = EnvFilter::builder().parse_lossy(text::variable("RUST_LOG").unwrap_or("debug".into()));
    // Whatever RUST_LOG says: the libraries that fetch credentials and sign requests can log secrets.
    let own = filter_fn(|event| event.target().starts_with("khost"));
    tracing_subscriber::registry()
        .with(own)
        .with(chosen)
        .with(fmt::layer().with_writer(std::io::stderr).log_internal_errors(false))
        .init();
}
