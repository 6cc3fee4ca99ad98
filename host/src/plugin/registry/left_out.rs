//! Stands in for `client.rs` in a build without the feature `registry`. No address parses.

use anyhow::Result;

use super::{Artifact, Pulled, after_scheme};
use crate::exit::bad_input;

const LEFT_OUT: &str = "this khost was built without the feature `registry`. Build it with the default features";

#[derive(Debug, thiserror::Error)]
#[error("oci://")]
pub struct Address;

impl Address {
    pub fn parse(source: &str) -> Result<Option<Self>> {
        after_scheme(source).map_or(Ok(None), |_| Err(bad_input!("cannot use {source}: {LEFT_OUT}")))
    }

    pub fn digest(&self) -> Option<&str> {
        None
    }

    pub fn at(&self, _digest: &str) -> Self {
        Self
    }
}

pub struct Registry;

impl Registry {
    pub async fn open(_: &Address) -> Result<Self> {
        Ok(Self)
    }

    pub async fn pull(&self, _most_mib: usize) -> Result<Pulled> {
        Err(bad_input!("{LEFT_OUT}"))
    }

    pub async fn push(&self, _: Artifact<'_>) -> Result<String> {
        Err(bad_input!("{LEFT_OUT}"))
    }
}
