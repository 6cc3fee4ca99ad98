//! What controllers make from inside a cluster, under any installer: the load balancer controller, the cloud
//! controller, Karpenter, the VPC CNI and resource controller, and the EBS and EFS drivers.

use super::rules::Rules;
use crate::rules::marks::{has_any_tag, naming};
use crate::rules::vocabulary::{Detail, Fact, Inquiry, Report, kind};
use khost_judge::{Evidence, Relation};

pub const RULES: Rules = Rules {
    tags: &[
        naming(BALANCER_TAG, None),
        naming(OLD_BALANCER_TAG, None),
        naming(OLD_KARPENTER_TAG, None),
        naming(CNI_TAG, None),
        naming(EBS_TAG, None),
    ],
    claim,
    order,
    ..Rules::NONE
};

const BALANCER_TAG: &str = "elbv2.k8s.aws/cluster";
const OLD_BALANCER_TAG: &str = "ingress.k8s.aws/cluster";
const OLD_KARPENTER_TAG: &str = "karpenter.k8s.aws/cluster";
const CNI_TAG: &str = "cluster.k8s.amazonaws.com/name";
const EBS_TAG: &str = "ebs.csi.aws.com/cluster-name";
const NODE_TAG: &str = "node.k8s.amazonaws.com/instance_id";
const SERVICE_TAG: &str = "kubernetes.io/service-name";
pub const CLAIM_TAG: &str = "kubernetes.io/created-for/pvc/name";
pub const CLAIM_NAMESPACE_TAG: &str = "kubernetes.io/created-for/pvc/namespace";
pub const VOLUME_TAG: &str = "kubernetes.io/created-for/pv/name";

const CLAIM_SIGNS: [&str; 5] = ["CSIVolumeName", CLAIM_TAG, VOLUME_TAG, "ebs.csi.aws.com/cluster", EBS_TAG];
const BALANCING_SIGNS: [&str; 5] =
    [BALANCER_TAG, OLD_BALANCER_TAG, SERVICE_TAG, "ingress.eks.amazonaws.com/stack", "service.eks.amazonaws.com/stack"];
const KARPENTER_SIGNS: [&str; 5] = [
    "karpenter.k8s.aws/ec2nodeclass",
    "karpenter.sh/nodepool",
    "karpenter.sh/nodeclaim",
    "karpenter.sh/provisioner-name",
    OLD_KARPENTER_TAG,
];

/// Whether a driver made it for a claim.
pub fn is_claims(fact: &Fact) -> bool {
    fact.is(kind::VOLUME) && has_any_tag(fact, &CLAIM_SIGNS)
}

pub fn is_karpenters(fact: &Fact) -> bool {
    has_any_tag(fact, &KARPENTER_SIGNS) && !matches!(fact.detail, Detail::Instance { managed: true, .. })
}

/// Whether it bears a sign of a controller. Terraform and CloudFormation also write the `owned` tag, so that is none.
pub fn has_sign(fact: &Fact) -> bool {
    match fact.key.kind {
        kind::BALANCER | kind::TARGET_GROUP => has_any_tag(fact, &BALANCING_SIGNS),
        kind::SECURITY_GROUP => has_any_tag(fact, &BALANCING_SIGNS) || fact.name.starts_with("k8s-elb-"),
        kind::INSTANCE | kind::LAUNCH_CONFIG | kind::PROFILE => is_karpenters(fact),
        kind::INTERFACE => {
            let is_described =
                matches!(&fact.detail, Detail::Interface { description, .. } if description.starts_with("aws-K8S-"));
            is_described || is_karpenters(fact) || has_any_tag(fact, &[CNI_TAG, NODE_TAG, "eks:eni:owner"])
        }
        kind::VOLUME => is_karpenters(fact) || has_any_tag(fact, &["CSIVolumeName", VOLUME_TAG]),
        kind::ACCESS_POINT => has_any_tag(fact, &["efs.csi.aws.com/cluster"]),
        _ => false,
    }
}

/// The region that Karpenter wrote on a profile, in a tag or in its path.
pub fn region_named_by(fact: &Fact) -> Option<&str> {
    let in_path = match &fact.detail {
        Detail::Profile { path } => path.strip_prefix("/karpenter/").and_then(|rest| rest.split('/').next()),
        _ => None,
    };
    let is_region = |name: &&str| name.ends_with(|last: char| last.is_ascii_digit()) && name.matches('-').count() >= 2;
    fact.tag("topology.kubernetes.io/region").or(in_path.filter(is_region))
}

/// The CNI and the EBS driver name the cluster only if they were told the name.
fn claim(inquiry: &mut Inquiry, _region: &str) {
    let inventory = inquiry.inventory;
    for node in inquiry.ours(kind::INSTANCE) {
        let is_unmarked = |volume: &&Fact| is_claims(volume) && inventory.marks(volume).is_empty();
        for volume in inventory.referred(node, kind::VOLUME).filter(is_unmarked) {
            inquiry.doubt(volume, format!("it is a claim's volume on {}, but names no cluster", node.title()));
        }
    }
    for group in inquiry.ours(kind::SECURITY_GROUP) {
        for interface in inventory.referring(kind::INTERFACE, &group.key) {
            if interface.tag(NODE_TAG).is_none() || inquiry.is_ours(&interface.key) {
                continue;
            }
            let mut owners = interface.referred(kind::SECURITY_GROUP).chain(interface.referred(kind::INSTANCE));
            match owners.find(|key| !inquiry.is_ours(key)) {
                Some(key) => inquiry.doubt(interface, format!("the VPC CNI made it, but {key} is not the cluster's")),
                None => inquiry.claim(interface, Evidence::tie("the VPC CNI made it, and it has only", group)),
            }
        }
    }
}

/// Karpenter replaces its nodes for as long as its own pod runs, which is on the cluster's other nodes.
fn order(report: &mut Report) {
    let inquiry = report.inquiry;
    let is_outermost = |group: &&Fact| !inquiry.inventory.wholes(group).any(|whole| whole.is(kind::NODE_GROUP));
    let self_managed = inquiry.ours(kind::SCALING_GROUP).into_iter().filter(is_outermost).collect();
    let hosts = [inquiry.ours(kind::NODE_GROUP), inquiry.ours(kind::FARGATE_PROFILE), self_managed].concat();
    let is_loose = |node: &&Fact| is_karpenters(node) && inquiry.inventory.wholes(node).next().is_none();
    for node in inquiry.ours(kind::INSTANCE).into_iter().filter(is_loose) {
        for host in &hosts {
            report.link(node, Relation::UsedBy, host);
        }
    }
}

#[cfg(test)]
mod cases;
