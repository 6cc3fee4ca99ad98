//! OpenStack's words for tables of cases. The project is `home`.
//!
//! | Word | Meaning |
//! |---|---|
//! | `kops`, `bare`, `openshift`, `capo` | that installer's mark, for this cluster or with `:NAME` for another |
//! | `service`, `claim` | a controller's mark, likewise |
//! | `about=` | the description, with `~` for each space |
//! | `ip=` | addresses as `SUBNET@ADDRESS`; a port also uses those subnets |
//! | `port=`, `range=`, `owner=`, `project=` | the fields of [`Detail`] |

use khost_kit::judge::scene::{Scene, Settings, Words};
use khost_kit::judge::{Judge, Relation, Tag};

use super::kind::*;
use super::{Detail, Fact, Place, Project};

pub struct OpenStack;

impl Scene for OpenStack {
    type Detail = Detail;
    const SETTINGS: &[&str] = &["skip"];
    const KINDS: &[(&str, &str)] = &[
        ("fip/", FLOATING_IP),
        ("group/", SERVER_GROUP),
        ("if/", INTERFACE),
        ("image/", IMAGE),
        ("key/", KEY_PAIR),
        ("lb/", BALANCER),
        ("listener/", LISTENER),
        ("net/", NETWORK),
        ("pool/", POOL),
        ("port/", PORT),
        ("route/", ROUTE),
        ("router/", ROUTER),
        ("server/", SERVER),
        ("sg/", SECURITY_GROUP),
        ("snap/", SNAPSHOT),
        ("subnet/", SUBNET),
        ("trunk/", TRUNK),
        ("vol/", VOLUME),
    ];

    fn judge(facts: Vec<Fact>, settings: &Settings) -> impl Judge<Detail> {
        Project::new(facts, "home", &Vec::from_iter(settings.get("skip").map(|kind| kind.to_string())))
    }

    fn tag(word: &str, cluster: &str) -> Option<Tag> {
        Some(match word {
            "kops" => Tag::new("KubernetesCluster", cluster),
            "bare" => Tag::new(cluster, ""),
            "openshift" => Tag::new("openshiftClusterID", cluster),
            "claim" => Tag::new("cinder.csi.openstack.org/cluster", cluster),
            // These only carry the name to `finish`.
            "capo" | "service" => Tag::new(word, cluster),
            _ => return None,
        })
    }

    fn finish(mut fact: Fact, words: &Words) -> Fact {
        let capo = fact.tag("capo").map(|name| format!("Created by cluster-api-provider-openstack cluster {name}"));
        let service = fact.tag("service").map(String::from);
        let by_controller = service.as_ref().and_then(|name| match fact.key.kind {
            BALANCER => Some(format!("Kubernetes external service web/site from cluster {name}")),
            FLOATING_IP => Some(format!("Floating IP for Kubernetes external service web/site from cluster {name}")),
            SECURITY_GROUP => Some(format!("Security Group for web/site Service LoadBalancer in cluster {name}")),
            _ => None,
        });
        let listeners =
            service.filter(|_| fact.is(LISTENER)).map(|name| Tag::new(format!("kube_service_{name}_web_site"), ""));
        let tags = fact.known_tags().iter().filter(|tag| !matches!(tag.name.as_str(), "capo" | "service"));
        fact.tags = khost_kit::judge::Tags::Read(tags.cloned().chain(listeners).collect());

        let text = |name| words.text(name).unwrap_or_default();
        let places = words.list("ip").into_iter().filter_map(|place| place.split_once('@'));
        fact.detail = Detail {
            project: words.text("project"),
            description: capo.or(by_controller).unwrap_or(text("about").replace('~', " ")),
            owner: text("owner"),
            port: text("port"),
            places: places.map(|(subnet, address)| Place::new(subnet, address)).collect(),
            range: text("range"),
            ..Detail::default()
        };
        let subnets: Vec<_> = fact.detail.places.iter().map(|place| place.subnet.clone()).collect();
        if fact.is(PORT) || fact.is(BALANCER) { fact.refer(Relation::Uses, SUBNET, subnets) } else { fact }
    }
}
