//! Whose one resource is by its tags alone. Converge asks this before it changes anything.

use super::installers::marks_of;
use super::vocabulary::{Fact, Inquiry, Inventory};
use khost_judge::{Question, Tag};

/// Each holds the tag that decided it, as `key=value`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Whose {
    Ours(String),
    /// It names the cluster, but is borrowed or also names another.
    Shared(String),
    /// It names only other clusters.
    Anothers(String),
    /// No tag proves or disputes it, so a name or a reference may decide.
    Nobodys,
}

/// What a teardown of `cluster` would make of these tags on a resource of this kind.
pub fn whose(cluster: &str, kind: &'static str, tags: impl IntoIterator<Item = Tag>) -> Whose {
    let inventory = Inventory::new(vec![Fact::new(kind, "").tagged(tags)], marks_of);
    let (fact, question) = (&inventory.facts()[0], Question::new(cluster));
    let inquiry = Inquiry::open(&inventory, &question, vec![cluster.into()]);
    let strongest = inquiry.own_marks(fact).next();
    match (strongest, inquiry.dispute(fact).or(inquiry.other_mark(fact))) {
        (Some(_), Some(against)) => Whose::Shared(against.evidence.to_string()),
        (None, Some(other)) => Whose::Anothers(other.evidence.to_string()),
        (Some(mark), None) if mark.proves() => Whose::Ours(mark.evidence.to_string()),
        _ => Whose::Nobodys,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::kind;

    #[test]
    fn tags_read_as_in_a_teardown() {
        let of = |kind, tags: &[(&str, &str)]| whose("dev", kind, tags.iter().map(|&(key, it)| Tag::new(key, it)));
        let (key, legacy) = ("kubernetes.io/cluster/dev", ("KubernetesCluster", "dev"));
        assert_eq!(of(kind::SUBNET, &[(key, "owned")]), Whose::Ours(format!("{key}=owned")));
        assert_eq!(of(kind::VOLUME, &[legacy, (key, "Owned")]), Whose::Shared(format!("{key}=Owned")));
        assert!(matches!(of(kind::VOLUME, &[legacy, ("eks:cluster-name", "shop")]), Whose::Shared(_)));
        assert!(matches!(of(kind::VOLUME, &[("eks:cluster-name", "shop")]), Whose::Anothers(_)));
        assert!(matches!(of(kind::VOLUME, &[legacy]), Whose::Ours(_)));
        assert_eq!(of(kind::SUBNET, &[legacy]), Whose::Nobodys);
    }
}
