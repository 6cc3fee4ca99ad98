//! The tags of a stack's members that have no kind here, so that `khost-keep` and the user's rules can see them.

use std::collections::BTreeSet;

use khost_sdk::{join, join_all};

use super::prelude::*;
use crate::rules::is_custom;
use crate::tagging::{self, Entry};

pub const LIST_POLICY_TAGS: &str = "ListPolicyTags";
/// The Tagging API shows IAM in one region only.
const POLICY: &str = "IAM::ManagedPolicy";
/// It shows these services only in that region, too.
const GLOBAL_SERVICES: [&str; 2] = ["cloudfront", "route53"];
const GLOBAL_REGION: &str = "us-east-1";
/// Namespaces of CloudFormation's whose resources have another service in their ARNs.
const SERVICES: [(&str, &str); 10] = [
    ("AmazonMQ", "mq"),
    ("CertificateManager", "acm"),
    ("Cognito", "cognito-idp"),
    ("DocDB", "rds"),
    ("Elasticsearch", "es"),
    ("KinesisFirehose", "firehose"),
    ("MSK", "kafka"),
    ("Neptune", "rds"),
    ("OpenSearchService", "es"),
    ("StepFunctions", "states"),
];

fn sort_of(member: &Resource) -> &str {
    if let Detail::Member { sort } = &member.fact.detail { sort } else { "" }
}

/// The service under which the Tagging API would show it. None if it takes no tags, or is not shown there.
fn service(member: &Resource) -> Option<String> {
    let namespace = sort_of(member)
        .split("::")
        .next()
        .filter(|_| !is_custom(sort_of(member)) && !sort_of(member).starts_with("Route53::RecordSet"))?;
    let renamed = SERVICES.iter().find(|(name, _)| *name == namespace).map(|(_, service)| (*service).to_owned());
    (!["CDK", "CloudFormation", "IAM"].contains(&namespace)).then(|| renamed.unwrap_or(namespace.to_ascii_lowercase()))
}

/// One whose tags cannot be read stays, and so holds its stack.
pub async fn add(members: Vec<Resource>) -> Vec<Resource> {
    let (indexed, policies) = join!(index(&members), join_all(members.iter().map(policy_tags)));
    let complete = |(mut member, of_policy): (Resource, AwsResult<Vec<khost_judge::Tag>>)| {
        let is_its = |entry: &&Entry| tagging::is_of(&entry.arn, &member.fact.name);
        let tags = match (service(&member), &indexed) {
            (None, _) => of_policy,
            (Some(_), Ok(entries)) => Ok(entries.iter().filter(is_its).flat_map(|entry| entry.tags.plain()).collect()),
            (Some(_), Err(error)) => Err(error.clone()),
        };
        match tags {
            Ok(tags) => member = member.tagged(tags),
            Err(error) => member.fact.tags = Tags::Unreadable(error.to_string()),
        }
        member
    };
    members.into_iter().zip(policies).map(complete).collect()
}

async fn policy_tags(member: &Resource) -> AwsResult<Vec<khost_judge::Tag>> {
    if sort_of(member) != POLICY {
        return Ok(Vec::new());
    }
    let call = IAM.call(LIST_POLICY_TAGS).with("PolicyArn", member.fact.name.as_str());
    let tags: Option<Vec<Tag>> = unless_gone(call.xml_list(Paging::by("Marker", "Tags"), &Some).await)?;
    Ok(tags.unwrap_or_default().plain())
}

/// A physical id is seldom an ARN, so all of their services is read.
async fn index(members: &[Resource]) -> AwsResult<Vec<Entry>> {
    let services: BTreeSet<_> = members.iter().filter_map(service).collect();
    let (global, regional) = services.into_iter().partition(|service| GLOBAL_SERVICES.contains(&service.as_str()));
    let pick =
        |entry: Entry| members.iter().any(|member| tagging::is_of(&entry.arn, &member.fact.name)).then_some(entry);
    let read = async |call: Call, services: Vec<String>| {
        if services.is_empty() {
            return Ok(Vec::new());
        }
        match call.clone().with("ResourceTypeFilters", json!(services)).json_list(tagging::PAGING, &pick).await {
            // It knows one of those services by another name.
            Err(error) if error.is(&["InvalidParameterException"]) => call.json_list(tagging::PAGING, &pick).await,
            answer => answer,
        }
    };
    let (here, there) =
        try_join!(read(tagging::call(), regional), read(tagging::call().abroad(GLOBAL_REGION), global))?;
    Ok(here.into_iter().chain(there).collect())
}
