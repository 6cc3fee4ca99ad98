//! Google's words for tables of cases, beside those of [`khost_judge::scene`].
//!
//! A key is a short kind and a name, in which dots become hyphens: `vm/node`, `subnet/us-central1-$`. It is in the
//! kind's usual place, unless `@global`, `@REGION` or `@ZONE` follows. In a name, `<L1>` is a Service's balancer, `<ID1>`
//! a cluster's id and `<id1>` the start of that, `<K1>` the hash of the UID that `uid=1` gives, and `<U1>` a UUID.
//!
//! | Word | Meaning |
//! |---|---|
//! | `kops`, `gke`, `capg`, `openshift`, `gardener`; `kops:NAME` | that installer's label for the cluster; for another |
//! | `of=`, `hash=` | the location in GKE's labels, and the start of a GKE cluster's id |
//! | `meta=`, `tags=`, `about=`, `claim` | the metadata `cluster-name`, network tags, a description with `_` for a space, a volume's |
//! | `internal`, `all-subnets`, `no-hop`, `unread`, `domain=` | the rest of its [`Detail`] |

use khost_judge::names::{hyphenated, shorten};
use khost_judge::scene::{self, Scene, Settings, Words};
use khost_judge::{Judge, Judgement, Key, Question, Tag};

use super::kind::*;
use super::{Detail, Fact, Interest, Project, region_of};

pub const REGION: &str = "us-central1";
pub const IN_ZONE: &str = "us-central1-a";
/// The hashes of `uid-1` and `uid-2`, as Python's hashlib gives them.
pub const SYSTEMS: [&str; 2] = ["21swm96b", "vuex8ky3"];

pub struct Google;

impl Scene for Google {
    type Detail = Detail;
    const RECORD: &str = DNS_RECORD;
    const ZONE: &str = DNS_ZONE;
    const KINDS: &[(&str, &str)] = &[
        ("account/", SERVICE_ACCOUNT),
        ("address/", ADDRESS),
        ("backend/", BACKEND_SERVICE),
        ("cert/", CERTIFICATE),
        ("check/", HEALTH_CHECK),
        ("disk/", DISK),
        ("front/", FORWARDING_RULE),
        ("gke/", GKE_CLUSTER),
        ("group/", INSTANCE_GROUP),
        ("http-check/", HTTP_HEALTH_CHECK),
        ("map/", URL_MAP),
        ("mig/", MANAGER),
        ("neg/", ENDPOINT_GROUP),
        ("net/", NETWORK),
        ("pool/", TARGET_POOL),
        ("proxy/", HTTPS_PROXY),
        ("route/", ROUTE),
        ("router/", ROUTER),
        ("rule/", FIREWALL_RULE),
        ("share/", FILESTORE),
        ("subnet/", SUBNET),
        ("tcp-proxy/", TCP_PROXY),
        ("template/", TEMPLATE),
        ("vm/", INSTANCE),
        ("zone/", DNS_ZONE),
    ];

    fn judge(facts: Vec<Fact>, _: &Settings) -> impl Judge<Detail> {
        Project::new(facts, REGION)
    }

    fn key(word: &str) -> Key {
        let Key { kind, id } = scene::key::<Self>(word);
        if kind == DNS_RECORD {
            return Key { kind, id };
        }
        let usual = match kind {
            INSTANCE | DISK | MANAGER | INSTANCE_GROUP | ENDPOINT_GROUP | FILESTORE => IN_ZONE,
            SUBNET | ROUTER | ADDRESS | FORWARDING_RULE | TARGET_POOL => REGION,
            BACKEND_SERVICE | HEALTH_CHECK | GKE_CLUSTER => REGION,
            _ => "global",
        };
        match id.split_once('@').unwrap_or((&id, usual)) {
            (name, "global") => Key::new(kind, spelt(name)),
            (name, place) => Key::new(kind, format!("{place}/{}", spelt(name))),
        }
    }

