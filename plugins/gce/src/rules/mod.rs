//! Whose a thing is on Google Cloud.
//!
//! A reader fills in facts as [`kind`] says, and keeps those that an [`Interest`] wants. A [`Project`] indexes them
//! once, and judges any number of names. Each installer has one file, and so have the controllers that run in all.

mod census;
mod cluster_api;
mod contrary;
mod controllers;
mod gke;
mod identifier;
mod index;
mod interest;
mod kops;
mod marks;
mod nat;
mod openshift;
mod orphans;
mod project;
mod regions;
mod routes;
mod sign;
mod stem;
#[cfg(test)]
mod tests;
mod vocabulary;
mod volumes;

pub use gke::METADATA_KEYS;
pub use interest::{Interest, Leads};
pub use marks::node_roles;
pub use project::{Breadth, Project};
pub use stem::is_valid_name;
pub use vocabulary::{Detail, Fact, kind, region_of};
pub use volumes::served;
