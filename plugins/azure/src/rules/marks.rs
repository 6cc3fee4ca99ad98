//! The tags that name a cluster. A tag's name has no letter case and cannot hold a slash.

use khost_kit::judge::{Evidence, Form, Installer, Mark, Stance, Tag, TagRule, by_value};

use super::vocabulary::{Detail, Fact, kind};

pub const AKS: Installer = Installer("aks");
pub const AKS_NAME: &str = "aks-managed-cluster-name";
/// The cloud provider's name for every AKS cluster, and for any other that gives it none.
pub const NO_NAME: &str = "kubernetes";
const PROVIDERS_NAME: &str = "k8s-azure-cluster-name";

const fn keyed(prefix: &'static str, installer: Option<Installer>) -> TagRule<Detail> {
    TagRule { form: Form::KeyAfter(prefix), installer, stance: |_, tag| by_value(tag) }
}

const RULES: [TagRule<Detail>; 6] = [
    TagRule { stance: of_kops, ..TagRule::naming("kubernetescluster", Some(Installer::KOPS)) },
    keyed("kubernetes.io_cluster_", None),
    keyed("kubernetes.io_cluster.", Some(Installer::OPENSHIFT)),
    keyed("sigs.k8s.io_cluster-api-provider-azure_cluster_", Some(Installer::CLUSTER_API)),
    // Tags move with a resource, and people move one out of the node group in order to keep it.
    TagRule { stance: |_, _| Stance::Hint, ..TagRule::naming(AKS_NAME, None) },
    TagRule {
        stance: |fact, _| if serves_a_service(fact) { Stance::Owned } else { Stance::Hint },
        ..TagRule::naming(PROVIDERS_NAME, None)
    },
];

/// kOps also tags what it borrows of these kinds. Its own have the cluster's name.
fn of_kops(fact: &Fact, tag: &Tag) -> Stance {
    let can_be_lent = [kind::GROUP, kind::NETWORK, kind::ROUTE_TABLE, kind::SECURITY_GROUP].contains(&fact.key.kind);
    if can_be_lent && !fact.name.eq_ignore_ascii_case(&tag.value) { Stance::Shared } else { Stance::Owned }
}

/// An empty value counts as none.
pub fn tag<'f>(fact: &'f Fact, name: &str) -> Option<&'f str> {
    let found = fact.known_tags().iter().find(|tag| tag.name.eq_ignore_ascii_case(name));
    found.map(|tag| tag.value.as_str()).filter(|value| !value.is_empty())
}

/// An address that people reserved for a Service lacks this.
pub fn serves_a_service(fact: &Fact) -> bool {
    tag(fact, "k8s-azure-service").or(tag(fact, "k8s-azure-owner-service")).is_some()
}

pub fn marks(fact: &Fact) -> Vec<Mark> {
    let mut marks = Vec::new();
    for tag in fact.known_tags() {
        let folded = Tag::new(tag.name.to_lowercase(), &tag.value);
        if folded != Tag::new(PROVIDERS_NAME, NO_NAME) {
            let read = RULES.iter().filter_map(|rule| rule.read(fact, &folded));
            marks.extend(read.map(|mark| Mark { evidence: Evidence::Tag(tag.clone()), ..mark }));
        }
    }
    // Cluster API may have made it for a cluster of another name.
    if fact.is(kind::CLUSTER)
        && !marks.iter().any(|mark| mark.proves() && mark.installer == Some(Installer::CLUSTER_API))
    {
        let evidence = Evidence::note("it is the AKS cluster of that name");
        marks.push(Mark { cluster: fact.name.clone(), stance: Stance::Owned, installer: Some(AKS), evidence });
    }
    marks
}
