//! The tags that a resource should have, and whose a resource is that was found.

use std::collections::BTreeMap;

use khost_aws::{KUBERNETES_TAG_PREFIX, LEGACY_TAG, Whose, kind_names};
use khost_sdk::converge::Problem;
use khost_sdk::{Error, Field, Result, Value};

use crate::aws::ec2::types::{Filter, ResourceType, Tag, TagSpecification};
use crate::aws::{Answer, AwsResult, ec2};
use crate::resource::{Problems, Seen, Who};

pub type Tags = BTreeMap<String, String>;

pub const NAME: &str = "Name";
/// AWS's own tags, such as CloudFormation's. They can be neither set nor removed.
const RESERVED_PREFIX: &str = "aws:";
const MAX_TAGS: usize = 50;
const MAX_KEY: usize = 128;
const MAX_VALUE: usize = 256;

/// The user's tags, with those by which the resource is found again and removed with its cluster.
pub fn wanted(who: Who, own: &Tags) -> Tags {
    let mut tags = own.clone();
    if who.read_only {
        return tags;
    }
    tags.insert(LEGACY_TAG.into(), who.cluster.into());
    tags.insert(format!("{KUBERNETES_TAG_PREFIX}{}", who.cluster), "owned".into());
    tags.insert(NAME.into(), who.name.into());
    tags
}

pub fn validate(who: Who, own: &Tags, problems: &mut Problems) {
    let all = wanted(who, own);
    let ours = wanted(who, &Tags::new());
    problems.when(all.len() > MAX_TAGS, "tags", "AWS allows 50 tags, and khost needs 3 of them; remove some");
    for (key, value) in &all {
        let reserved = key == NAME || key == LEGACY_TAG || key.starts_with(KUBERNETES_TAG_PREFIX);
        let message = if reserved && !who.read_only && own.get(key).is_some_and(|value| ours.get(key) != Some(value)) {
            "says whose the resource is, so khost sets it; remove it"
        } else if key.to_ascii_lowercase().starts_with(RESERVED_PREFIX) {
            "is reserved for AWS; remove it"
        } else if !(1..=MAX_KEY).contains(&key.chars().count()) || value.chars().count() > MAX_VALUE {
            "does not fit: AWS allows keys of 1 to 128 characters, and values of up to 256"
        } else {
            continue;
        };
        problems
            .0
            .push(Problem { path: vec!["tags".into(), key.clone()], message: format!("the tag {key:?} {message}") });
    }
}

pub fn collect<'a>(pairs: impl Iterator<Item = (Option<&'a str>, Option<&'a str>)>) -> Tags {
    let pairs = pairs.filter_map(|(key, value)| Some((key?.to_owned(), value.unwrap_or_default().to_owned())));
    pairs.filter(|(key, _)| !key.starts_with(RESERVED_PREFIX)).collect()
}

pub fn fields(tags: &Tags) -> Vec<Field> {
    tags.iter().map(|(key, value)| Field::new(key, value)).collect()
}

/// As a teardown judges them. Its rules differ by kind only for the parts of a network, which a spec has none of.
pub fn whose(who: Who, tags: &Tags) -> Whose {
    khost_aws::whose(
        who.cluster,
        kind_names::BALANCER,
        tags.iter().map(|(key, value)| khost_judge::Tag::new(key, value)),
    )
}

pub fn is_named(who: Who, tags: &Tags) -> bool {
    tags.get(NAME).is_some_and(|name| name == who.name)
}

/// Whether this very resource of the spec made it, took it over, or only refers to it by its name.
pub fn is_own(who: Who, tags: &Tags) -> bool {
    is_named(who, tags)
        && match whose(who, tags) {
            Whose::Ours(_) => true,
            Whose::Shared(_) | Whose::Nobodys => who.read_only,
            Whose::Anothers(_) => false,
        }
}

/// Someone else's resource may have any tags besides those that the spec asks for.
pub fn overlook_others(seen: &mut Seen) {
    for field in ["tags", "instanceTags", "volumeTags"] {
        if let Some(tags) = seen.actual.get_mut(field).and_then(Value::as_object_mut) {
            tags.retain(|key, _| seen.wanted[field].get(key).is_some());
        }
    }
}

/// The tags of one field of an observation's side.
pub fn of(side: &Value, field: &str) -> Tags {
    collect(side[field].as_object().into_iter().flatten().map(|(key, value)| (Some(key.as_str()), value.as_str())))
}

/// Refuses to take over what may be someone else's, since the cluster's tags would have it deleted one day.
/// `named` is whether the spec points at it beyond doubt, and `way_out` is what the user can do otherwise.
pub fn may_adopt(who: Who, what: &str, tags: &Tags, named: bool, way_out: &str) -> Result<()> {
    let why = match whose(who, tags) {
        _ if who.read_only => return Ok(()),
        Whose::Shared(tag) | Whose::Anothers(tag) => format!("has the {tag}"),
        _ if named || is_own(who, tags) => return Ok(()),
        Whose::Ours(_) => "has another Name tag".into(),
        Whose::Nobodys => "has no tag of this cluster".into(),
    };
    Err(Error::Invalid(format!("{what} exists, but {why}; {way_out}")))
}

/// The tags to set, and the keys to remove.
pub fn difference(seen: &Seen) -> (Tags, Vec<String>) {
    let (mut wanted, actual) = (of(&seen.wanted, "tags"), of(&seen.actual, "tags"));
    let removed = actual.keys().filter(|key| !wanted.contains_key(*key)).cloned().collect();
    wanted.retain(|key, value| actual.get(key) != Some(value));
    (wanted, removed)
}

pub fn from_ec2(tags: &[Tag]) -> Tags {
    collect(tags.iter().map(|tag| (tag.key(), tag.value())))
}

pub fn to_ec2(tags: &Tags) -> Option<Vec<Tag>> {
    Some(tags.iter().map(|(key, value)| Tag::builder().key(key).value(value).build()).collect())
}

/// Tags for the creating call, so that the resource never exists without them.
pub fn at_birth(sort: ResourceType, tags: &Tags) -> TagSpecification {
    TagSpecification::builder().resource_type(sort).set_tags(to_ec2(tags)).build()
}

pub fn filter(name: &str, value: &str) -> Filter {
    Filter::builder().name(name).values(value).build()
}

pub async fn set_on_ec2(id: &str, tags: &Tags) -> AwsResult<()> {
    if !tags.is_empty() {
        ec2().create_tags().resources(id).set_tags(to_ec2(tags)).send().await.aws()?;
    }
    Ok(())
}
