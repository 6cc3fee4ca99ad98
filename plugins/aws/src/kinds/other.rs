//! Marked resources of types that have no kind here, such as a database or a KMS key. They are named, and stay.

use super::prelude::*;
use crate::rules::{Interest, TagFilter};
use crate::tagging::{self, Entry};

/// By service, the types that other kinds list without lag, and those that are only a part or a record of one.
/// An empty list stands for all.
const COVERED: [(&str, &[&str]); 12] = [
    ("autoscaling", &[]),
    ("cloudformation", &["stack"]),
    (
        "ec2",
        &[
            "dhcp-options",
            "egress-only-internet-gateway",
            "elastic-ip",
            "fleet",
            "instance",
            "internet-gateway",
            "key-pair",
            "launch-template",
            "natgateway",
            "network-acl",
            "network-interface",
            "route-table",
            "security-group",
            "security-group-rule",
            "spot-instances-request",
            "subnet",
            "volume",
            "vpc",
            "vpc-endpoint",
            "vpc-flow-log",
        ],
    ),
    ("eks", &[]),
    ("elasticfilesystem", &[]),
    ("elasticloadbalancing", &["listener", "listener-rule", "loadbalancer", "targetgroup"]),
    ("events", &["rule"]),
    ("iam", &["instance-profile", "oidc-provider", "role", "user"]),
    ("logs", &["log-group"]),
    ("route53", &["hostedzone"]),
    ("s3", &[]),
    ("sqs", &[]),
];

pub const KIND: Kind = Kind {
    name: UNSUPPORTED,
    reads: || TAGGING.operations(&[tagging::ACTION]),
    list: |reading| Box::pin(list(reading)),
    is_listed_whole: true,
    look: |arns| {
        Box::pin(async {
            Ok(arns.iter().map(|arn| Resource::new(UNSUPPORTED, arn).raw(json!({"Arn": arn}))).collect())
        })
    },
    ..BASE
};

fn is_covered(entry: &Entry) -> bool {
    let sort = entry.resource().split(['/', ':']).next().unwrap_or_default();
    COVERED.iter().any(|(service, sorts)| *service == entry.service() && (sorts.is_empty() || sorts.contains(&sort)))
}

/// Asks once in a process about a cluster that has none, since a teardown makes none.
async fn list(reading: &Reading<'_>) -> Found {
    let is_open = |name: &&String| !reading.brief && !reading.is_settled(UNSUPPORTED, name);
    let names: Vec<_> = reading.clusters.iter().flatten().filter(is_open).map(String::as_str).collect();
    let pick = |entry: Entry| {
        let resource = (!is_covered(&entry)).then(|| Resource::new(UNSUPPORTED, &entry.arn))?;
        Some(resource.tagged(entry.tags.plain()))
    };
    let ask = |TagFilter { key, values }| {
        let filter = if values.is_empty() { json!({"Key": key}) } else { json!({"Key": key, "Values": values}) };
        tagging::call().with("TagFilters", json!([filter])).json_list(tagging::PAGING, &pick)
    };
    let filters = Interest::new(&names, false).tag_filters();
    let found: Vec<_> = all(filters.into_iter().map(ask)).await?.into_iter().flatten().collect();
    for name in names {
        let interest = Interest::new(&[name], false);
        if !found.iter().any(|resource| interest.is_marked(resource.fact.known_tags())) {
            reading.settle(UNSUPPORTED, name);
        }
    }
    Ok(found)
}