    fn tag(word: &str, cluster: &str) -> Option<Tag> {
        Some(match word {
            "kops" => Tag::new("k8s-io-cluster-name", shorten(&hyphenated(cluster), 63)),
            "gke" => Tag::new("goog-k8s-cluster-name", cluster),
            "capg" => Tag::new(format!("capg-cluster-{}", hyphenated(cluster)), "owned"),
            "openshift" => Tag::new(format!("kubernetes-io-cluster-{cluster}"), "owned"),
            "gardener" => Tag::new("k8s-cluster-name", cluster),
            _ => return None,
        })
    }

    fn finish(mut fact: Fact, words: &Words) -> Fact {
        if fact.is(DNS_RECORD) {
            return fact;
        }
        let id = fact.key.id.clone();
        let (place, name) = id.split_once('/').unwrap_or(("", &id));
        (fact.name, fact.global) = (name.into(), place.is_empty());
        let network = if fact.is(NETWORK) { Some(name) } else { fact.referred(NETWORK).next().map(|key| &*key.id) };
        let network = network.filter(|_| !fact.is(DNS_ZONE)).map(String::from);
        fact.network = fact.network.take().map(|name| spelt(&name)).or(network);
        if fact.tag("goog-k8s-cluster-name").is_some() && words.value("of") != Some("") {
            fact = fact.tagged([Tag::new("goog-k8s-cluster-location", words.value("of").unwrap_or(REGION))]);
        }
        let uid = words.value("uid").map(|uid| format!(r#"{{"cluster-uid":"uid-{uid}"}}"#));
        let claim = words.has("claim").then(|| r#"{"kubernetes.io/created-for/pv/name":"x"}"#.to_owned());
        let about = words.value("about").map(|text| text.replace('_', " "));
        fact.with(Detail {
            region: region_of(place).into(),
            description: about.or(uid).or(claim).unwrap_or_default(),
            metadata: words
                .value("meta")
                .map(|name| Tag::new("cluster-name", format!("{name}\n")))
                .into_iter()
                .collect(),
            network_tags: words.list("tags").into_iter().map(spelt).collect(),
            has_unknown_members: words.has("unread"),
            is_internal: words.has("internal"),
            is_hop_missing: words.has("no-hop"),
            serves_all_subnets: words.has("all-subnets"),
            cluster_id: words.text("hash").unwrap_or_default(),
            domain: words.text("domain").unwrap_or_default(),
            ..Detail::default()
        })
    }

    fn verify(facts: &[Fact], _: &Settings, question: &Question, judgement: &Judgement) {
        let again = Project::new(as_read(facts, question), REGION).judge(question);
        assert_eq!(&again, judgement, "what a reader drops changes the judgement");
    }
}

/// What a reader keeps.
pub fn as_read(facts: &[Fact], question: &Question) -> Vec<Fact> {
    let (mut interest, numerous) = (Interest::new([&*question.cluster], false, REGION), [DNS_RECORD, INSTANCE, DISK]);
    interest.hear(&question.words);
    let mut kept: Vec<_> = facts.iter().filter(|fact| !numerous.contains(&fact.key.kind)).cloned().collect();
    for kind in numerous {
        let leads = interest.leads(kept.iter());
        kept.extend(facts.iter().filter(|fact| fact.is(kind) && leads.matters(fact)).cloned());
    }
    kept
}

fn spelt(name: &str) -> String {
    let mut name = hyphenated(name);
    for (number, system) in ["1", "2"].into_iter().zip(SYSTEMS) {
        let uuid = [8, 4, 4, 4, 12].map(|length| number.repeat(length)).join("-");
        let short = [("L", format!("a{}", number.repeat(31))), ("ID", number.repeat(16)), ("id", number.repeat(8))];
        for (letter, long) in short.into_iter().chain([("K", system.into()), ("U", uuid)]) {
            name = name.replace(&format!("<{letter}{number}>"), &long);
        }
    }
    name
}
