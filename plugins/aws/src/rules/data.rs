//! What is users' data, and so stays without `--delete-data`.

use super::installers::controllers::{CLAIM_NAMESPACE_TAG, CLAIM_TAG, VOLUME_TAG, is_claims};
use super::vocabulary::{Detail, Fact, Inquiry, Report, kind};
use khost_judge::{Life, Tag};

/// How the types of stacks' members start that store nothing. Any other may be a table, a database or a key.
const HOLD_NOTHING: [&str; 29] = [
    "ApplicationAutoScaling::",
    "AutoScaling::",
    "CDK::Metadata",
    "CloudFormation::WaitCondition",
    "CloudWatch::Alarm",
    "Custom::AWSCDK",
    "Custom::LogRetention",
    "EC2::CustomerGateway",
    "EC2::EIPAssociation",
    "EC2::NetworkInterfaceAttachment",
    "EC2::PlacementGroup",
    "EC2::TransitGatewayRoute",
    "EC2::VPN",
    "EC2::VolumeAttachment",
    "EKS::",
    "IAM::",
    "KMS::Alias",
    "Lambda::Alias",
    "Lambda::EventSourceMapping",
    "Lambda::Function",
    "Lambda::LayerVersion",
    "Lambda::Permission",
    "Lambda::Version",
    "RolesAnywhere::",
    "Route53::RecordSet",
    "S3::BucketPolicy",
    "SNS::Subscription",
    "SNS::Topic",
    "StepFunctions::StateMachine",
];

/// What a volume served, such as "claim shop/postgres-0".
pub fn served(fact: &Fact) -> Option<String> {
    match (fact.tag(CLAIM_NAMESPACE_TAG), fact.tag(CLAIM_TAG)) {
        (Some(namespace), Some(claim)) => Some(format!("claim {namespace}/{claim}")),
        (None, Some(claim)) => Some(format!("claim {claim}")),
        _ => fact.tag(VOLUME_TAG).map(|name| format!("volume {name}")),
    }
}

/// Whether a volume's tags say that kOps made it for etcd.
pub fn is_etcds(tags: &[Tag]) -> bool {
    let is_so_named = |name: &str| [".etcd-main.", ".etcd-events."].iter().any(|part| name.contains(part));
    tags.iter().any(|tag| tag.name.starts_with("k8s.io/etcd/") || tag.name == "Name" && is_so_named(&tag.value))
}

/// etcd's, or one that ends with one of its nodes, unless it served a claim.
fn is_clusters_own_disk(inquiry: &Inquiry, volume: &Fact) -> bool {
    let by_driver = matches!(volume.detail, Detail::Volume { by_driver: true, .. });
    let is_nodes = inquiry.inventory.wholes(volume).any(|it| it.is(kind::INSTANCE) && inquiry.is_ours(&it.key));
    !is_claims(volume) && (is_etcds(volume.known_tags()) || is_nodes && !by_driver)
}

/// Whether it is a stack's member that may hold something.
fn is_store(fact: &Fact) -> bool {
    match &fact.detail {
        Detail::Member { sort } => !HOLD_NOTHING.iter().any(|start| sort.starts_with(start)),
        _ => [kind::BUCKET, kind::FILE_SYSTEM, kind::LOG_GROUP].contains(&fact.key.kind),
    }
}

/// A reader takes every volume, file system, stack and member for data. This names those of ours that are not.
/// A stack that the user adds with `--also` remains so, since the plan does not show all its members.
pub fn exempt(report: &mut Report) {
    let inquiry = report.inquiry;
    report.data_in_strangers(is_store);
    for fact in inquiry.all_ours() {
        let holds_nothing = match &fact.detail {
            _ if fact.life != Life::Live || fact.is(kind::STACK) => true,
            Detail::Volume { .. } => is_clusters_own_disk(inquiry, fact),
            Detail::Member { .. } => !is_store(fact),
            _ => false,
        };
        if holds_nothing {
            report.no_data(fact);
        }
    }
}
