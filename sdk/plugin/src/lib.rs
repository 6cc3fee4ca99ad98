//! The plugin interface in Rust: implement [`Plugin`] and call [`export!`]. A whole cloud is shorter with `khost-kit`.
//!
//! Methods are `async` only so that requests can overlap: those awaited together, as with
//! [`join_all`], leave the sandbox together. There is no runtime, timer or socket.
#![deny(missing_docs)]

#[doc(hidden)]
pub mod bindings;
pub mod cloud;
#[cfg(any(target_family = "wasm", test))]
mod compare;
pub mod converge;
mod item;
mod manifest;
mod plugin;
mod queue;

pub use bindings::exports::khost::explain::explainer::{Explanation, Subject, Thing};
pub use bindings::exports::khost::outline::outliner::{Outline, State};
pub use bindings::exports::khost::plugin::deleter::{Progress, Watch};
pub use bindings::exports::khost::plugin::lister::{Finding, Gap, Query, Survey, Wanted};
pub use bindings::exports::khost::plugin::manifest::{Description, Kind, Operation, Permit, Purpose, Setting, Source};
pub use bindings::khost::plugin::types::{
    Claim, Data, Error, Evidence, Field, Item, Key, Protection, Scope, Tie, Traits,
};
pub use futures_util::future::{join_all, try_join_all};
pub use futures_util::{join, try_join};
#[doc(hidden)]
pub use plugin::Exported;
pub use plugin::{Outlined, Plugin};
pub use serde_json::{Value, json};

/// The same names, under the interface's version.
pub mod v0_2 {
    pub use crate::*;
}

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
