//! Facts as a reader gives them, and whole clusters as their installers make them.

use crate::rules::kind::*;
use crate::rules::scene::{IN_ZONE as ZONE, REGION};
use crate::rules::{Fact, region_of};
use khost_judge::names::{hash, hyphenated, shorten};
use khost_judge::{Record, Reference, Relation, Tag};

pub fn global(kind: &'static str, name: &str) -> Fact {
    let fact = Fact { global: true, ..Fact::new(kind, name) };
    if kind == NETWORK { fact.within(name) } else { fact }
}

pub fn placed(kind: &'static str, location: &str, name: &str) -> Fact {
    let mut fact = Fact::new(kind, format!("{location}/{name}")).named(name);
    fact.detail.region = region_of(location).into();
    fact
}

pub fn regional(kind: &'static str, name: &str) -> Fact {
    placed(kind, REGION, name)
}

pub fn zonal(kind: &'static str, name: &str) -> Fact {
    placed(kind, ZONE, name)
}

pub fn account(id: &str) -> Fact {
    global(SERVICE_ACCOUNT, &format!("{id}@p.iam.gserviceaccount.com")).named(id)
}

pub fn rule(name: &str, tags: &[&str]) -> Fact {
    global(FIREWALL_RULE, name).wearing(tags)
}

pub fn dns_zone(name: &str, domain: &str) -> Fact {
    let mut zone = global(DNS_ZONE, name);
    zone.detail.domain = domain.into();
    zone
}

pub fn record(zone: &str, name: &str, sort: &str, values: &[&str]) -> Fact {
    let fact = Fact::new(DNS_RECORD, format!("{zone}/{name}./{sort}"));
    fact.publishing(Record::new(zone, name, sort, values)).refer(Relation::Uses, DNS_ZONE, [zone])
}

/// Hex digits that depend only on `seed`.
pub fn hex(seed: &str, length: usize) -> String {
    let mut rng = fastrand::Rng::with_seed(u64::from_str_radix(&hash(seed), 32).unwrap());
    (0..length).map(|_| rng.digit(16)).collect()
}

pub fn balancer_name(seed: &str) -> String {
    format!("a{}", hex(seed, 31))
}

pub fn route(prefix: &str, network: &Fact, hop: &Fact) -> Fact {
    let uuid = [8, 4, 4, 4, 12].map(|length| hex(&format!("{length}{}{}", hop.name, network.name), length)).join("-");
    let route = global(ROUTE, &format!("{}-{uuid}", &prefix[..prefix.len().min(26)]));
    route.uses(network).names(hop).described("k8s-node-route")
}

pub trait Build: Sized {
    fn change(self, change: impl FnOnce(&mut Fact)) -> Fact;

    fn relate(self, relation: Relation, other: &Fact) -> Fact {
        self.change(|fact| {
            fact.references.push(Reference { relation, to: other.key.clone() });
            if matches!(other.key.kind, NETWORK | SUBNET) {
                fact.network.clone_from(&other.network);
            }
        })
    }

    fn uses(self, other: &Fact) -> Fact {
        self.relate(Relation::Uses, other)
    }

    fn used_by(self, other: &Fact) -> Fact {
        self.relate(Relation::UsedBy, other)
    }

    fn names(self, other: &Fact) -> Fact {
        self.relate(Relation::Names, other)
    }

    fn label(self, name: &str, value: &str) -> Fact {
        self.change(|_| {}).tagged([Tag::new(name, value)])
    }

    fn metadata(self, name: &str, value: &str) -> Fact {
        self.change(|fact| fact.detail.metadata.push(Tag::new(name, value)))
    }

    fn described(self, description: &str) -> Fact {
        self.change(|fact| fact.detail.description = description.into())
    }

    fn wearing(self, tags: &[&str]) -> Fact {
        self.change(|fact| fact.detail.network_tags = tags.iter().map(|&tag| tag.into()).collect())
    }

    fn internal(self) -> Fact {
        self.change(|fact| fact.detail.is_internal = true)
    }
}

impl Build for Fact {
    fn change(mut self, change: impl FnOnce(&mut Fact)) -> Fact {
        change(&mut self);
        self
    }
}

/// What one installer made, with the parts that cases refer to.
pub struct Cluster {
    pub facts: Vec<Fact>,
    pub network: Fact,
    pub subnet: Fact,
    pub node: Fact,
    /// The tag that the cloud controller's rules aim at.
    pub tag: String,
}

impl Cluster {
    /// An external Service: its health check, pool, forwarding rule and, last, its firewall rule.
    pub fn service(&self, service: &str) -> Vec<Fact> {
        let (name, region) = (balancer_name(&format!("{}{service}", self.tag)), &self.node.detail.region);
        let check = global(HTTP_HEALTH_CHECK, &name);
        let pool = placed(TARGET_POOL, region, &name).uses(&check).names(&self.node);
        let front = placed(FORWARDING_RULE, region, &name).uses(&pool);
        vec![check, pool, front, rule(&format!("k8s-fw-{name}"), &[&self.tag])]
    }

