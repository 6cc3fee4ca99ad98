//! Azure's words for tables of cases. A key is a short kind and an id, such as `disk/g/name`.
//!
//! | Word | Meaning |
//! |---|---|
//! | `kops`, `capz`, `openshift`, `aks`, `provider` | that tag, for this cluster or with `:NAME` for another |
//! | `service`, `claim`, `files` | the tag of a Service's address, or of a storage driver |
//! | `region=` | another than `west`, or `none` |
//! | `nodes-in=`, `blind` | an AKS cluster's node group; a group that the caller cannot see all of |
//! | `as=`, `on=` | a principal; a role assignment's scope |
//! | `nodes=`, `pool=`, `to=`, `owner=` | node names, a pool's members, targets or destinations, external-dns's note |

use khost_kit::judge::scene::{Scene, Settings, Words};
use khost_kit::judge::{Judge, Key, Record, Relation, Tag};

use super::subscription::Subscription;
use super::vocabulary::kind::*;
use super::vocabulary::{Detail, Fact, group_id, last_name};

pub struct Azure;

/// Each child's kind, with its parent's and how it stands to that.
const CHILDREN: [(&str, &str, Relation); 7] = [
    (PEERING, NETWORK, Relation::PartOf),
    (PRIVATE_RECORD, PRIVATE_ZONE, Relation::PartOf),
    (RECORD, ZONE, Relation::PartOf),
    (ROUTE, ROUTE_TABLE, Relation::PartOf),
    (SECURITY_RULE, SECURITY_GROUP, Relation::PartOf),
    (SUBNET, NETWORK, Relation::Uses),
    (ZONE_LINK, PRIVATE_ZONE, Relation::Uses),
];

impl Scene for Azure {
    type Detail = Detail;
    const KINDS: &[(&str, &str)] = &[
        ("aks/", CLUSTER),
        ("dce/", COLLECTION_ENDPOINT),
        ("dcr/", COLLECTION_RULE),
        ("disk/", DISK),
        ("id/", IDENTITY),
        ("ip/", ADDRESS),
        ("lb/", BALANCER),
        ("link/", ZONE_LINK),
        ("net/", NETWORK),
        ("nic/", INTERFACE),
        ("nsg/", SECURITY_GROUP),
        ("other/", RESOURCE),
        ("pe/", PRIVATE_ENDPOINT),
        ("peering/", PEERING),
        ("prec/", PRIVATE_RECORD),
        ("prom/", RULE_GROUP),
        ("pzone/", PRIVATE_ZONE),
        ("rec/", RECORD),
        ("rg/", GROUP),
        ("role/", ASSIGNMENT),
        ("route/", ROUTE),
        ("rule/", SECURITY_RULE),
        ("sa/", STORAGE_ACCOUNT),
        ("set/", SCALE_SET),
        ("snap/", SNAPSHOT),
        ("subnet/", SUBNET),
        ("table/", ROUTE_TABLE),
        ("vm/", MACHINE),
    ];

    fn judge(facts: Vec<Fact>, _: &Settings) -> impl Judge<Detail> {
        Subscription::new(facts, "west")
    }

    fn tag(word: &str, cluster: &str) -> Option<Tag> {
        Some(match word {
            "kops" => Tag::new("KubernetesCluster", cluster),
            "capz" => Tag::new(format!("sigs.k8s.io_cluster-api-provider-azure_cluster_{cluster}"), "owned"),
            "openshift" => Tag::new(format!("kubernetes.io_cluster.{cluster}"), "owned"),
            "aks" => Tag::new("aks-managed-cluster-name", cluster),
            "provider" => Tag::new("k8s-azure-cluster-name", cluster),
            "service" => Tag::new("k8s-azure-service", "web/site"),
            "claim" => Tag::new("k8s-azure-created-by", "kubernetes-azure-dd"),
            "files" => Tag::new("k8s-azure-created-by", "azure"),
            _ => return None,
        })
    }

    fn finish(mut fact: Fact, words: &Words) -> Fact {
        let (key, group) = (fact.key.clone(), group_id(&fact).to_owned());
        let texts = |name| words.list(name).into_iter().map(String::from).collect();
        let region = words.value("region").unwrap_or("west");
        fact.global = region == "none";
        fact.detail = Detail {
            region: (!fact.global).then(|| region.into()),
            scope: words.value("on").map(Self::key),
            node_group: words.text("nodes-in"),
            blind: words.has("blind").then(|| "the caller may not see all".into()),
            nodes: texts("nodes"),
            pool: words.list("pool").into_iter().map(Self::key).collect(),
            destinations: if fact.is(SECURITY_RULE) { texts("to") } else { Vec::new() },
            ..Detail::default()
        };
        fact = fact.named(words.value("name").unwrap_or(last_name(&key))).refer(
            Relation::Names,
            PRINCIPAL,
            words.list("as"),
        );
        if let Some(scope) = fact.detail.scope.clone() {
            fact = fact.refer(Relation::Names, scope.kind, [scope.id]);
        } else if key.id.contains('/') {
            fact = fact.refer(Relation::Names, GROUP, [group]);
        }
        let parts: Vec<_> = key.id.split('/').collect();
        let Some(&(_, kind, relation)) = CHILDREN.iter().find(|row| row.0 == key.kind) else { return fact };
        let parent = Key::new(kind, parts[..2].join("/"));
        if RECORDS.contains(&key.kind) {
            let note = words.value("owner").map(|owner| format!("heritage=external-dns,external-dns/owner={owner}"));
            let (name, values) =
                (format!("{}.{}", parts[3], parts[1]), words.list("to").into_iter().chain(note.as_deref()));
            fact = fact.publishing(Record::new(&parent.to_string(), &name, &parts[2].to_uppercase(), values));
        }
        fact.detail.parent = Some(parent.clone());
        fact.refer(relation, kind, [parent.id])
    }
}
