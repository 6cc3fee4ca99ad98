//! Plugins in OCI registries, in the CNCF layout for Wasm: one `application/wasm` layer and a config that describes it.
#![cfg_attr(not(feature = "registry"), allow(dead_code))]

#[cfg_attr(not(feature = "registry"), path = "registry/left_out.rs")]
mod client;

pub use self::client::{Address, Registry};

const SCHEME: &str = "oci://";

/// A plugin as a registry gave it.
pub struct Pulled {
    /// The manifest's.
    pub digest: String,
    pub wasm: Vec<u8>,
}

/// A plugin to push, with what the layout says about it.
pub struct Artifact<'a> {
    pub name: &'a str,
    pub version: &'a str,
    pub imports: Vec<String>,
    pub exports: Vec<String>,
    pub wasm: Vec<u8>,
}

/// What follows `oci://`, if `source` starts so.
fn after_scheme(source: &str) -> Option<&str> {
    let (scheme, rest) = source.split_at_checked(SCHEME.len())?;
    scheme.eq_ignore_ascii_case(SCHEME).then_some(rest)
}
