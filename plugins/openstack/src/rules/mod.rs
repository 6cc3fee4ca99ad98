//! Whose a thing is on OpenStack. Nothing here makes a request.

mod balancers;
#[cfg(test)]
mod cases;
mod cinder_csi;
mod cloud_controller;
mod cluster_api;
mod controllers;
mod kops;
mod openshift;
mod order;
mod project;
#[cfg(test)]
mod properties;
#[cfg(test)]
mod scene;
mod ties;
mod vocabulary;
mod wiring;

pub use project::Project;
pub use vocabulary::{Detail, Fact, KEEP_TAGS, Place, kind};
