//! Whose a thing is on AWS.
//!
//! A reader keeps what an [`Interest`] says may matter, follows the [`Leads`] of what it has so far, and then has the
//! [`Account`] judge each name.

mod account;
mod data;
mod edges;
mod installers;
mod interest;
mod leads;
mod leftovers;
mod marks;
mod network;
mod outline;
mod region;
mod retained;
#[cfg(test)]
mod scene;
mod service_interfaces;
mod signs;
mod stacks;
mod targets;
mod telling;
#[cfg(test)]
mod tests;
mod vocabulary;
mod vpc_choice;
mod whose;
mod witnesses;
mod zones;

pub use account::{Account, Settings};
pub use data::{is_etcds, served};
pub use installers::cdk::CLUSTER_TYPE as CDK_CLUSTER_TYPE;
pub use installers::kops::{LEGACY_TAG, node_roles};
pub use interest::{Interest, Likelihood, TagFilter};
pub use leads::{Abroad, Leads};
pub use marks::KUBERNETES_TAG_PREFIX;
pub use region::runs_for;
pub use stacks::is_custom;
#[cfg(test)]
use vocabulary::Fact;
pub use vocabulary::{Detail, kind};
pub use whose::{Whose, whose};
