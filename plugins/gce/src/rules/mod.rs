//! Whose a thing is on Google Cloud.
//!
//! A reader fills in facts as [`kind`] says, and keeps those that an [`Interest`] wants. A [`Project`] indexes them
//! once, and judges any number of names.

mod census;
mod contrary;
mod identifier;
mod index;
mod installers;
mod interest;
mod marks;
mod needs;
mod orphans;
mod project;
mod regions;
mod routes;
#[cfg(test)]
mod scene;
mod sign;
mod stem;
#[cfg(test)]
mod tests;
mod vocabulary;
mod volumes;
mod wording;

pub use installers::gke::METADATA_KEYS;
pub use interest::Interest;
pub use marks::node_roles;
pub use project::Project;
pub use stem::is_valid_name;
pub use vocabulary::{Detail, Fact, Level, kind, region_of};
pub use volumes::served;
