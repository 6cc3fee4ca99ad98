//! One file for each installer, and one for the controllers that run under all. Each has its cases beside it.

pub mod cluster_api;
pub mod controllers;
pub mod gardener;
pub mod gke;
pub mod kops;
pub mod openshift;
