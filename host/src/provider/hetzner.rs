//! Hetzner Cloud. Its token stands for one project, which no read names.

use anyhow::Result;

use super::rest::{self, Preset, Rest};
use super::token::Source;
use super::{Provider, Refill, Setup, Vendor};

pub const VENDOR: Vendor = Vendor { name: "hetzner", open: |setup| Box::pin(open(setup)), ..rest::VENDOR };

async fn open(setup: &Setup<'_>) -> Result<Box<dyn Provider>> {
    let source = Source::configured(setup)?.map_or_else(|| Source::variable(setup.name, "HCLOUD_TOKEN"), Ok)?;
    let preset = Preset { endpoint: "https://api.hetzner.cloud/v1", variable: "HCLOUD_ENDPOINT" };
    let mut rest = Rest::new(setup, Some(preset), source)?;
    (rest.refill, rest.plain_401) = (Refill::Steadily, true);
    Ok(Box::new(rest))
}
