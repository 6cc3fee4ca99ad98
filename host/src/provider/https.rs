//! The HTTP client.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;

use crate::exit::bad_input;
use crate::text;

pub const USER_AGENT: &str = concat!("khost/", env!("CARGO_PKG_VERSION"));
pub const NO_ROOTS: &str = "cannot set up HTTPS. Install the system's CA certificates";
const CONNECT_TIME: Duration = Duration::from_secs(4);

/// Must come before any client is built.
pub fn choose_cryptography() {
    // Fails only if a provider is installed already.
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds in seconds with no CMake")]
    let _ = rustls::crypto::ring::default_provider().install_default();
}

pub fn builder() -> Result<reqwest::ClientBuilder> {
    choose_cryptography();
    let unreadable = |error| bad_input!("AWS_CA_BUNDLE does not name a file of PEM certificates: {error}");
    let extra = extra_certificates()?.map(|pem| reqwest::Certificate::from_pem_bundle(&pem).map_err(unreadable));
    Ok(reqwest::Client::builder()
        .user_agent(USER_AGENT)
        .redirect(reqwest::redirect::Policy::none())
        .connect_timeout(CONNECT_TIME)
        .tls_certs_merge(extra.transpose()?.unwrap_or_default()))
}

/// Certificates to trust besides the system's, for every provider.
pub fn extra_certificates() -> Result<Option<Vec<u8>>> {
    text::variable("AWS_CA_BUNDLE").map(|path| text::read_bytes(Path::new(&path), "AWS_CA_BUNDLE", 8)).transpose()
}
