//! Version 0.2 of the interface: implement [`Plugin`] and call [`export!`].

#[doc(hidden)]
pub mod bindings;
mod item;
mod manifest;
mod plugin;

pub use bindings::exports::khost::plugin::deleter::{Progress, Watch};
pub use bindings::exports::khost::plugin::lister::{Finding, Gap, Query, Survey, Wanted};
pub use bindings::exports::khost::plugin::manifest::{Description, Kind, Operation, Permit, Purpose, Setting, Source};
pub use bindings::khost::plugin::types::{Claim, Data, Evidence, Item, Protection, Tie, Traits};
#[doc(hidden)]
pub use plugin::Exported;
pub use plugin::Plugin;

pub use crate::{Error, Field, Key, Result, Scope, Value, cloud, join, join_all, json, try_join, try_join_all};

/// Makes a [`Plugin`] the component's export.
#[doc(hidden)]
#[macro_export]
macro_rules! export_v0_2 {
    ($plugin:ty) => {
        type KhostExport = $crate::v0_2::Exported<$plugin>;
        $crate::v0_2::bindings::export_teardown_v0_2!(KhostExport with_types_in $crate::v0_2::bindings);
    };
}

#[doc(inline)]
pub use export_v0_2 as export;
