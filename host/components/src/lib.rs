//! The built-in plugins, as bytes.

/// One embedded component.
pub struct BuiltIn {
    /// The name that `--plugin` takes.
    pub name: &'static str,
    /// Its SHA-256 in hex, worked out when it was built so that no start pays for it.
    pub sha256: &'static str,
    /// The component.
    pub wasm: &'static [u8],
    /// Its machine code, in release archives.
    pub precompiled: Option<&'static [u8]>,
}

/// Every built-in plugin.
pub static BUILT_IN: &[BuiltIn] = &include!(concat!(env!("OUT_DIR"), "/built_in.rs"));
