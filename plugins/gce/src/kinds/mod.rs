//! One file for each kind. Each has a source of its own name.

pub mod address;
pub mod backend_service;
pub mod disk;
pub mod dns_record;
pub mod firewall_rule;
pub mod forwarding_rule;
pub mod health_check;
pub mod http_health_check;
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

use khost_sdk::{Description, Error, Item, Key, Result};

use crate::api::Api;
use crate::collection::Collection;
use crate::link::Link;

/// Items in one `delete` call. Each takes a request of its own, and they are sent side by side.
const BATCH: u32 = 50;

macro_rules! compute_kinds {
    ($($module:ident),* $(,)?) => {
        pub const COMPUTE: &[&Collection] = &[$(&$module::COLLECTION),*];

        pub async fn discover(api: &Api<'_>, kind: &str) -> Result<Vec<Item>> {
            match kind {
                $(_ if kind == $module::COLLECTION.kind => $module::discover(api).await,)*
                dns_record::KIND => dns_record::discover(api).await,
                service_account::KIND => service_account::discover(api).await,
                _ => Err(Error::Other(format!("the gce plugin has no source {kind}"))),
            }
        }
    };
}

compute_kinds!(
    address,
    backend_service,
    disk,
    firewall_rule,
    forwarding_rule,
    health_check,
    http_health_check,
    instance,
    instance_group,
    instance_group_manager,
    instance_template,
    network,
    route,
    router,
    subnet,
    target_pool,
);

pub fn describe(manifest: Description) -> Description {
    let manifest = COMPUTE.iter().fold(manifest, |manifest, collection| match collection.kind {
        instance::KIND => instance::describe(manifest),
        _ => collection.describe(manifest, Vec::new(), BATCH),
    });
    service_account::describe(dns_record::describe(manifest))
}

/// The items that a link may stand for. A managed instance group has its manager's name, and goes with it.
pub fn keys(link: Link) -> Vec<Key> {
    let is_group = link.collection == instance_group::COLLECTION.path;
    let fits = |it: &&&Collection| {
        it.path == link.collection || is_group && it.kind == instance_group_manager::COLLECTION.kind
    };
    COMPUTE.iter().filter(fits).map(|collection| Key::new(collection.kind, link.id())).collect()
}
