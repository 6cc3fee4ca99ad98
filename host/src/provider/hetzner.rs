//! Hetzner Cloud. Its token stands for one project, which no read names.

use anyhow::Result;

use super::rest::{self, Preset, Rest};
use super::token::Source;
use super::{Provider, Refill, Setup, Vendor};
use crate::exit::bad_input;

pub const VENDOR: Vendor = Vendor { name: "hetzner", open: |setup| Box::pin(open(setup)), ..rest::VENDOR };

async fn open(setup: &Setup<'_>) -> Result<Box<dyn Provider>> {
    let mut source = Source::configured(setup)?.map_or_else(|| Source::variable(setup.name, "HCLOUD_TOKEN"), Ok)?;
    // Tokens do not expire, so a new one is most likely another project's.
    if setup.config.account.is_none() && setup.config.oauth.is_none() {
        let unusable = |error| bad_input!("found no usable token for `hetzner`: {error:#}");
        source = Source::Fixed(source.fetch().await.map_err(unusable)?.value);
    }
    let preset = Preset { endpoint: "https://api.hetzner.cloud/v1", variable: "HCLOUD_ENDPOINT" };
    let mut rest = Rest::new(setup, Some(preset), source)?;
    (rest.refill, rest.plain_401) = (Refill::Steadily, true);
    Ok(Box::new(rest))
}
