//! One file for each kind. A kind reads and deletes; whose a resource is, `rules/` decides.

pub mod address;
pub mod backend_service;
pub mod certificate;
pub mod disk;
pub mod dns_record;
pub mod dns_zone;
pub mod endpoint_group;
pub mod firewall_rule;
pub mod forwarding_rule;
pub mod gke_cluster;
pub mod health_check;
pub mod http_health_check;
pub mod http_proxy;
pub mod https_proxy;
pub mod instance;
pub mod instance_group;
pub mod instance_group_manager;
pub mod instance_template;
pub mod network;
pub mod route;
pub mod router;
pub mod service_account;
pub mod subnet;
pub mod target_pool;
pub mod tcp_proxy;
pub mod url_map;

use crate::rules::kind;
use khost_sdk::v0_2::{Description, Error, Result};

use crate::collection::{BATCH, Collection};

pub const COMPUTE: &[&Collection] = &[
    &address::COLLECTION,
    &backend_service::COLLECTION,
    &certificate::COLLECTION,
    &disk::COLLECTION,
    &endpoint_group::COLLECTION,
    &firewall_rule::COLLECTION,
    &forwarding_rule::COLLECTION,
    &health_check::COLLECTION,
    &http_health_check::COLLECTION,
    &http_proxy::COLLECTION,
    &https_proxy::COLLECTION,
    &instance::COLLECTION,
    &instance_group::COLLECTION,
    &instance_group_manager::COLLECTION,
    &instance_template::COLLECTION,
    &network::COLLECTION,
    &route::COLLECTION,
    &router::COLLECTION,
    &subnet::COLLECTION,
    &target_pool::COLLECTION,
    &tcp_proxy::COLLECTION,
    &url_map::COLLECTION,
];

/// The name of every kind.
pub fn all() -> impl Iterator<Item = &'static str> {
    let others = [kind::DNS_RECORD, kind::DNS_ZONE, kind::GKE_CLUSTER, kind::SERVICE_ACCOUNT];
    COMPUTE.iter().map(|collection| collection.kind).chain(others)
}

pub fn collection(kind: &str) -> Result<&'static Collection> {
    let found = COMPUTE.iter().copied().find(|collection| collection.kind == kind);
    found.ok_or_else(|| Error::Other(format!("the gce plugin has no kind {kind}")))
}

pub fn describe(manifest: Description) -> Description {
    let manifest = COMPUTE.iter().fold(manifest, |manifest, collection| match collection.kind {
        kind::ENDPOINT_GROUP => endpoint_group::describe(manifest),
        kind::INSTANCE => instance::describe(manifest),
        kind::INSTANCE_GROUP => instance_group::describe(manifest),
        _ => collection.describe(manifest, Vec::new(), BATCH),
    });
    let others = [dns_record::describe, dns_zone::describe, gke_cluster::describe, service_account::describe];
    others.iter().fold(manifest, |manifest, describe| describe(manifest))
}
