//! Gardener. It labels a shoot's machines and disks, and gives the rest fixed names. The control plane runs elsewhere.

#[cfg(test)]
mod cases;

use crate::rules::routes::{self, DeadRoutes};
use crate::rules::sign::{self, FixedName, Signed};
use crate::rules::vocabulary::Level::{Global, Regional};
use crate::rules::vocabulary::{Fact, Inquiry, kind};
use khost_judge::{Evidence, Installer, Mark, Stance, Tag};

const LABEL: &str = "k8s-cluster-name";
const NAMES: [FixedName; 10] = [
    (kind::NETWORK, Global, ""),
    (kind::SERVICE_ACCOUNT, Global, ""),
    (kind::SUBNET, Regional, "-nodes"),
    (kind::SUBNET, Regional, "-internal"),
    (kind::ROUTER, Regional, "-cloud-router"),
    (kind::FIREWALL_RULE, Global, "-allow-external-access"),
    (kind::FIREWALL_RULE, Global, "-allow-health-checks"),
    (kind::FIREWALL_RULE, Global, "-allow-health-checks-ipv6"),
    (kind::FIREWALL_RULE, Global, "-allow-internal-access"),
    (kind::FIREWALL_RULE, Global, "-allow-internal-access-ipv6"),
];

/// Whether a name starts as `shoot--PROJECT--NAME` does.
pub fn is_shoot(name: &str) -> bool {
    name.strip_prefix("shoot--").is_some_and(|rest| rest.contains("--"))
}

/// People use so plain a label too, so it counts only with a shoot's name.
pub fn mark(fact: &Fact) -> Option<Mark> {
    let cluster = fact.tag(LABEL).filter(|name| is_shoot(name))?;
    let is_labelled_by_gardener = matches!(fact.key.kind, kind::INSTANCE | kind::DISK | kind::FILESTORE);
    Some(Mark {
        cluster: cluster.into(),
        stance: if is_labelled_by_gardener { Stance::Owned } else { Stance::Hint },
        installer: Some(Installer::GARDENER),
        evidence: Evidence::Tag(Tag::new(LABEL, cluster)),
    })
}

/// The tags that the cloud controller's rules aim at.
pub fn tags(cluster: &str) -> Vec<String> {
    vec![cluster.into(), format!("kubernetes-io-cluster-{cluster}")]
}

pub fn apply<'a>(signed: &Signed<'a>, inquiry: &mut Inquiry<'a>, dead_routes: &DeadRoutes) {
    for fact in signed.named(&NAMES) {
        signed.claim(inquiry, fact);
    }
    // A name that fills a route's may be the start of a longer one.
    let routes = dead_routes.named(signed.index, signed.cluster).into_iter().filter(|it| routes::is_described(it));
    for route in routes.filter(|_| signed.cluster.len() < routes::ROOM) {
        sign::claim_beside(inquiry, route, Evidence::name("<cluster>-<uuid>"), Some(signed.witness));
    }
}
