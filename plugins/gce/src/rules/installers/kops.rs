//! kOps labels machines, disks and forwarding rules. All else has only its name.

#[cfg(test)]
mod cases;
mod routes;

use std::collections::{BTreeMap, BTreeSet};

use crate::rules::contrary::{Contrary, Networks};
use crate::rules::index::Index;
use crate::rules::routes::DeadRoutes;
use crate::rules::sign;
use crate::rules::stem::{LIMIT, ROLE_PREFIX, Stem, endings_of};
use crate::rules::vocabulary::{Fact, Inquiry, is_machine, kind};
use khost_judge::{Evidence, Installer, Key, Mark, Record, Stance, Stop, Tag, dns};

const LABEL: &str = "k8s-io-cluster-name";
const METADATA: &str = "cluster-name";
pub const GOSSIP: &str = ".k8s.local";
/// The roles that get a service account, and the longest id of one.
pub const ACCOUNTS: [&str; 3] = ["control-plane", "node", "bastion"];
pub const ACCOUNT_LIMIT: usize = 30;
/// What stands before the region in the name of an internal forwarding rule.
const INTERNAL_RULES: [&str; 4] = ["api", "kops-controller", "cilium-etcd", "etcd"];

/// Regional things and the prefixes of their names. HTTP health checks are global.
const PREFIXES: [(&str, &[&str]); 7] = [
    (kind::ADDRESS, &["api"]),
    (kind::BACKEND_SERVICE, &["api", "kops-controller", "etcd"]),
    (kind::FORWARDING_RULE, &["api"]),
    (kind::HEALTH_CHECK, &["api", "kops-controller", "etcd-main"]),
    (kind::HTTP_HEALTH_CHECK, &["api"]),
    (kind::ROUTER, &["nat"]),
    (kind::TARGET_POOL, &["api"]),
];

/// How a mark spells the label's value. Other installers' clusters may have the very name that a stem is.
pub fn spelling(label: &str) -> String {
    format!("{LABEL}={label}")
}

/// The label's value in a mark's spelling.
pub fn label_in(spelling: &str) -> Option<&str> {
    spelling.strip_prefix(LABEL)?.strip_prefix('=')
}

/// A machine has two marks, the label and the metadata. Either alone is often copied or written by other tools.
pub fn add_marks(fact: &Fact, reads_metadata: bool, marks: &mut Vec<Mark>) {
    let mark = |cluster: String, proves: bool, name: &str, value: &str| Mark {
        cluster,
        stance: if proves { Stance::Owned } else { Stance::Hint },
        installer: Some(Installer::KOPS),
        evidence: Evidence::Tag(Tag::new(name, value)),
    };
    let label = fact.tag(LABEL);
    let mut has_both = false;
    if let Some(name) = fact.detail.metadata(METADATA).filter(|name| reads_metadata && !name.is_empty()) {
        let stem = Stem::of(name);
        has_both = label == Some(&stem.alone());
        let has_role_tag = stem.role_tags().any(|tag| fact.detail.network_tags.contains(&tag));
        // A node that kOps adds through Cluster API has that provider's label for the stem, and none of kOps'.
        let added =
            marks.iter().position(|it| it.installer == Some(Installer::CLUSTER_API) && it.cluster == stem.as_str());
        let is_kops = name.contains('.') || has_both || has_role_tag;
        if let Some(added) = added.filter(|_| is_kops) {
            marks[added].cluster = name.into();
            marks[added].installer = Some(Installer::KOPS);
        }
        if is_kops {
            marks.push(mark(name.into(), fact.is(kind::TEMPLATE) && !has_both, METADATA, name));
        }
    }
    marks.extend(label.map(|label| mark(spelling(label), has_both || !is_machine(fact), LABEL, label)));
}

pub fn roles(labels: &[Tag]) -> Vec<String> {
    labels.iter().filter_map(|label| label.name.strip_prefix(ROLE_PREFIX)).map(String::from).collect()
}

pub fn is_control_plane(instance: &Fact) -> bool {
    roles(instance.known_tags()).iter().any(|role| role == "control-plane" || role == "master")
}

/// Whether kOps could have named a managed group so: the zone's letter, its own name, and the stem, shortened as a whole.
pub fn names_group(spelling: &str, manager: &Key) -> bool {
    let (zone, name) = manager.id.split_once('/').unwrap_or_default();
    let stem = Stem::of(label_in(spelling).unwrap_or(spelling));
    let has_letter = zone.rsplit('-').next() == name.split('-').next();
    has_letter && (name.len() == LIMIT || name.ends_with(&format!("-{}", stem.as_str())))
}

/// Whether a name is longer than a domain that people register, such as `example.com` or `example.co.uk`.
/// A short label before a country's code may be a registry's, so it is taken for one.
fn is_below_a_domain(cluster: &str) -> bool {
    match cluster.rsplit('.').collect::<Vec<_>>()[..] {
        [country, registry, _] if country.len() == 2 => registry.len() > 3,
        ref labels => labels.len() > 2,
    }
}

