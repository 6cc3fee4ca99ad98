//! What a kind that could not be listed means for a cluster's plan.

use super::installers::eks::EKS;
use super::installers::eksctl::EKSCTL;
use super::installers::hypershift::HYPERSHIFT;
use super::retained::stack_of;
use super::service_interfaces::{control_plane_of, mount_target_of};
use super::vocabulary::{Fact, Inquiry, kind};
use khost_judge::{Installer, Need};

/// While the first is unknown, the others are not safe to delete: a stranger's could need them.
const RELIED_ON: [(&str, &[&str]); 8] = [
    (kind::BALANCER, &[kind::RECORD]),
    (kind::EKS_CLUSTER, &kind::EKS_PARTS),
    (kind::INSTANCE, &[kind::PROFILE, kind::ROLE, kind::NAT_GATEWAY]),
    (kind::VPC, &[kind::ZONE]),
    (kind::ROUTE_TABLE, &kind::GATEWAYS),
    (kind::SCALING_GROUP, &[kind::LAUNCH_CONFIG]),
    (kind::PROFILE, &[kind::ROLE]),
    (kind::SUBNET, &kind::GATEWAYS),
];

pub fn need(inquiry: &Inquiry, unlisted: &str) -> Need {
    let installers = inquiry.installers();
    let has_interface = |is_sign: &dyn Fn(&Fact) -> bool| {
        let held = [kind::SECURITY_GROUP, kind::SUBNET].into_iter().flat_map(|kind| inquiry.ours(kind));
        held.flat_map(|fact| inquiry.inventory.users(fact)).any(is_sign)
    };
    let is_openshift = installers.contains(&Installer::OPENSHIFT);
    let has_sign = match unlisted {
        // Nothing is ever deleted on the Tagging API's word, and a record alone never shows a cluster.
        kind::UNSUPPORTED => return Need::None,
        kind::RECORD if inquiry.cluster().is_empty() => return Need::None,
        kind::EKS_CLUSTER | kind::NODE_GROUP | kind::FARGATE_PROFILE => {
            installers.iter().any(|installer| [EKS, EKSCTL].contains(installer))
                || has_interface(&|fact| control_plane_of(fact) == Some(inquiry.cluster()))
        }
        kind::USER | kind::BUCKET => is_openshift,
        kind::ZONE => is_openshift || installers.contains(&HYPERSHIFT),
        kind::FILE_SYSTEM => is_openshift && has_interface(&|fact| mount_target_of(fact).is_some()),
        kind::MOUNT_TARGET | kind::ACCESS_POINT => !inquiry.ours(kind::FILE_SYSTEM).is_empty(),
        kind::CAPABILITY | kind::FLOW_LOG | kind::LOG_GROUP => false,
        kind::PEERING | kind::TRANSIT_ATTACHMENT | kind::VPN_GATEWAY => false,
        // Any cluster may have the rest.
        _ => true,
    };
    if has_sign { Need::Expected } else { Need::NoSign }
}

/// The kinds among `owned` that must be skipped too, if `unlisted` is.
pub fn relying(owned: &[&Fact], unlisted: &str) -> Vec<&'static str> {
    let relying = RELIED_ON.iter().find(|(name, _)| *name == unlisted).map_or(&[][..], |(_, relying)| relying);
    // Where the cluster has nothing regional, only its roles could show that it runs in another region.
    let may_run_elsewhere = unlisted == kind::ROLE && owned.iter().all(|fact| fact.global);
    let may_be_retained = |fact: &Fact| unlisted == kind::STACK && stack_of(fact).is_some();
    let is_unsafe = |fact: &&&Fact| may_run_elsewhere || may_be_retained(fact) || relying.contains(&fact.key.kind);
    owned.iter().filter(is_unsafe).map(|fact| fact.key.kind).collect()
}
