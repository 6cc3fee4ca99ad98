//! Whose a thing is on AWS.
//!
//! A reader keeps what an [`Interest`] says may matter, follows the [`Leads`] of what it has so far, and then has the
//! [`Account`] judge each name.

mod account;
mod edges;
mod installers;
mod interest;
mod leads;
mod leftovers;
mod marks;
mod network;
mod region;
#[cfg(test)]
mod scene;
mod service_interfaces;
mod signs;
mod stacks;
#[cfg(test)]
mod tests;
mod vocabulary;
mod vpc_choice;
mod whose;

pub use account::{Account, Settings};
pub use installers::controllers::served;
pub use installers::kops::{LEGACY_TAG, node_roles};
pub use interest::{Interest, Likelihood, TagFilter};
pub use leads::Leads;
pub use marks::KUBERNETES_TAG_PREFIX;
pub use vocabulary::{Detail, Fact, kind};
pub use whose::{Whose, whose};
