//! OpenStack: plain REST. Its services are named by their official types, and the token alone says which project.

use super::shape::Profile;
use crate::service::{Names, Removal, Service};

const MICROVERSIONS: Names = &["openstack-api-version", "x-openstack-nova-api-version"];

pub fn profile() -> Profile {
    let services = vec![
        block_storage(),
        network(),
        Service { withheld: &["os-console"], ..Service::rest("compute") },
        Service { withheld: &["file"], ..Service::rest("image") },
        Service { closed: true, ..Service::rest("object-store") },
    ];
    Profile {
        provider: "openstack",
        services,
        // With these an administrator's call reaches other projects and other users' key pairs, or skips the checks.
        reserved_parameters: &["allprojects", "alltenants", "force", "userid"],
        sent_headers: MICROVERSIONS,
        seen_headers: MICROVERSIONS,
        grants_calls: true,
        ..Profile::plain()
    }
}

fn block_storage() -> Service {
    // A volume's cascade takes its snapshots, whoever made them.
    let alone = |operation| Removal { forbids: &["cascade", "force"], ..Removal::of(operation, "{id}") };
    let removals = vec![alone("DELETE /volumes/{id}"), alone("DELETE /snapshots/{id}")];
    Service { removals, withheld: &["export_record"], ..Service::rest("block-storage") }
}

fn network() -> Service {
    let on_router = |operation, subject| Removal::of(operation, subject).within(&["{router}"]);
    let interface = |subject| on_router("PUT /routers/{router}/remove_router_interface", subject);
    let route = on_router("PUT /routers/{router}/remove_extraroutes", "router.routes.*.destination");
    let removals = vec![
        interface("port_id"),
        interface("subnet_id"),
        Removal { qualifiers: &["router.routes.*.nexthop"], ..route },
    ];
    Service { removals, ..Service::rest("network") }
}
