//! The kinds, and what only Azure's rules need to know of a resource.
//!
//! A key is `GROUP/NAME` in lower case, and a child's has its parents' names too. What is in a group `Names` it.

use khost_kit::judge::{self, Key};

pub mod kind {
    pub const ADDRESS: &str = "public-ip";
    pub const ADDRESS_PREFIX: &str = "public-ip-prefix";
    pub const APPLICATION_GATEWAY: &str = "application-gateway";
    pub const APPLICATION_GROUP: &str = "application-security-group";
    pub const ASSIGNMENT: &str = "role-assignment";
    pub const AVAILABILITY_SET: &str = "availability-set";
    pub const BALANCER: &str = "load-balancer";
    pub const BASTION: &str = "bastion-host";
    pub const CLUSTER: &str = "aks-cluster";
    pub const COLLECTION_ENDPOINT: &str = "data-collection-endpoint";
    pub const COLLECTION_RULE: &str = "data-collection-rule";
    pub const DISK: &str = "disk";
    pub const GALLERY: &str = "gallery";
    pub const GALLERY_IMAGE: &str = "gallery-image";
    pub const GROUP: &str = "resource-group";
    pub const IDENTITY: &str = "managed-identity";
    pub const IMAGE: &str = "image";
    pub const IMAGE_VERSION: &str = "image-version";
    pub const INTERFACE: &str = "network-interface";
    pub const LINK_SERVICE: &str = "private-link-service";
    pub const MACHINE: &str = "virtual-machine";
    pub const NAT_GATEWAY: &str = "nat-gateway";
    pub const NETWORK: &str = "virtual-network";
    pub const PEERING: &str = "peering";
    pub const PLACEMENT_GROUP: &str = "placement-group";
    pub const PRIVATE_ENDPOINT: &str = "private-endpoint";
    pub const PRIVATE_RECORD: &str = "private-dns-record";
    pub const PRIVATE_ZONE: &str = "private-dns-zone";
    pub const RECORD: &str = "dns-record";
    /// Of any other type, or in another subscription.
    pub const RESOURCE: &str = "resource";
    pub const ROUTE: &str = "route";
    pub const ROUTE_TABLE: &str = "route-table";
    pub const RULE_GROUP: &str = "prometheus-rule-group";
    pub const SCALE_SET: &str = "scale-set";
    pub const SECURITY_GROUP: &str = "security-group";
    pub const SECURITY_RULE: &str = "security-rule";
    pub const SNAPSHOT: &str = "snapshot";
    pub const SSH_KEY: &str = "ssh-key";
    pub const STORAGE_ACCOUNT: &str = "storage-account";
    pub const SUBNET: &str = "subnet";
    pub const ZONE: &str = "dns-zone";
    pub const ZONE_LINK: &str = "private-dns-link";

    /// No resource: a role assignment and the holder of an identity both name one.
    pub const PRINCIPAL: &str = "principal";

    pub const COLLECTORS: [&str; 2] = [COLLECTION_ENDPOINT, COLLECTION_RULE];
    pub const MACHINES: [&str; 2] = [SCALE_SET, MACHINE];
    pub const RECORDS: [&str; 2] = [RECORD, PRIVATE_RECORD];
    pub const ZONES: [&str; 2] = [ZONE, PRIVATE_ZONE];
    /// Children of which the parent lets only one change at a time.
    pub const ONE_AT_A_TIME: [&str; 4] = [PEERING, ROUTE, SECURITY_RULE, SUBNET];
    pub const UNTAGGED: [&str; 7] = [ASSIGNMENT, PEERING, PRIVATE_RECORD, RECORD, ROUTE, SECURITY_RULE, SUBNET];
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Detail {
    pub region: Option<String>,
    /// Of a child, such as a subnet or a record.
    pub parent: Option<Key>,
    /// What a role assignment is on, unless that is the subscription.
    pub scope: Option<Key>,
    /// Of an AKS cluster.
    pub node_group: Option<String>,
    /// Of a group or an AKS cluster: why its deletion could take what the caller cannot see.
    pub blind: Option<String>,
    pub has_instances: bool,
    /// Kubernetes' names for a machine, or for a scale set's instances.
    pub nodes: Vec<String>,
    /// The members of a balancer's pool that is named after the cluster.
    pub pool: Vec<Key>,
    /// Of a security rule.
    pub destinations: Vec<String>,
}

pub type Fact = judge::Fact<Detail>;
pub type Inquiry<'a> = judge::Inquiry<'a, Detail>;
pub type Inventory = judge::Inventory<Detail>;
pub type Report<'i, 'a> = judge::Report<'i, 'a, Detail>;

pub fn last_name(key: &Key) -> &str {
    key.id.rsplit('/').next().unwrap_or_default()
}

/// The id of the group that it is, or is in.
pub fn group_id(fact: &Fact) -> &str {
    fact.key.id.split('/').next().unwrap_or_default()
}

/// All that is in a group, children too. Role assignments are only on things.
pub fn members<'a>(inventory: &'a Inventory, group: &Fact) -> impl Iterator<Item = &'a Fact> + use<'a> {
    let id = group.key.id.clone();
    inventory.referrers(&group.key).map(|(_, fact)| fact).filter(move |fact| group_id(fact) == id)
}

pub fn our_machines<'a>(inquiry: &Inquiry<'a>) -> Vec<&'a Fact> {
    kind::MACHINES.map(|kind| inquiry.ours(kind)).concat()
}
