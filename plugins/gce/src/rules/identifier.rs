//! The identifiers that Kubernetes' controllers put into names. None can be computed from a cluster's name.

use sha2::{Digest, Sha256};

use super::vocabulary::{BALANCER_PARTS, Fact, kind};

/// The digits of a cluster's id that every name has room for. Fewer prove nothing.
const SHORT_ID: usize = 8;
const WHOLE_ID: usize = 16;
/// The older Ingress controller cuts a name to this length, and adds a `0`.
const CUT: usize = 62;
/// What may stand between `k8s2-` and the hash: the part of an Ingress, or a Service's protocol.
const SORTS: [&str; 10] = ["fr", "fs", "tp", "ts", "um", "rm", "cr", "tcp", "udp", "l3"];

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Identifier {
    /// The name of one Service's load balancer: `a` and 31 hex digits.
    Balancer(String),
    /// The cloud controller's id for the cluster, or its first digits.
    Cluster(String),
    /// A hash of the UID of the namespace `kube-system`.
    System(String),
}

impl Identifier {
    /// Equal for any two that agree.
    pub fn short(&self) -> Self {
        match self {
            Self::Cluster(digits) => Self::Cluster(digits[..SHORT_ID].into()),
            whole => whole.clone(),
        }
    }

    pub fn agrees_with(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Cluster(one), Self::Cluster(other)) => one.starts_with(other) || other.starts_with(one),
            _ => self == other,
        }
    }
}

pub fn is_hex(text: &str, length: usize) -> bool {
    text.len() == length && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

/// The identifiers in a firewall rule or in a part of a load balancer.
pub fn identifiers(fact: &Fact) -> Vec<Identifier> {
    in_name(fact.key.kind, &fact.name).into_iter().chain(in_description(fact)).collect()
}

pub fn in_name(kind: &str, name: &str) -> Option<Identifier> {
    let balancer = match kind {
        kind::FIREWALL_RULE => served_by_rule(name),
        _ if BALANCER_PARTS.contains(&kind) => Some(name).filter(|name| is_balancer(name)),
        _ => return None,
    };
    let balancer = balancer.map(|name| Identifier::Balancer(name.into()));
    balancer.or_else(|| cluster_id(name)).or_else(|| system_hash(name))
}

/// An endpoint group's description has the UID itself.
pub fn in_description(fact: &Fact) -> Option<Identifier> {
    if !fact.is(kind::ENDPOINT_GROUP) {
        return None;
    }
    let description: serde_json::Value = serde_json::from_str(&fact.detail.description).ok()?;
    let uid = description["cluster-uid"].as_str().filter(|uid| !uid.is_empty())?;
    let digest = Sha256::digest(uid);
    let digits = digest.iter().take(8).filter_map(|byte| char::from_digit(u32::from(byte % 36), 36));
    Some(Identifier::System(digits.collect()))
}

/// Whether it is a firewall rule or a part of a load balancer, named or described as the controllers do.
pub fn is_controllers(fact: &Fact) -> bool {
    let name = fact.name.as_str();
    let has_bare_prefix = match fact.key.kind {
        kind::FIREWALL_RULE => name.starts_with("k8s-") || name.starts_with("k8s2-"),
        other => BALANCER_PARTS.contains(&other) && name.starts_with("k8s-") && name.len() > CUT,
    };
    has_bare_prefix || !identifiers(fact).is_empty()
}

fn is_balancer(name: &str) -> bool {
    name.strip_prefix('a').is_some_and(|digits| is_hex(digits, 31))
}

/// `k8s-fw-L`, `k8s-L-http-hc` or `L-hc`.
fn served_by_rule(rule: &str) -> Option<&str> {
    let external_check = || rule.strip_prefix("k8s-")?.strip_suffix("-http-hc");
    let name = rule.strip_prefix("k8s-fw-").or_else(external_check).or(rule.strip_suffix("-hc"))?;
    is_balancer(name).then_some(name)
}

/// `k8s-ID-node…`, `k8s-ID-internal-…`, `k8s1-ID-…` or `k8s-…--ID`.
fn cluster_id(name: &str) -> Option<Identifier> {
    let id = |digits: &str, length| is_hex(digits, length).then(|| Identifier::Cluster(digits.into()));
    if let Some(rest) = name.strip_prefix("k8s1-") {
        return id(rest.split_once('-')?.0, SHORT_ID);
    }
    let rest = name.strip_prefix("k8s-")?;
    let (first, purpose) = rest.split_once('-')?;
    if is_hex(first, WHOLE_ID) && (purpose.starts_with("node") || purpose.starts_with("internal-")) {
        return id(first, WHOLE_ID);
    }
    let (_, last) = rest.rsplit_once("--")?;
    if name.len() <= CUT {
        return id(last, WHOLE_ID);
    }
    // Its last character may be the controller's `0`.
    let digits = last.get(..last.len().checked_sub(1)?)?;
    id(digits, digits.len().clamp(SHORT_ID, WHOLE_ID))
}

/// `k8s2-K-…` or `k8s2-SORT-K-…`.
fn system_hash(name: &str) -> Option<Identifier> {
    let (first, rest) = name.strip_prefix("k8s2-")?.split_once('-')?;
    let hash = if SORTS.contains(&first) { rest.split_once('-')?.0 } else { first };
    (hash.len() == 8).then(|| Identifier::System(hash.into()))
}
