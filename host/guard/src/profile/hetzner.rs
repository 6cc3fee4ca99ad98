//! Hetzner Cloud: plain REST, where an action undoes a link.

use super::shape::Profile;
use crate::service::{Removal, Service};

pub fn profile() -> Profile {
    let action = |operation, parts| Removal::of(operation, "{id}").with(parts);
    let removals = vec![
        action("POST /firewalls/{id}/actions/remove_from_resources", &["remove_from"]),
        action("POST /load_balancers/{id}/actions/detach_from_network", &["network"]),
        action("POST /servers/{id}/actions/detach_from_network", &["network"]),
        // Before its deletion, so that a volume which outlives it is left whole.
        action("POST /servers/{id}/actions/shutdown", &[]),
    ];
    Profile {
        provider: "hetzner",
        services: vec![Service { removals, ..Service::rest("hetzner") }],
        ..Profile::plain()
    }
}
