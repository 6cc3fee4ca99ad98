//! What a resource's tags say about whose it is.

use khost_sdk::Field;

/// The older tag, whose value is the cluster's name.
pub const LEGACY_TAG: &str = "KubernetesCluster";
/// The newer tag is this and the cluster's name, with the value `owned` or `shared`.
pub const OWNER_TAG_PREFIX: &str = "kubernetes.io/cluster/";

/// A verdict on a resource, with the tag that decided it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Mark {
    /// The cluster's alone.
    Owned(Field),
    /// It has a tag of the cluster, but is borrowed or also has another cluster's.
    Shared(Field),
    /// It has only other clusters' tags.
    Other(Field),
    /// It has no cluster's tag, so a name or a reference may decide.
    Untagged,
}

fn cluster_of(tag: &Field) -> Option<&str> {
    let name = if tag.name == LEGACY_TAG { &tag.value } else { tag.name.strip_prefix(OWNER_TAG_PREFIX)? };
    (!name.is_empty()).then_some(name)
}

/// Any value but `owned` counts as `shared`: doubt means keep.
fn claims(tag: &Field) -> bool {
    tag.name == LEGACY_TAG || tag.value.eq_ignore_ascii_case("owned")
}

/// Judges a resource by all its tags.
pub fn judge(cluster: &str, tags: &[Field]) -> Mark {
    let ours = || tags.iter().filter(|tag| cluster_of(tag) == Some(cluster));
    let other = tags.iter().find(|tag| cluster_of(tag).is_some_and(|name| name != cluster));
    let owned = ours().min_by_key(|tag| tag.name == LEGACY_TAG);
    match (owned, ours().find(|tag| !claims(tag)).or(other)) {
        (Some(_), Some(keeper)) => Mark::Shared(keeper.clone()),
        (Some(owned), None) => Mark::Owned(owned.clone()),
        (None, Some(other)) => Mark::Other(other.clone()),
        (None, None) => Mark::Untagged,
    }
}

/// The tags that mark a new resource as the cluster's.
pub fn cluster_tags(cluster: &str) -> [Field; 2] {
    [Field::new(LEGACY_TAG, cluster), Field::new(format!("{OWNER_TAG_PREFIX}{cluster}"), "owned")]
}
