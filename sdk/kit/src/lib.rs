//! A plugin as a table of kinds and its installers' rules. The loop between them is written here, once.
//!
//! | Layer | Gives |
//! |---|---|
//! | [`Cloud`] | the manifest, and each call's way to its [`Kind`] |
//! | [`Stock`] | what has been read, as [`Resource`]s; with a [`judge::Judge`], the survey and its gaps |
//! | [`rest`] | a ready-made kind for a JSON API, and its parts: pages, refusals and operations |

mod cloud;
mod explain;
mod gaps;
mod item;
mod kind;
mod resource;
pub mod rest;
mod stock;

pub use cloud::{Cloud, Kit};
pub use explain::every_cluster;
pub use gaps::{Extent, Miss};
pub use khost_judge as judge;
pub use khost_sdk as sdk;
pub use khost_sdk::Outlined;
pub use kind::{Kind, Kinds, Task, each, standing};
pub use resource::{Handle, Resource, seconds};
pub use stock::Stock;

/// What most plugins use.
pub mod prelude {
    pub use crate::judge::{Evidence, Fact, Inquiry, Installer, Relation, Rulebook, Rules, TagRule};
    pub use crate::rest::{Api, Cause, Collection, Failure, Operations, Paging, Record, Wait};
    pub use crate::sdk::{Description, Item, Query, Result, Scope};
    pub use crate::{Cloud, Kinds, Outlined, Resource, Stock};
}

/// Makes a [`Cloud`] the component's export.
#[macro_export]
macro_rules! export {
    ($cloud:ty) => {
        $crate::sdk::export!($crate::Kit<$cloud>);
    };
}
