//! AWS's words for tables of cases. [`khost_judge::scene`] has the rest.
//!
//! | Word | Meaning |
//! |---|---|
//! | `owned`, `shared`, `legacy`; `owned:NAME` | the Kubernetes tags for the cluster; for another |
//! | the rest | its [`Detail`]; in `about=`, an interface's description, `_` is a space |

mod reader;

use super::{Account, Detail, Fact, KUBERNETES_TAG_PREFIX, LEGACY_TAG, Settings, kind};
use khost_judge::scene::{self, Scene, Words};
use khost_judge::{Judge, Judgement, Question, Tag};

pub struct Aws;

pub fn settings(given: &scene::Settings) -> Settings {
    Settings { region: "eu-west-1".into(), vpc: given.get("vpc").map(|&id| id.into()) }
}

pub fn account(facts: Vec<Fact>) -> Account {
    Account::new(facts, settings(&scene::Settings::new()))
}

/// One resource's line, without its verdict.
pub fn fact(line: &str, cluster: &str) -> Fact {
    scene::fact::<Aws>(&line.replace('$', cluster).split_whitespace().collect::<Vec<_>>(), cluster)
}

impl Scene for Aws {
    type Detail = Detail;
    const RECORD: &str = kind::RECORD;
    const ZONE: &str = kind::ZONE;
    const SETTINGS: &[&str] = &["vpc"];
    const KINDS: &[(&str, &str)] = &[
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
        ("capability/", kind::CAPABILITY),
        ("region/", kind::REGION),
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

    fn judge(facts: Vec<Fact>, given: &scene::Settings) -> impl Judge<Detail> {
        Account::new(facts, settings(given))
    }

    fn tag(word: &str, cluster: &str) -> Option<Tag> {
        match word {
            "owned" | "shared" => Some(Tag::new(format!("{KUBERNETES_TAG_PREFIX}{cluster}"), word)),
            "legacy" => Some(Tag::new(LEGACY_TAG, cluster)),
            _ => None,
        }
    }

    fn finish(mut fact: Fact, words: &Words) -> Fact {
        let kind = fact.key.kind;
        fact.global |= [kind::ROLE, kind::PROFILE, kind::USER, kind::OIDC_PROVIDER, kind::ZONE].contains(&kind);
        fact.implicit |= kind == kind::REGION;
        fact.created = words.value("made").and_then(|it| it.parse().ok());
        if kind == kind::VPC {
            fact.network = Some(fact.key.id.clone());
        }
        fact.with(detail(kind, words))
    }

    fn verify(facts: &[Fact], given: &scene::Settings, question: &Question, judgement: &Judgement) {
        let read = reader::read(facts, &settings(given), question).judge(question);
        assert_eq!(&read, judgement, "a reader that follows the leads gets another judgement");
    }
}

fn detail(kind: &str, words: &Words) -> Detail {
    let (public, managed) = (words.has("public"), words.has("managed"));
    let path = words.text("path").unwrap_or("/".into());
    match kind {
        _ if words.value("abroad").is_some() => Detail::Abroad { region: words.text("abroad").unwrap_or_default() },
        kind::REGION => Detail::Region {
            running: words.list("runs").into_iter().map(|it| (it.into(), "a machine".into())).collect(),
        },
        kind::VOLUME => Detail::Volume { by_driver: words.has("by-driver"), is_free: false },
        kind::STACK_MEMBER => Detail::Member { sort: words.text("type").unwrap_or("IAM::ManagedPolicy".into()) },
        kind::STACK if words.has("ended") => {
            Detail::DeletedStack { at: words.value("went").and_then(|it| it.parse().ok()) }
        }
        kind::INSTANCE => Detail::Instance { public, managed, spot: false },
        kind::INTERFACE => Detail::Interface {
            description: words.value("about").unwrap_or_default().replace('_', " "),
            sort: words.text("sort").unwrap_or("interface".into()),
            managed,
            public,
        },
        kind::BALANCER => Detail::Balancer { public },
        kind::TARGET_GROUP if words.has("healthy") => Detail::TargetGroup { has_healthy_target: Some(true) },
        kind::ELASTIC_IP => Detail::Address { interface: words.text("on") },
        kind::ROLE => Detail::Role {
            path,
            has_inline_policy: words.has("inline"),
            has_managed_policy: words.has("attached"),
            last_used_in: words.text("used-in"),
            for_functions: words.has("lambda"),
        },
        kind::PROFILE => Detail::Profile { path },
        kind::STACK => Detail::Stack {
            exports: Vec::new(),
            snapshotted: words.list("snapshots").into_iter().map(Aws::key).collect(),
            is_condemned: words.has("condemned"),
        },
        kind::EKS_CLUSTER => Detail::ControlPlane { issuer: words.text("issuer"), node_role: words.text("auto") },
        kind::ZONE => Detail::Zone { private: words.has("private") },
        kind::BUCKET => Detail::Bucket { region: words.text("region") },
        kind::EVENT_RULE => Detail::Rule { managed },
        _ => Detail::None,
    }
}
