//! What a record's tags and name say of its cluster.

use khost_sdk::{Evidence, Field, Value};

const LEGACY_TAG: &str = "KubernetesCluster";
const TAG_PREFIX: &str = "kubernetes.io/cluster/";

/// The tags that it gives its instances.
pub fn tags(record: &Value) -> Vec<Field> {
    let lists = [&record["compute"]["launchSpecification"]["tags"], &record["tags"]];
    let field = |tag: &Value| Some(Field::new(tag["tagKey"].as_str()?, tag["tagValue"].as_str().unwrap_or_default()));
    lists.into_iter().filter_map(Value::as_array).flatten().filter_map(field).collect()
}

/// The cluster that a tag gives the record to.
pub fn owner(tag: &Field) -> Option<&str> {
    let owned = tag.name.strip_prefix(TAG_PREFIX).filter(|_| tag.value == "owned");
    if tag.name == LEGACY_TAG { Some(tag.value.as_str()).filter(|name| !name.is_empty()) } else { owned }
}

pub fn tag_evidence(record: &Value, cluster: &str) -> Option<Evidence> {
    tags(record).into_iter().find(|tag| owner(tag) == Some(cluster)).map(Evidence::Tag)
}

/// Why its tags forbid deleting it for this cluster.
pub fn objection(record: &Value, cluster: &str) -> Option<String> {
    tags(record).iter().find_map(|tag| {
        let named = tag.name.strip_prefix(TAG_PREFIX).or(owner(tag))?;
        (named != cluster || owner(tag).is_none()).then(|| format!("has the tag {}={}", tag.name, tag.value))
    })
}

/// kOps names groups `<group>.<cluster>` or `<group>.masters.<cluster>`, and `<group>` has no dot.
pub fn name_evidence(name: &str, cluster: &str) -> Option<Evidence> {
    let (group, rest) = name.split_once('.')?;
    let middle = rest.strip_suffix(cluster).filter(|middle| !group.is_empty() && matches!(*middle, "" | "masters."))?;
    Some(Evidence::Name(format!("<group>.{middle}<cluster>")))
}