    /// An internal Service: its health check, group, backend service, forwarding rule and two firewall rules.
    pub fn internal_service(&self, id: &str) -> Vec<Fact> {
        let name = balancer_name(&format!("{}internal", self.tag));
        let check = global(HEALTH_CHECK, &format!("k8s-{id}-node"));
        let group = zonal(INSTANCE_GROUP, &format!("k8s-ig--{id}")).uses(&self.subnet).names(&self.node);
        let backend = regional(BACKEND_SERVICE, &format!("k8s-{id}-internal-tcp-nmv1-0a1b")).uses(&check).uses(&group);
        let front = regional(FORWARDING_RULE, &name).uses(&backend).uses(&self.subnet);
        let rules = [format!("k8s-fw-{name}"), format!("k8s-{id}-node-hc")].map(|name| rule(&name, &[&self.tag]));
        [vec![check, group, backend, front], rules.into()].concat()
    }
}

pub fn kops_in(name: &str, region: &str, borrowed: Option<&Fact>) -> Cluster {
    let (stem, zone) = (hyphenated(name), format!("{region}-a"));
    let suffixed = |prefix: &str, limit: usize| format!("{prefix}-{}", shorten(&stem, limit - prefix.len() - 1));
    let labelled = |fact: Fact| fact.label("k8s-io-cluster-name", &shorten(&stem, 63));
    let tag = format!("{}-k8s-io-role-node", shorten(&stem, 46));
    let network = borrowed.cloned().unwrap_or(global(NETWORK, &shorten(&stem, 63)));
    let subnet = placed(SUBNET, region, &suffixed(region, 63)).uses(&network);
    let account = account(&suffixed("node", 30));
    let machine = |fact: Fact| labelled(fact).metadata("cluster-name", name).wearing(&[&tag]);
    let template = machine(global(TEMPLATE, &format!("nodes-{region}-{}", hash(name)))).names(&subnet).names(&account);
    let manager = placed(MANAGER, &zone, &suffixed("a-nodes", 63)).uses(&template).uses(&subnet);
    let boot = labelled(placed(DISK, &zone, &format!("nodes-{}", hash(name))));
    let node = machine(placed(INSTANCE, &zone, &boot.name)).uses(&subnet).uses(&account).names(&template);
    let node = node.relate(Relation::PartOf, &manager).relate(Relation::Contains, &boot);
    let mut facts = vec![
        labelled(placed(DISK, &zone, &suffixed("a-etcd-main", 63))).used_by(&node),
        rule(&suffixed("node-to-node", 63), &[&tag]).uses(&network),
        placed(ROUTER, region, &suffixed("nat", 63)).uses(&network),
        placed(ADDRESS, region, &suffixed("api", 63)),
        route(&stem, &network, &node),
    ];
    facts.extend([subnet.clone(), account, template, manager, boot, node.clone()]);
    facts.extend(borrowed.is_none().then(|| network.clone()));
    Cluster { facts, network, subnet, node, tag }
}

/// In the network `corp`, which is not among its facts. `digit` fills its id.
pub fn gke(name: &str, location: &str, digit: char) -> Cluster {
    let (id, region) = (digit.to_string().repeat(64), region_of(location));
    let (prefix, zone) = (format!("gke-{name}-{}", &id[..8]), format!("{region}-a"));
    let (network, tag) = (global(NETWORK, "corp"), format!("{prefix}-node"));
    let subnet = placed(SUBNET, region, "corp-apps").uses(&network);
    let bytes = data_encoding::HEXLOWER.decode(id.as_bytes()).unwrap();
    let labelled = |fact: Fact| {
        let fact = fact.label("goog-k8s-cluster-name", name).label("goog-k8s-cluster-location", location);
        fact.label("goog-gke-cluster-id-base32", &data_encoding::BASE32_NOPAD.encode(&bytes).to_lowercase())
    };
    let machine = |fact: Fact| {
        labelled(fact).metadata("cluster-name", name).metadata("cluster-location", location).wearing(&[&tag])
    };
    let template = machine(placed(TEMPLATE, region, &prefix)).names(&subnet);
    let manager = placed(MANAGER, &zone, &format!("{prefix}-grp")).uses(&template);
    let node =
        machine(placed(INSTANCE, &zone, &format!("{prefix}-x1"))).uses(&subnet).relate(Relation::PartOf, &manager);
    let cluster = placed(GKE_CLUSTER, location, name).uses(&subnet).relate(Relation::Contains, &manager);
    let facts = vec![
        cluster.change(|fact| fact.detail.cluster_id.clone_from(&id)),
        rule(&format!("{prefix}-all"), &[&tag]).uses(&network),
        labelled(placed(DISK, &zone, &format!("pvc-{}", hex(&prefix, 8)))),
        template,
        manager,
        node.clone(),
    ];
    Cluster { facts, network, subnet, node, tag }
}

