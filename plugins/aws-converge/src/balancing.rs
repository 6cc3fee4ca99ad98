//! What load balancers and target groups share: their lists, names and tags.

use std::collections::BTreeMap;

use khost_sdk::converge::Problem;
use khost_sdk::{Result, try_join_all};

use crate::aws::elb::types::LoadBalancerDescription;
use crate::aws::elbv2::types::{LoadBalancer, Tag};
use crate::aws::{Answer, AwsResult, each_page, elb, elbv2};
use crate::resource::{Problems, Seen, Who, cleaned, vanished};
use crate::tags::{self, Tags};

pub const MAX_NAME: usize = 32;
/// The most resources that `DescribeTags` takes.
const TAG_BATCH: usize = 20;

fn is_allowed(name: &str) -> bool {
    let is_word = |word: &str| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphanumeric());
    name.len() <= MAX_NAME && name.split('-').all(is_word) && !name.starts_with("internal-")
}

/// The name in AWS: the one given, or the resource's own if AWS allows it, or one made from that.
pub fn name(given: Option<&str>, own: &str) -> String {
    match given {
        Some(given) => given.into(),
        None if is_allowed(own) => own.into(),
        None if is_allowed(&cleaned(own, MAX_NAME)) => cleaned(own, MAX_NAME),
        None => cleaned(&format!("x-{own}"), MAX_NAME),
    }
}

pub fn validate_name(field: &str, given: Option<&str>, problems: &mut Problems) {
    let rule = "AWS allows names of up to 32 letters, digits and single hyphens between them, not starting `internal-`";
    problems.when(given.is_some_and(|name| !is_allowed(name)), field, rule);
}

/// Load balancing takes fewer characters in a tag than EC2 does.
pub fn validate_tags(who: Who, own: &Tags, problems: &mut Problems) {
    tags::validate(who, own, problems);
    let is_allowed = |c: char| c.is_alphanumeric() || c.is_whitespace() && !c.is_control() || "_.:/=+-@".contains(c);
    for (key, value) in tags::wanted(who, own) {
        let Some(refused) = key.chars().chain(value.chars()).find(|&c| !is_allowed(c)) else { continue };
        let message = format!(
            "the tag {key:?} would hold {refused:?}, and load balancing allows only letters, digits, spaces and _.:/=+-@"
        );
        let path = if own.contains_key(&key) { vec!["tags".into(), key] } else { vec!["name".into()] };
        problems.0.push(Problem { path, message });
    }
}

/// A host name as AWS spells a balancer's.
pub fn host(name: &str) -> String {
    name.to_ascii_lowercase().trim_end_matches('.').trim_start_matches("dualstack.").into()
}

pub async fn balancers() -> AwsResult<Vec<LoadBalancer>> {
    let mut all = Vec::new();
    each_page(async |marker| {
        let page = elbv2().describe_load_balancers().set_marker(marker).send().await.aws()?;
        all.extend(page.load_balancers.unwrap_or_default());
        Ok(page.next_marker)
    })
    .await?;
    Ok(all)
}

pub async fn classic_balancers() -> AwsResult<Vec<LoadBalancerDescription>> {
    let mut all = Vec::new();
    each_page(async |marker| {
        let page = elb().describe_load_balancers().set_marker(marker).send().await.aws()?;
        all.extend(page.load_balancer_descriptions.unwrap_or_default());
        Ok(page.next_marker)
    })
    .await?;
    Ok(all)
}

/// The tags of each classic balancer, by its name.
pub async fn classic_tags_of(names: Vec<String>) -> Result<BTreeMap<String, Tags>> {
    let ask =
        async |names: &[String]| elb().describe_tags().set_load_balancer_names(Some(names.into())).send().await.aws();
    let answers = try_join_all(names.chunks(TAG_BATCH).map(ask)).await.map_err(vanished)?;
    let mut all = BTreeMap::new();
    for description in answers.iter().flat_map(|answer| answer.tag_descriptions()) {
        let tags = tags::collect(description.tags().iter().map(|tag| (Some(tag.key()), tag.value())));
        all.insert(description.load_balancer_name().unwrap_or_default().into(), tags);
    }
    Ok(all)
}

/// The tags of each resource, by its ARN.
pub async fn tags_of(arns: Vec<String>) -> Result<BTreeMap<String, Tags>> {
    let ask = async |arns: &[String]| elbv2().describe_tags().set_resource_arns(Some(arns.into())).send().await.aws();
    let answers = try_join_all(arns.chunks(TAG_BATCH).map(ask)).await.map_err(vanished)?;
    let mut all: BTreeMap<_, _> = arns.iter().map(|arn| (arn.clone(), Tags::new())).collect();
    for description in answers.iter().flat_map(|answer| answer.tag_descriptions()) {
        let tags = tags::collect(description.tags().iter().map(|tag| (tag.key(), tag.value())));
        all.insert(description.resource_arn().unwrap_or_default().into(), tags);
    }
    Ok(all)
}

pub fn to_tags(tags: &Tags) -> Option<Vec<Tag>> {
    Some(tags.iter().map(|(key, value)| Tag::builder().key(key).value(value).build()).collect())
}

/// Removes first, so that the limit on tags is not passed on the way.
pub async fn retag(seen: &Seen) -> AwsResult<()> {
    let (set, removed) = tags::difference(seen);
    if !removed.is_empty() {
        elbv2().remove_tags().resource_arns(seen.id()).set_tag_keys(Some(removed)).send().await.aws()?;
    }
    if !set.is_empty() {
        elbv2().add_tags().resource_arns(seen.id()).set_tags(to_tags(&set)).send().await.aws()?;
    }
    Ok(())
}
