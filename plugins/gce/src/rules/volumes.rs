//! Which disks and file shares have users' data, and for which claim.

use serde_json::Value;

use super::vocabulary::{Fact, Report, kind};
use khost_judge::Life;

const ETCD_LABEL: &str = "k8s-io-etcd-";

/// Whether it is named, described or labelled as Kubernetes' drivers do. That says nothing of which cluster's.
pub fn is_volume(fact: &Fact) -> bool {
    let is_named = fact.name.starts_with("pvc-") || fact.name.contains("-pvc-");
    matches!(fact.key.kind, kind::DISK | kind::FILESTORE) && (is_named || has_origin(fact))
}

/// Whether a driver says what it was made for.
pub fn has_origin(fact: &Fact) -> bool {
    fact.detail.description.contains("kubernetes.io/created-for/") || served(fact).is_some()
}

/// All is users' data, but for etcd's disks and a machine's own.
pub fn tell_data(report: &mut Report) {
    let inquiry = report.inquiry;
    report.data_in_strangers(is_volume);
    // A machine that the user adds takes its own disks along too.
    let all = if inquiry.question.by_name { inquiry.inventory.of_kind(kind::DISK) } else { &[] };
    for disk in all.iter().chain(inquiry.ours(kind::DISK)) {
        let is_etcds = disk.known_tags().iter().any(|label| label.name.starts_with(ETCD_LABEL));
        let ends_with_machine = inquiry.inventory.wholes(disk).next().is_some();
        if disk.life == Life::Ending || !is_volume(disk) && (is_etcds || ends_with_machine) {
            report.no_data(disk);
        }
    }
}

/// The claim that it was made for, such as "claim shop/postgres-0".
pub fn served(fact: &Fact) -> Option<String> {
    let description: Value = serde_json::from_str(&fact.detail.description).unwrap_or_default();
    let claim = |part: &str| {
        let described = description[format!("kubernetes.io/created-for/pvc/{part}")].as_str();
        described.or_else(|| fact.tag(&format!("kubernetes_io_created-for_pvc_{part}")))
    };
    Some(format!("claim {}/{}", claim("namespace")?, claim("name")?))
}
