//! One resource in a few words.
//!
//! A key is an EC2 id (`sg-1`), a short kind and an id (`role/nodes.$`), or a record's type and name, with its zone
//! if that is not `Z` (`A/api.$@private`).
//!
//! | Word | Meaning |
//! |---|---|
//! | `owned`, `shared`, `legacy`; `owned:NAME` | the Kubernetes tags for the cluster; for another |
//! | `#KEY=VALUE`, `unreadable` | any other tag; tags that cannot be read |
//! | `uses=`, `used-by=`, `contains=`, `part-of=`, `recreates=`, `names=` | references, with commas between keys |
//! | `name=`, `in=`, `at=`, `implicit`, `ending`, `ended`, `protected` | the fact's other fields |
//! | `to=`, `owner=`, `set=` | a record's values, external-dns's note, and its set identifier |
//! | the rest | its [`Detail`]; in `about=`, an interface's description, `_` is a space |

use crate::rules::{Detail, Fact, kind};
use khost_judge::{Key, Life, Protection, Record, Relation, Tag, Tags};

const KINDS: [(&str, &str); 42] = [
    ("acl-", kind::NETWORK_ACL),
    ("dopt-", kind::DHCP_OPTIONS),
    ("eigw-", kind::EGRESS_GATEWAY),
    ("eip-", kind::ELASTIC_IP),
    ("eni-", kind::INTERFACE),
    ("fl-", kind::FLOW_LOG),
    ("fs-", kind::FILE_SYSTEM),
    ("fsap-", kind::ACCESS_POINT),
    ("fsmt-", kind::MOUNT_TARGET),
    ("i-", kind::INSTANCE),
    ("igw-", kind::INTERNET_GATEWAY),
    ("lt-", kind::LAUNCH_CONFIG),
    ("nat-", kind::NAT_GATEWAY),
    ("pcx-", kind::PEERING),
    ("rtb-", kind::ROUTE_TABLE),
    ("sg-", kind::SECURITY_GROUP),
    ("sgr-", kind::GROUP_RULE),
    ("subnet-", kind::SUBNET),
    ("tgw-", kind::TRANSIT_ATTACHMENT),
    ("vgw-", kind::VPN_GATEWAY),
    ("vol-", kind::VOLUME),
    ("vpc-", kind::VPC),
    ("vpce-", kind::ENDPOINT),
    ("asg/", kind::SCALING_GROUP),
    ("bucket/", kind::BUCKET),
    ("eks/", kind::EKS_CLUSTER),
    ("fargate/", kind::FARGATE_PROFILE),
    ("key/", kind::KEY_PAIR),
    ("lb/", kind::BALANCER),
    ("logs/", kind::LOG_GROUP),
    ("member/", kind::STACK_MEMBER),
    ("nodes/", kind::NODE_GROUP),
    ("oidc/", kind::OIDC_PROVIDER),
    ("other/", kind::UNSUPPORTED),
    ("profile/", kind::PROFILE),
    ("queue/", kind::QUEUE),
    ("role/", kind::ROLE),
    ("rule/", kind::EVENT_RULE),
    ("stack/", kind::STACK),
    ("tg/", kind::TARGET_GROUP),
    ("user/", kind::USER),
    ("zone/", kind::ZONE),
];
const RELATIONS: [(&str, Relation); 6] = [
    ("uses", Relation::Uses),
    ("used-by", Relation::UsedBy),
    ("contains", Relation::Contains),
    ("part-of", Relation::PartOf),
    ("recreates", Relation::Recreates),
    ("names", Relation::Names),
];

pub fn key(word: &str) -> Key {
    match KINDS.iter().find(|(prefix, _)| word.starts_with(prefix)) {
        Some((prefix, kind)) if prefix.ends_with('/') => Key::new(kind, &word[prefix.len()..]),
        Some((_, kind)) => Key::new(kind, word),
        None => {
            assert!(word.starts_with(char::is_uppercase), "{word} is no key");
            let (record, zone) = word.split_once('@').unwrap_or((word, "Z"));
            Key::new(kind::RECORD, format!("{zone}/{record}"))
        }
    }
}

