//! Whether a cluster shows a sign of a kind that could not be listed.

use super::service_interfaces::{control_plane_of, mount_target_of};
use super::vocabulary::{Fact, Inquiry, kind};
use khost_judge::{Installer, Relation};

/// Whether a plan without this kind would be incomplete. Otherwise a warning is enough.
pub fn expects(inquiry: &Inquiry, installers: &[Installer], wanted: &str) -> bool {
    let ours = inquiry.all_ours();
    let is_known = ours.iter().any(|fact| fact.related(Relation::Contains).any(|part| part.kind == wanted))
        || inquiry.question.remembered.iter().any(|earlier| earlier.key.kind == wanted);
    let has_interface = |is_sign: &dyn Fn(&Fact) -> bool| {
        let groups = ours.iter().filter(|fact| fact.is(kind::SECURITY_GROUP) || fact.is(kind::SUBNET));
        groups.flat_map(|group| inquiry.inventory.users(group)).any(is_sign)
    };
    let is_openshift = installers.contains(&Installer::OpenShift);
    is_known
        || match wanted {
            kind::EKS_CLUSTER | kind::NODE_GROUP | kind::FARGATE_PROFILE => {
                installers.iter().any(|installer| matches!(*installer, Installer::Eks | Installer::Eksctl))
                    || has_interface(&|fact| control_plane_of(fact) == Some(inquiry.cluster()))
            }
            kind::USER | kind::ZONE | kind::BUCKET => is_openshift,
            kind::FILE_SYSTEM => is_openshift && has_interface(&|fact| mount_target_of(fact).is_some()),
            kind::MOUNT_TARGET | kind::ACCESS_POINT => !inquiry.ours(kind::FILE_SYSTEM).is_empty(),
            kind::FLOW_LOG | kind::LOG_GROUP | kind::UNSUPPORTED => false,
            kind::PEERING | kind::TRANSIT_ATTACHMENT | kind::VPN_GATEWAY => false,
            // Any cluster may have the rest.
            _ => true,
        }
}