/// Whether a cluster of this name could have public records.
pub fn may_publish(cluster: &str) -> bool {
    cluster.contains('.') && !cluster.ends_with(GOSSIP)
}

/// The cluster that a record is for, if no one but kOps would choose its name.
pub fn cluster_publishing(record: &Record) -> Option<&str> {
    record.name.strip_prefix("kops-controller.internal.").filter(|_| record.is_pointer())
}

/// The kOps clusters that a project shows.
#[derive(Default)]
pub struct Clusters {
    /// Their full names, which only templates and instances have.
    pub names: BTreeMap<Stem, BTreeSet<String>>,
    /// The stems that a machine or a role's tag shows, by each ending that their names can have.
    by_ending: BTreeMap<String, BTreeSet<Stem>>,
}

impl Clusters {
    /// `machines` are the marks on the templates and instances of all regions.
    pub fn of<'m>(index: &Index, machines: impl Iterator<Item = &'m Mark>) -> Self {
        let mut clusters = Self::default();
        let mut stems: BTreeSet<_> = index.target_tags().filter_map(Stem::in_tag).collect();
        for mark in machines.filter(|mark| mark.installer == Some(Installer::KOPS)) {
            let label = label_in(&mark.cluster);
            let stem = Stem::of(label.unwrap_or(&mark.cluster));
            if label.is_none() {
                clusters.names.entry(stem.clone()).or_default().insert(mark.cluster.clone());
            }
            stems.insert(stem);
        }
        for stem in stems {
            for ending in stem.endings() {
                clusters.by_ending.entry(ending).or_default().insert(stem.clone());
            }
        }
        clusters
    }

    fn ending_in(&self, ending: &str) -> impl Iterator<Item = &Stem> {
        self.by_ending.get(ending).into_iter().flatten()
    }

    /// Whether one of them has this stem.
    pub fn has(&self, stem: &str) -> bool {
        self.ending_in(stem).any(|known| known.as_str() == stem)
    }

    fn is_named(&self, cluster: &str) -> bool {
        self.names.get(&Stem::of(cluster)).is_some_and(|names| names.contains(cluster))
    }
}

/// What kOps' rules know of one name before anything is claimed.
pub struct Kops<'a> {
    index: &'a Index,
    clusters: &'a Clusters,
    cluster: &'a str,
    stem: Stem,
    /// The firewall rules that kOps itself made.
    rules: Vec<&'a Fact>,
    /// What has one of kOps' exact names, with the prefix that it has.
    exact: Vec<(&'a Fact, String)>,
    /// What shows that kOps made the cluster. Names count only beside it.
    pub witness: Option<&'a Fact>,
}

impl<'a> Kops<'a> {
    pub fn find(index: &'a Index, clusters: &'a Clusters, inquiry: &Inquiry<'a>) -> Self {
        let (cluster, stem) = (inquiry.cluster(), Stem::of(inquiry.cluster()));
        let tagged = index.rules_for(&stem.role_tags().collect());
        // The tags are exact, so they settle which cluster a rule's name ends with.
        let rules: Vec<_> = tagged.iter().copied().filter(|rule| stem.prefix_of(&rule.name).is_some()).collect();
        let mut marked = sign::marked_by(inquiry, &[Installer::KOPS]);
        marked.extend(if rules.is_empty() { &tagged } else { &rules });
        let witness = sign::witness(inquiry, marked);
        let mut kops = Self { index, clusters, cluster, stem, rules, exact: Vec::new(), witness };
        kops.exact = kops.exact_names();
        kops.witness = witness.or_else(|| kops.telltale(inquiry));
        kops
    }

    /// The tags that firewall rules for its machines aim at.
    pub fn tags(&self) -> impl Iterator<Item = String> {
        self.stem.role_tags()
    }

    fn exact_names(&self) -> Vec<(&'a Fact, String)> {
        let region = &self.index.region;
        let fixed = PREFIXES.iter().flat_map(|&(kind, prefixes)| prefixes.iter().map(move |&it| (kind, it.into())));
        let internal = INTERNAL_RULES.iter().map(|prefix| (kind::FORWARDING_RULE, format!("{prefix}-{region}")));
        let accounts = ACCOUNTS.iter().map(|&role| (kind::SERVICE_ACCOUNT, role.into()));
        let mut found: Vec<_> = self.index.named(kind::NETWORK, &self.stem.alone()).map(|it| (it, "".into())).collect();
        for (kind, prefix) in fixed.chain(internal).chain(accounts).chain([(kind::SUBNET, region.clone())]) {
            let limit = if kind == kind::SERVICE_ACCOUNT { ACCOUNT_LIMIT } else { LIMIT };
            let Some(name) = self.stem.suffixed(&prefix, limit) else { continue };
            let is_global = matches!(kind, kind::HTTP_HEALTH_CHECK | kind::SERVICE_ACCOUNT);
            let named = self.index.named(kind, &name).filter(|fact| fact.global == is_global);
            found.extend(named.map(|fact| (fact, prefix.clone())));
        }
        found
    }

