//! One file for each kind. A kind says what the API tells, and never whose a thing is.

mod balancer;
mod floating_ip;
mod image;
mod interface;
mod key_pair;
mod listener;
mod network;
pub mod pool;
pub mod port;
pub mod route;
mod router;
mod security_group;
pub mod server;
mod server_group;
mod snapshot;
mod subnet;
mod trunk;
mod volume;

use khost_kit::prelude::*;

use crate::api::{CINDER, NEUTRON, OCTAVIA};
use crate::rules::Detail;

pub type Resource = khost_kit::Resource<Detail>;
type Collection = khost_kit::rest::Collection<Detail>;

static COLLECTIONS: [Collection; 16] = [
    balancer::KIND,
    floating_ip::KIND,
    image::KIND,
    key_pair::KIND,
    listener::KIND,
    network::KIND,
    pool::KIND,
    port::KIND,
    router::KIND,
    security_group::KIND,
    server::KIND,
    server_group::KIND,
    snapshot::KIND,
    subnet::KIND,
    trunk::KIND,
    volume::KIND,
];

/// Where each service's records name their project. An image's own properties may have the later names.
const PROJECT: [&str; 5] =
    ["owner", "project_id", "tenant_id", "os-vol-tenant-attr:tenant_id", "os-extended-snapshot-attributes:project_id"];

/// An administrator's lists hold every project.
const OWN: &str = "?project_id={project}";

/// The kinds of the services that `has` accepts.
pub fn all(has: impl Fn(&str) -> bool) -> Kinds<Detail> {
    let listed = COLLECTIONS.iter().filter(|kind| has(kind.api.service)).map(|kind| kind as _);
    listed.chain([&interface::Interfaces as _, &route::Routes as _]).collect()
}

const fn neutron(kind: &'static str, path: &'static str, records: &'static str) -> Collection {
    let plain = Collection::new(&NEUTRON, kind, path, records);
    Collection { listed: OWN, filters: &["id"], read: common, wait: Wait::AtOnce, ..plain }
}

const fn octavia(kind: &'static str, path: &'static str, records: &'static str) -> Collection {
    Collection { listed: OWN, record: singular(records), ..Collection::new(&OCTAVIA, kind, path, records) }
}

const fn cinder(kind: &'static str, path: &'static str, records: &'static str) -> Collection {
    let plain = Collection::new(&CINDER, kind, path, records);
    // Cinder cuts nothing off. But it answers 400 both to what is worth waiting for and to what never will go.
    Collection { listed: "/detail", record: singular(records), cuts_off: true, ..plain }
}

const fn singular(plural: &str) -> &str {
    plural.split_at(plural.len() - 1).0
}

fn common(record: &Record, mut resource: Resource) -> Resource {
    let project = PROJECT.into_iter().find_map(|name| record.0.get(name));
    resource.fact.detail.project = project.map(|id| id.as_str().unwrap_or_default().into());
    resource.fact.detail.description = record.text("description").into();
    resource
}

/// Nova, Cinder and Octavia show a deletion from the moment that they accept it. So any other state is a setback.
fn in_state(resource: Resource, state: &str) -> Resource {
    let resource = resource.in_state(state, &["deleting", "pending_delete"], &["deleted"]);
    resource.set_back(Some(format!("its deletion ended in the state {state}")))
}

/// A balancer, or a part of one.
fn provisioned(record: &Record, resource: Resource) -> Resource {
    in_state(common(record, resource), record.text("provisioning_status"))
}

/// A volume or a snapshot. The rules say which hold no users' data.
fn stored(record: &Record, resource: Resource) -> Resource {
    let tag = |name: &str| resource.fact.tag(&format!("csi.storage.k8s.io/pvc/{name}"));
    let served = tag("namespace").zip(tag("name")).map(|(namespace, name)| format!("claim {namespace}/{name}"));
    let (state, bytes) = (record.text("status"), record.number("size").map(|size| size.saturating_mul(1 << 30)));
    let stuck = "Cinder has failed to delete it, and will not try again until an administrator resets its state";
    in_state(common(record, resource), state).storing(bytes, served).protected_if(state == "error_deleting", stuck)
}
