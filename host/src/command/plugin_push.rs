//! `khost plugin push`: hands a plugin out through an OCI registry.

use anyhow::Result;

use crate::config::Limits;
use crate::exit::bad_input;
use crate::plugin::Plugin;
use crate::plugin::registry::{Address, Artifact, Registry};
use crate::plugin::source::{self, Grants};
use crate::text;

pub async fn run(file: &str, to: &str, limits: Limits) -> Result<()> {
    let Some(address) = Address::parse(to)?.filter(|address| address.digest().is_none()) else {
        return Err(bad_input!("cannot push to {to}. Write oci://HOST/REPOSITORY:TAG"));
    };
    let located = source::locate(file, Grants::Ignored).await?;
    let wasm = located.code.wasm.to_vec();
    // Loading it first keeps out of the registry what nobody could run.
    let plugin = Plugin::start(located, limits).await?;
    let (imports, exports) = plugin.component.interfaces();
    let artifact = Artifact { name: &plugin.manifest.name, version: &plugin.manifest.version, imports, exports, wasm };
    let digest = Registry::open(&address).await?.push(artifact).await?;
    text::note(format_args!("Pushed {} {} to {address}.", plugin.manifest.name, plugin.manifest.version));
    text::print(format!("{}\n", address.at(&digest)))
}