    fn is_exact(&self, fact: &Fact) -> bool {
        self.exact.iter().any(|(exact, _)| exact.key == fact.key)
    }

    /// With no mark, only a name that no one but kOps would choose shows a cluster.
    /// People do name a network, a router or an address after their domain, and a balancer after `api.` and any host.
    fn is_telltale(&self, prefix: &str) -> bool {
        match prefix {
            "api" => self.cluster.ends_with(GOSSIP),
            "" | "nat" | "node" | "bastion" => is_below_a_domain(self.cluster),
            _ => self.cluster.contains('.'),
        }
    }

    fn telltale(&self, inquiry: &Inquiry<'a>) -> Option<&'a Fact> {
        let named = self.exact.iter().filter(|(_, prefix)| self.is_telltale(prefix)).map(|(fact, _)| *fact);
        let mut records = dns::records(self.index.inventory.name_ends(&format!(".internal.{}", self.cluster)));
        let published =
            records.find(|(_, it)| self.cluster.contains('.') && cluster_publishing(it) == Some(self.cluster));
        sign::witness(inquiry, named).or(published.map(|(fact, _)| fact))
    }

    fn networks(&self, inquiry: &Inquiry<'a>) -> Networks<'a> {
        let signs = self.exact.iter().map(|(fact, _)| *fact).filter(|fact| shows_a_network(fact));
        Networks::of(inquiry, &Vec::from_iter(signs.chain(self.rules.iter().copied())))
    }

    pub fn apply(&self, inquiry: &mut Inquiry<'a>, dead_routes: &DeadRoutes) {
        self.refuse_twins(inquiry);
        for &rule in &self.rules {
            let tags = rule.detail.network_tags.join(", ");
            inquiry.claim(rule, Evidence::note(format!("targets only the cluster's tags: {tags}")));
            inquiry.claim(rule, Evidence::name("<purpose>-<cluster>"));
        }
        let contrary = Contrary::new(Some(self.networks(inquiry)), self.exact.iter().map(|(fact, _)| *fact));
        for (fact, prefix) in &self.exact {
            // What is in a network needs something else to show that the cluster is there too.
            let proves_itself = self.is_telltale(prefix) && (fact.network.is_none() || shows_a_network(fact));
            match contrary.against(inquiry, fact) {
                Some(why) => inquiry.doubt(fact, format!("it has a name that kOps gives, but {why}")),
                None => self.claim_by_name(inquiry, fact, prefix, proves_itself),
            }
        }
        if self.witness.is_some() {
            inquiry.found(Installer::KOPS);
            self.judge_free_names(inquiry);
        }
        self.claim_unlabelled_instances(inquiry);
        self.judge_routes(inquiry, dead_routes);
        self.spare_neighbours_records(inquiry);
    }

    /// The witness is to outlast it, unless it has other proof that will.
    fn claim_by_name(&self, inquiry: &mut Inquiry<'a>, fact: &'a Fact, prefix: &str, has_lasting_proof: bool) {
        let rule = if prefix.is_empty() { "<cluster>".into() } else { format!("{prefix}-<cluster>") };
        match self.witness.filter(|_| !has_lasting_proof) {
            Some(witness) => sign::claim_beside(inquiry, fact, Evidence::name(rule), Some(witness)),
            None => inquiry.claim_by_name(fact, &rule, self.witness.is_some()),
        }
    }

    fn refuse_twins(&self, inquiry: &mut Inquiry<'a>) {
        let cluster = self.cluster;
        if let Some(twin) = self.clusters.names.get(&self.stem).into_iter().flatten().find(|&name| name != cluster) {
            inquiry.stop(Stop::Invalid(format!(
                "{cluster} cannot be told from the cluster {twin}, since Google's names have hyphens for dots; \
                 check --cluster"
            )));
        }
    }

    /// Older kOps put no label on instances.
    fn claim_unlabelled_instances(&self, inquiry: &mut Inquiry<'a>) {
        for instance in inquiry.marked().into_iter().filter(|fact| fact.is(kind::INSTANCE)) {
            let is_a_strangers = instance.referred(kind::MANAGER).any(|manager| !names_group(self.cluster, manager));
            let has_metadata = instance.detail.metadata(METADATA) == Some(self.cluster) && !is_a_strangers;
            let template = self.index.inventory.referred(instance, kind::TEMPLATE).find(|it| inquiry.is_ours(&it.key));
            if let Some(template) = template.filter(|_| has_metadata) {
                inquiry.claim(instance, Evidence::tie("has the cluster's name and was made from", template));
            }
        }
    }

    /// What precedes the cluster's name in `name`, unless a known cluster's longer name ends it too.
    fn prefix_of<'n>(&self, name: &'n str) -> Option<&'n str> {
        let prefix = self.stem.prefix_of(name)?;
        let mut rivals = endings_of(name).flat_map(|ending| self.clusters.ending_in(ending));
        let is_longer = |rival: &Stem| rival.prefix_of(name).is_some_and(|theirs| theirs.len() < prefix.len());
        (!rivals.any(is_longer)).then_some(prefix)
    }

