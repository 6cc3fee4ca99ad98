//! The kinds of Google Cloud, and what a reader tells of each.

use khost_judge::Tag;

pub type Fact = khost_judge::Fact<Detail>;
pub(super) type Inquiry<'a> = khost_judge::Inquiry<'a, Detail>;
pub(super) type Report<'i, 'a> = khost_judge::Report<'i, 'a, Detail>;

/// An id is the name, after the zone or region and a slash if there is one. Labels are a fact's tags.
/// A fact `Uses` all that Google will not delete before it; other references are given below.
pub mod kind {
    /// Is `UsedBy` its users. It answers at its address unless a forwarding rule or an instance does.
    pub const ADDRESS: &str = "Address";
    pub const BACKEND_SERVICE: &str = "BackendService";
    pub const CERTIFICATE: &str = "SSLCertificate";
    /// Is `UsedBy` the instances that it is attached to.
    pub const DISK: &str = "Disk";
    /// `Uses` its zone. A zone's own NS and SOA are left out.
    pub const DNS_RECORD: &str = "DNSRecord";
    /// A private one `Names` the networks and GKE clusters in which it answers.
    pub const DNS_ZONE: &str = "DNSZone";
    /// `Names` its member instances.
    pub const ENDPOINT_GROUP: &str = "NetworkEndpointGroup";
    pub const FILESTORE: &str = "FilestoreInstance";
    pub const FIREWALL_RULE: &str = "FirewallRule";
    pub const FORWARDING_RULE: &str = "ForwardingRule";
    /// `Contains` the managers of its node pools.
    pub const GKE_CLUSTER: &str = "GKECluster";
    pub const HEALTH_CHECK: &str = "HealthCheck";
    pub const HTTP_HEALTH_CHECK: &str = "HTTP HealthCheck";
    pub const HTTP_PROXY: &str = "TargetHTTPProxy";
    pub const HTTPS_PROXY: &str = "TargetHTTPSProxy";
    /// `Contains` its auto-delete disks, is `PartOf` its manager, `Names` its template and `Uses` its account.
    pub const INSTANCE: &str = "Instance";
    /// An unmanaged one, which `Names` its members. A managed group is part of its manager's fact.
    pub const INSTANCE_GROUP: &str = "InstanceGroup";
    pub const MANAGER: &str = "InstanceGroupManager";
    pub const NETWORK: &str = "Network";
    /// `Names` the instance that is its next hop.
    pub const ROUTE: &str = "Route";
    /// `Uses` the subnets that its NAT lists.
    pub const ROUTER: &str = "Router";
    /// Its id is its email address, and its name what comes before the `@`.
    pub const SERVICE_ACCOUNT: &str = "ServiceAccount";
    pub const SUBNET: &str = "Subnet";
    /// `Names` its instances, even those that no longer exist.
    pub const TARGET_POOL: &str = "TargetPool";
    pub const TCP_PROXY: &str = "TargetTCPProxy";
    /// `Names` its network, subnet and account.
    pub const TEMPLATE: &str = "InstanceTemplate";
    pub const URL_MAP: &str = "URLMap";
}

/// What a load balancer is made of.
pub(super) const BALANCER_PARTS: [&str; 13] = [
    kind::ADDRESS,
    kind::BACKEND_SERVICE,
    kind::CERTIFICATE,
    kind::ENDPOINT_GROUP,
    kind::FORWARDING_RULE,
    kind::HEALTH_CHECK,
    kind::HTTP_HEALTH_CHECK,
    kind::HTTP_PROXY,
    kind::HTTPS_PROXY,
    kind::INSTANCE_GROUP,
    kind::TARGET_POOL,
    kind::TCP_PROXY,
    kind::URL_MAP,
];

/// Those that pass no traffic on.
pub(super) const FITTINGS: [&str; 4] = [kind::ADDRESS, kind::CERTIFICATE, kind::HEALTH_CHECK, kind::HTTP_HEALTH_CHECK];

/// How widely a resource reaches.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Global,
    Regional,
    Zonal,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Detail {
    /// Empty if it is global.
    pub region: String,
    /// For a service account, its display name.
    pub description: String,
    /// The entries of an instance or template that are among `METADATA_KEYS`.
    pub metadata: Vec<Tag>,
    /// The network tags of an instance or template, or the target tags of a firewall rule.
    pub network_tags: Vec<String>,
    /// A group has members that its references do not show.
    pub has_unknown_members: bool,
    /// An internal address, a private DNS zone, or an instance with no public IPv4 address.
    pub is_internal: bool,
    /// Google warns that a route's next hop does not exist.
    pub is_hop_missing: bool,
    /// A router's NAT is for every subnet of its network and region, and lists none.
    pub serves_all_subnets: bool,
    /// A GKE cluster's id, in hex.
    pub cluster_id: String,
    /// The number of its project, where it tells. Refusals name a project by number.
    pub project_number: Option<String>,
    /// A DNS zone's domain, with no final dot.
    pub domain: String,
}

impl Detail {
    pub(super) fn metadata(&self, key: &str) -> Option<&str> {
        self.metadata.iter().find(|entry| entry.name == key).map(|entry| entry.value.trim())
    }
}

/// The region of a zone such as `us-central1-a`, or the region itself.
pub fn region_of(location: &str) -> &str {
    match location.rsplit_once('-') {
        Some((region, _)) if region.ends_with(|last: char| last.is_ascii_digit()) => region,
        _ => location,
    }
}

/// The zone or region in an id.
pub(super) fn location_in(id: &str) -> Option<&str> {
    id.split_once('/').map(|(location, _)| location)
}

pub(super) fn is_machine(fact: &Fact) -> bool {
    fact.is(kind::INSTANCE) || fact.is(kind::TEMPLATE)
}
