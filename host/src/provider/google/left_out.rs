//! Stands in for `credentials.rs` in a build without the feature `gce`.

use anyhow::{Result, bail};

#[allow(dead_code, reason = "none is ever found")]
pub struct Credentials;

impl Credentials {
    pub fn find() -> Result<Self> {
        bail!("this khost was built without the feature `gce`, which reads them. Build it with the default features")
    }

    pub async fn headers(&self) -> Result<http::HeaderMap> {
        Ok(http::HeaderMap::new())
    }
}