struct Words<'a>(&'a [&'a str]);

impl Words<'_> {
    fn has(&self, word: &str) -> bool {
        self.0.contains(&word)
    }

    fn value(&self, name: &str) -> Option<&str> {
        self.0.iter().find_map(|word| word.strip_prefix(name)?.strip_prefix('='))
    }

    fn text(&self, name: &str) -> Option<String> {
        self.value(name).map(String::from)
    }

    fn list(&self, name: &str) -> Vec<&str> {
        self.value(name).map(|list| list.split(',').collect()).unwrap_or_default()
    }
}

/// The first word is the key.
pub fn fact(line: &[&str], cluster: &str) -> Fact {
    let (Key { kind, id }, words) = (key(line[0]), Words(&line[1..]));
    let network = if kind == kind::VPC { Some(id.as_str()) } else { words.value("in") };
    let mut fact = Fact::new(kind, &id).named(words.value("name").unwrap_or(&id)).within(network).at(words.list("at"));
    fact = fact.with(detail(kind, &words)).tagged(words.0.iter().filter_map(|word| tag(word, cluster)));
    for (name, relation) in RELATIONS {
        for to in words.list(name).into_iter().map(key) {
            fact = fact.refer(relation, to.kind, [to.id]);
        }
    }
    if words.has("unreadable") {
        fact.tags = Tags::Unreadable("denied".into());
    }
    fact.global = [kind::ROLE, kind::PROFILE, kind::USER, kind::OIDC_PROVIDER, kind::ZONE].contains(&kind);
    fact.implicit = words.has("implicit");
    fact.protection = words.has("protected").then(|| Protection { reason: "it is protected".into(), liftable: false });
    fact.life = match (words.has("ended"), words.has("ending")) {
        (true, _) => Life::Ended,
        (_, true) => Life::Ending,
        _ => Life::Live,
    };
    if kind == kind::RECORD { published(fact, &words) } else { fact }
}

fn published(fact: Fact, words: &Words) -> Fact {
    let id = fact.key.id.clone();
    let parts: Vec<_> = id.split('/').collect();
    let note = words.value("owner").map(|owner| format!("\"heritage=external-dns,external-dns/owner={owner}\""));
    let values = words.list("to").into_iter().chain(note.as_deref());
    let record = Record { set: words.text("set"), ..Record::new(parts[0], parts[2], parts[1], values) };
    fact.publishing(record).refer(Relation::Uses, kind::ZONE, [parts[0]])
}

fn tag(word: &str, cluster: &str) -> Option<Tag> {
    if let Some((name, value)) = word.strip_prefix('#').and_then(|tag| tag.split_once('=')) {
        return Some(Tag::new(name, value));
    }
    match word.split_once(':').unwrap_or((word, cluster)) {
        (value @ ("owned" | "shared"), cluster) => Some(Tag::new(format!("kubernetes.io/cluster/{cluster}"), value)),
        ("legacy", cluster) => Some(Tag::new("KubernetesCluster", cluster)),
        _ => None,
    }
}

fn detail(kind: &str, words: &Words) -> Detail {
    let (public, managed) = (words.has("public"), words.has("managed"));
    let path = words.text("path").unwrap_or("/".into());
    match kind {
        kind::INSTANCE => Detail::Instance { public, managed },
        kind::INTERFACE => Detail::Interface {
            description: words.value("about").unwrap_or_default().replace('_', " "),
            sort: words.text("sort").unwrap_or("interface".into()),
            managed,
            public,
        },
        kind::BALANCER => Detail::Balancer { public },
        kind::ELASTIC_IP => Detail::Address { interface: words.text("on") },
        kind::ROLE => Detail::Role {
            path,
            has_inline_policy: words.has("inline"),
            has_managed_policy: words.has("attached"),
            last_used_in: words.text("used-in"),
        },
        kind::PROFILE => Detail::Profile { path },
        kind::STACK => {
            Detail::Stack { exports: Vec::new(), snapshotted: words.list("snapshots").into_iter().map(key).collect() }
        }
        kind::EKS_CLUSTER => Detail::ControlPlane { issuer: words.text("issuer") },
        kind::ZONE => Detail::Zone { private: words.has("private") },
        kind::BUCKET => Detail::Bucket { region: words.text("region") },
        kind::EVENT_RULE => Detail::Rule { managed },
        _ => Detail::None,
    }
}