    /// A subnet's own name is free, so `apps-my-dev` may be `dev`'s or `my-dev`'s. More must agree.
    fn judge_free_names(&self, inquiry: &mut Inquiry<'a>) {
        let endings = self.stem.endings();
        let named = endings.iter().flat_map(|ending| self.index.inventory.name_ends(&format!("-{ending}")));
        for fact in named.filter(|fact| !fact.global && self.index.reaches(fact)) {
            let is_candidate = fact.is(kind::SUBNET) || fact.is(kind::ADDRESS) && fact.detail.is_internal;
            if !is_candidate || self.is_exact(fact) || inquiry.is_ours(&fact.key) {
                continue;
            }
            let Some(prefix) = self.prefix_of(&fact.name) else { continue };
            let agreement = match prefix.strip_prefix("api-").or(prefix.strip_prefix("etcd-")) {
                _ if fact.is(kind::SUBNET) => self.subnet_agrees(inquiry, fact),
                Some(middle) => self.address_agrees(inquiry, fact, middle),
                None => continue,
            };
            match agreement {
                Some(evidence) => {
                    self.claim_by_name(inquiry, fact, prefix, fact.is(kind::SUBNET));
                    inquiry.claim(fact, evidence);
                }
                None => inquiry.doubt(fact, "its name ends like the cluster's, but so could a longer cluster name"),
            }
        }
    }

    fn subnet_agrees(&self, inquiry: &Inquiry<'a>, subnet: &'a Fact) -> Option<Evidence> {
        let network = self.index.inventory.referred(subnet, kind::NETWORK).find(|network| self.is_exact(network));
        network.map(|network| Evidence::tie("is in", network)).or_else(|| self.use_of(inquiry, subnet))
    }

    /// A template of the cluster that names the subnet, or else an instance in it.
    fn use_of(&self, inquiry: &Inquiry<'a>, subnet: &'a Fact) -> Option<Evidence> {
        let mut users = [kind::TEMPLATE, kind::INSTANCE].into_iter().flat_map(|kind| inquiry.ours(kind));
        let user = users.find(|user| user.referred(kind::SUBNET).any(|key| *key == subnet.key))?;
        Some(Evidence::tie("its subnet is used by", user))
    }

    /// `middle` is the `<subnet>` of `api-<subnet>-<cluster>`.
    fn address_agrees(&self, inquiry: &Inquiry<'a>, address: &'a Fact, middle: &str) -> Option<Evidence> {
        let inventory = &self.index.inventory;
        let subnet = inventory.referred(address, kind::SUBNET).next();
        let fits = |subnet: &Fact| subnet.name == middle || self.is_exact(subnet) || inquiry.is_ours(&subnet.key);
        if middle == self.index.region || subnet.is_some_and(fits) {
            return Some(Evidence::note("the middle of its name fits its subnet"));
        }
        // This would be the default subnet's name, followed by the start of a longer cluster name.
        let reads_otherwise = middle.starts_with(&format!("{}-", self.index.region));
        let rule = || inventory.users(address).find(|it| it.is(kind::FORWARDING_RULE) && inquiry.is_ours(&it.key));
        let by_subnet = subnet.filter(|_| !reads_otherwise).and_then(|subnet| self.use_of(inquiry, subnet));
        by_subnet.or_else(|| Some(Evidence::tie("is used by", rule()?)))
    }

    /// `api.internal.C` is also the `api` of a cluster named `internal.C`.
    fn spare_neighbours_records(&self, inquiry: &mut Inquiry<'a>) {
        let below = format!("internal.{}", self.cluster);
        let above = self.cluster.strip_prefix("internal.").map(|above| (self.cluster, above));
        for (domain, rival) in [(below.as_str(), below.as_str())].into_iter().chain(above) {
            if self.clusters.is_named(rival) {
                for record in self.index.named(kind::DNS_RECORD, &format!("api.{domain}")) {
                    inquiry.spare(record, format!("the cluster {rival} publishes the same name"));
                }
            }
        }
    }
}

fn shows_a_network(fact: &Fact) -> bool {
    fact.is(kind::NETWORK) || fact.is(kind::SUBNET)
}
