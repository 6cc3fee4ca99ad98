//! One file for each kind. A kind reads and deletes; whose a resource is, `rules/` decides.

pub mod address;
pub mod backend_service;
pub mod certificate;
pub mod disk;
pub mod dns_record;
pub mod dns_zone;
pub mod endpoint_group;
pub mod filestore;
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

use khost_kit::{Kind, Kinds};

use crate::collection::Collection;
use crate::rules::{Detail, kind};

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

pub fn beyond_compute() -> Kinds<Detail> {
    vec![&dns_record::Records, &dns_zone::KIND, &filestore::KIND, &gke_cluster::KIND, &service_account::KIND]
}

pub fn all() -> Kinds<Detail> {
    let whole = |&collection: &&'static Collection| -> &dyn Kind<Detail> {
        if collection.kind == kind::INSTANCE { &instance::Instances } else { collection }
    };
    COMPUTE.iter().map(whole).chain(beyond_compute()).collect()
}