/// An endpoint group's description.
pub fn with_uid(group: Fact, uid: &str) -> Fact {
    group.described(&format!(r#"{{"cluster-uid":"{uid}","namespace":"default"}}"#))
}

/// An Ingress, from its endpoint group up to its forwarding rule and, last, its firewall rule.
/// `system` is the hash of `uid`.
pub fn ingress(cluster: &Cluster, id: &str, uid: &str, system: &str) -> Vec<Fact> {
    let (name, zone) =
        (format!("k8s1-{}-default-web-80-1a2b3c4d", &id[..8]), format!("{}-a", cluster.node.detail.region));
    let front = |kind, sort: &str| global(kind, &format!("k8s2-{sort}-{system}-default-web-abcdefgh"));
    let group = with_uid(placed(ENDPOINT_GROUP, &zone, &name), uid).uses(&cluster.subnet);
    let check = global(HEALTH_CHECK, &name);
    let backend = global(BACKEND_SERVICE, &name).uses(&group).uses(&check);
    let (map, certificate) = (front(URL_MAP, "um").uses(&backend), front(CERTIFICATE, "cr"));
    let proxy = front(HTTPS_PROXY, "ts").uses(&map).uses(&certificate);
    let forwarding = front(FORWARDING_RULE, "fs").uses(&proxy);
    let address = front(ADDRESS, "fr").used_by(&forwarding);
    let rule = rule(&format!("k8s-fw-l7--{id}"), &[&cluster.tag]);
    vec![group, check, backend, map, certificate, proxy, address, forwarding, rule]
}

pub fn cluster_api(name: &str) -> Cluster {
    let mark = format!("capg-cluster-{name}");
    let network = global(NETWORK, &format!("{name}-network")).described(&mark);
    let subnet = regional(SUBNET, &format!("{name}-nodes")).uses(&network).described(&mark);
    let (boot, role) = (zonal(DISK, &format!("{name}-md-0")), format!("{name}-node"));
    let node = zonal(INSTANCE, &boot.name).label(&mark, "owned").wearing(&[&role, name]);
    let node = node.uses(&subnet).relate(Relation::Contains, &boot);
    let api = format!("{name}-apiserver");
    let group = zonal(INSTANCE_GROUP, &format!("{api}-{ZONE}")).uses(&subnet);
    let backend = global(BACKEND_SERVICE, &api).uses(&group);
    let proxy = global(TCP_PROXY, &api).uses(&backend);
    let mut facts = vec![
        global(FORWARDING_RULE, &api).uses(&proxy).at([format!("34.1.1.{}", name.len())]),
        global(ADDRESS, &api),
        global(HEALTH_CHECK, &api),
        regional(ROUTER, &format!("{name}-router")).uses(&network).described(&mark),
        rule(&format!("allow-{name}-cluster"), &[&format!("{name}-control-plane"), &role]).uses(&network),
    ];
    facts.extend([network.clone(), subnet.clone(), node.clone(), boot, group, backend, proxy]);
    Cluster { facts, network, subnet, node, tag: name.into() }
}

/// With a master, a worker, and a private zone for `domain`.
pub fn openshift(id: &str, domain: &str) -> Cluster {
    let Cluster { mut facts, network, .. } = cluster_api(id);
    facts.retain(|fact| !matches!(fact.key.kind, INSTANCE | DISK | SUBNET | INSTANCE_GROUP));
    let labelled = |fact: Fact| fact.label(&format!("kubernetes-io-cluster-{id}"), "owned");
    let subnet =
        regional(SUBNET, &format!("{id}-worker-subnet")).uses(&network).described("Created By OpenShift Installer");
    let machine = |role: &str| labelled(zonal(INSTANCE, &format!("{id}-{role}-0"))).wearing(&[&format!("{id}-{role}")]);
    let (node, tag) = (machine("worker").uses(&subnet), format!("{id}-worker"));
    let zone = labelled(dns_zone(&format!("{id}-private-zone"), domain)).internal();
    facts.extend([
        machine("control-plane").uses(&subnet),
        zonal(INSTANCE_GROUP, &format!("{id}-master-{ZONE}")),
        rule(&format!("{id}-internal-cluster"), &[&tag, &format!("{id}-control-plane")]).uses(&network),
        account(&format!("{id}-w")),
        account(&format!("op-{}", hash(id))).described(&format!("{id}-openshift-ingress-gcp")),
        record(&zone.name, &format!("api.{domain}"), "A", &["10.0.0.2"]),
    ]);
    facts.extend([subnet.clone(), node.clone(), zone]);
    Cluster { facts, network, subnet, node, tag }
}
