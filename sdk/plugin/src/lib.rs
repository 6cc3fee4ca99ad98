//! Write a khost plugin: implement [`v0_2::Plugin`] and call [`v0_2::export!`].
//!
//! The crate's root is the same for version 0.1 of the interface, which is the one that can also [`converge`].
//!
//! Methods are `async` only so that requests can overlap: those awaited together, as with
//! [`join_all`], leave the sandbox together. There is no runtime, timer or socket.
#![deny(missing_docs)]

#[doc(hidden)]
pub mod bindings;
pub mod cloud;
pub mod converge;
mod item;
mod manifest;
mod plugin;
mod queue;
pub mod v0_2;

pub use bindings::exports::khost::plugin::deleter::{Progress, Watch};
pub use bindings::exports::khost::plugin::manifest::{Description, Kind, Operation, Permit, Setting, Source, TaskKind};
pub use bindings::khost::plugin::types::{Claim, Error, Evidence, Field, Item, Key, Scope};
pub use futures_util::future::{join_all, try_join_all};
pub use futures_util::{join, try_join};
#[doc(hidden)]
pub use plugin::Exported;
pub use plugin::Plugin;
pub use serde_json::{Value, json};

/// The result of a plugin's call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Makes a [`Plugin`] the component's export.
#[macro_export]
macro_rules! export {
    ($plugin:ty) => {
        type KhostExport = $crate::Exported<$plugin>;
        $crate::bindings::export_teardown!(KhostExport with_types_in $crate::bindings);
    };
}
