//! Whose a thing is on Azure. Nothing here makes a request.

mod aks;
#[cfg(test)]
mod cases;
mod controllers;
mod dns;
mod marks;
mod monitoring;
mod order;
#[cfg(test)]
mod scene;
mod subscription;
mod ties;
mod vocabulary;

pub use controllers::{is_drivers, is_nodes_own, is_services_rule};
pub use marks::{marks, tag};
pub use monitoring::may_collect_for;
pub use subscription::Subscription;
pub use vocabulary::{Detail, Fact, kind, last_name};
