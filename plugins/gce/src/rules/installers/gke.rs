//! GKE. A name is unique only within one zone or region, so each cluster is known by the start of its id.

use std::collections::{BTreeMap, BTreeSet};

use data_encoding::{BASE32_NOPAD, HEXLOWER};

use crate::rules::identifier::{identifiers, is_controllers, is_hex};
use crate::rules::index::Index;
use crate::rules::routes::{self, DeadRoutes};
use crate::rules::vocabulary::{Detail, Fact, Inquiry, is_machine, kind, location_in, region_of};
use khost_judge::{Evidence, Installer, Key, Mark, Relation, Report, Stance, Stop, Tag};

/// The metadata that any rule reads.
pub const METADATA_KEYS: [&str; 3] = [NAME, LOCATION, "cluster-uid"];
const NAME: &str = "cluster-name";
const LOCATION: &str = "cluster-location";
pub const NAME_LABEL: &str = "goog-k8s-cluster-name";
const LOCATION_LABEL: &str = "goog-k8s-cluster-location";
const ID_LABEL: &str = "goog-gke-cluster-id-base32";
/// The digits of a cluster's id that its names have.
const HASH: usize = 8;
/// What a route's name has room for of the cluster's name.
const ROUTE_ROOM: usize = 13;

/// Whether GKE allows a cluster this name.
pub fn allows(cluster: &str) -> bool {
    !cluster.contains('.') && cluster.len() <= 40
}

/// Whether it is one of GKE's instances or templates.
pub fn is_node(fact: &Fact) -> bool {
    let has_metadata = METADATA_KEYS[1..].iter().any(|key| fact.detail.metadata(key).is_some());
    is_machine(fact) && (has_metadata || fact.tag(NAME_LABEL).is_some())
}

/// The cluster that a fact names, its location if that is given, and where it says so.
fn origin(fact: &Fact) -> Option<(&str, Option<&str>, Evidence)> {
    if fact.is(kind::GKE_CLUSTER) {
        return Some((&fact.name, location_in(&fact.key.id), Evidence::note("it is the GKE cluster of this name")));
    }
    let location = fact.tag(LOCATION_LABEL).or(fact.detail.metadata(LOCATION));
    let (key, name) = match fact.tag(NAME_LABEL) {
        Some(name) => (NAME_LABEL, name),
        None => (NAME, fact.detail.metadata(NAME).filter(|_| location.is_some())?),
    };
    Some((name, location, Evidence::Tag(Tag::new(key, name))))
}

pub fn marks(fact: &Fact, region: &str) -> Vec<Mark> {
    let Some((name, location, evidence)) = origin(fact) else { return Vec::new() };
    let (cluster, evidence) = match location {
        Some(location) if region_of(location) != region => {
            (format!("{location}/{name}"), Evidence::note(format!("that of the GKE cluster {name} in {location}")))
        }
        _ => (name.into(), evidence),
    };
    let is_labelled_by_gke =
        is_machine(fact) || matches!(fact.key.kind, kind::GKE_CLUSTER | kind::DISK | kind::FORWARDING_RULE);
    let stance = if location.is_some() && is_labelled_by_gke { Stance::Owned } else { Stance::Hint };
    vec![Mark { cluster, stance, installer: Some(Installer::Gke), evidence }]
}

/// The name and the hash in `gke-NAME-HASH-node`.
fn in_tag(tag: &str) -> Option<(&str, &str)> {
    let (name, hash) = tag.strip_prefix("gke-")?.strip_suffix("-node")?.rsplit_once('-')?;
    is_hex(hash, HASH).then_some((name, hash))
}

/// The start of the id of the cluster that a fact is, or is a node or a disk of.
fn hash_of(fact: &Fact) -> Option<String> {
    let in_label = || {
        // Eight characters of base32 are five whole bytes.
        let start = fact.tag(ID_LABEL)?.get(..8)?.to_ascii_uppercase();
        Some(HEXLOWER.encode(&BASE32_NOPAD.decode(start.as_bytes()).ok()?[..HASH / 2]))
    };
    let in_tags = || fact.detail.network_tags.iter().find_map(|tag| in_tag(tag)).map(|(_, hash)| hash.into());
    fact.detail.cluster_id.get(..HASH).map(String::from).or_else(in_label).or_else(in_tags)
}

/// No tie: the cluster's deletion must start first, and a rule goes after what it claims. The journal remembers it.
fn placed_by(fact: &Fact) -> Evidence {
    Evidence::note(format!("its cluster is in this region, as {} shows", fact.title()))
}

/// The clusters, live or not, that a project shows.
#[derive(Default)]
pub struct Clusters {
    /// The hashes in the node tags that firewall rules aim at, by the cluster's name.
    tagged: BTreeMap<String, BTreeSet<String>>,
    /// The names and hashes that the API, a node or a disk puts in another region.
    away: BTreeSet<(String, String)>,
}

impl Clusters {
    pub fn of(index: &Index) -> Self {
        let mut clusters = Self::default();
        for (name, hash) in index.target_tags().filter_map(in_tag) {
            clusters.tagged.entry(name.into()).or_default().insert(hash.into());
        }
        for fact in index.inventory.facts() {
            if let Some((name, Some(location), _)) = origin(fact)
                && region_of(location) != index.region
            {
                clusters.away.extend(hash_of(fact).map(|hash| (name.into(), hash)));
            }
        }
        clusters
    }

    /// The names that firewall rules show, wherever those clusters are.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.tagged.keys().map(String::as_str)
    }
}

/// What GKE's rules know of one name before anything is claimed.
pub struct Gke<'a> {
    index: &'a Index,
    cluster: &'a str,
    /// The clusters of this name in the region, with what puts each there. Every earlier one counts.
    here: BTreeMap<String, Evidence>,
    /// Those that may be in another region, or in another project on a Shared VPC.
    unplaced: Vec<&'a str>,
    pub live: Vec<&'a Fact>,
}

impl<'a> Gke<'a> {
    pub fn find(index: &'a Index, clusters: &'a Clusters, inquiry: &Inquiry<'a>) -> Self {
        let cluster = inquiry.cluster();
        let live = index.named(kind::GKE_CLUSTER, cluster).collect();
        let mut gke = Self { index, cluster, here: BTreeMap::new(), unplaced: Vec::new(), live };
        let mut marked = crate::rules::sign::marked_by(inquiry, &[Installer::Gke]);
        marked.sort_by_key(|fact| (!fact.is(kind::GKE_CLUSTER), !is_machine(fact)));
        for fact in marked {
            if let Some(hash) = hash_of(fact) {
                gke.here.entry(hash).or_insert_with(|| placed_by(fact));
            }
        }
        for hash in clusters.tagged.get(cluster).into_iter().flatten() {
            if gke.here.contains_key(hash) || clusters.away.contains(&(cluster.into(), hash.clone())) {
                continue;
            }
            match gke.place_by_rules(inquiry, hash) {
                Some(evidence) => drop(gke.here.insert(hash.clone(), evidence)),
                None => gke.unplaced.push(hash),
            }
        }
        gke
    }

    fn tag(&self, hash: &str) -> String {
        format!("gke-{}-{hash}-node", self.cluster)
    }

    fn is_gkes_rule(&self, rule: &Fact, hash: &str) -> bool {
        rule.name.starts_with(&format!("gke-{}-{hash}-", self.cluster))
    }

    /// The rules that GKE and its controllers made for one node tag.
    fn rules(&self, hash: &str) -> Vec<&'a Fact> {
        let mut rules = self.index.rules_for(&BTreeSet::from([self.tag(hash)]));
        rules.retain(|rule| self.is_gkes_rule(rule, hash) || is_controllers(rule));
        rules
    }

    fn place_by_rules(&self, inquiry: &Inquiry<'a>, hash: &str) -> Option<Evidence> {
        let rules = self.rules(hash);
        let claimed: Vec<_> = rules.iter().flat_map(|rule| identifiers(rule)).collect();
        let mut parts = claimed.iter().flat_map(|identifier| self.index.bearing(identifier));
        let is_only_its =
            |part: &Fact| self.index.claimants(part).iter().all(|rule| rule.detail.network_tags == [self.tag(hash)]);
        if let Some(part) = parts.find(|part| !part.global && self.index.reaches(part) && is_only_its(part)) {
            return Some(placed_by(part));
        }
        let was_here = rules.iter().any(|rule| inquiry.was_ours(&rule.key));
        was_here.then(|| Evidence::note("an earlier listing showed that its cluster is in this region"))
    }

    pub fn is_here(&self) -> bool {
        !self.here.is_empty() || !self.live.is_empty()
    }

    /// The tags that firewall rules for its nodes aim at.
    pub fn tags(&self) -> impl Iterator<Item = String> {
        self.here.keys().map(|hash| self.tag(hash))
    }

    pub fn apply(&self, inquiry: &mut Inquiry<'a>, dead_routes: &DeadRoutes) {
        if self.is_here() {
            inquiry.found(Installer::Gke);
        }
        if let [one, other, ..] = self.live[..] {
            let (one, other) = (&one.key.id, &other.key.id);
            inquiry.stop(Stop::Unsafe(format!(
                "the GKE clusters {one} and {other} have one name in one region, so their things cannot be told \
                 apart; delete one with gcloud first"
            )));
        }
        for (hash, placement) in &self.here {
            for rule in self.rules(hash) {
                inquiry.claim(rule, Evidence::note(format!("targets only the cluster's tags: {}", self.tag(hash))));
                inquiry.claim(rule, placement.clone());
            }
            let name = &self.cluster[..self.cluster.floor_char_boundary(ROUTE_ROOM)];
            for route in dead_routes.named(self.index, &format!("gke-{name}-{hash}")) {
                inquiry.claim(route, Evidence::note("it is named for the cluster's id, and its next hop is gone"));
            }
        }
        for rule in self.unplaced.iter().flat_map(|hash| self.rules(hash)) {
            inquiry.doubt(rule, "it is for a GKE cluster of this name, which may be in another region or project");
        }
        for namesake in self.index.inventory.named(self.cluster) {
            if namesake.is(kind::GKE_CLUSTER) && !self.index.reaches(namesake) {
                inquiry.mention(namesake, "it is in another region");
            }
        }
    }

    /// GKE's deletion fails while a backend service uses a node pool's group, so that balancer has to go first.
    fn holders_of_pools(&self, cluster: &'a Fact) -> BTreeSet<&'a Key> {
        let inventory = &self.index.inventory;
        let mut holders = BTreeSet::new();
        let mut held: Vec<_> = inventory.parts(cluster).collect();
        while let Some(fact) = held.pop() {
            held.extend(inventory.users(fact).filter(|user| holders.insert(&user.key)));
        }
        holders
    }

    /// Leaves node pools, routes and GKE's own rules to the cluster's deletion, which must also start before its
    /// controllers' load balancers go. Returns what is left to it.
    pub fn link(&self, report: &mut Report<'_, 'a, Detail>) -> BTreeSet<&'a Key> {
        let inquiry = report.inquiry;
        let mut left_to_gke = BTreeSet::new();
        for &cluster in &self.live {
            report.control_plane(cluster);
            let hash = hash_of(cluster).unwrap_or_default();
            let is_its_node = |fact: &Fact| is_node(fact) && hash_of(fact).is_none_or(|theirs| theirs == hash);
            left_to_gke.extend(self.index.inventory.parts(cluster).map(|manager| &manager.key));
            let in_the_way = self.holders_of_pools(cluster);
            for fact in inquiry.all_ours().into_iter().filter(|_| !inquiry.question.leftovers) {
                let is_its_part = match fact.key.kind {
                    kind::MANAGER => self.index.inventory.referred(fact, kind::TEMPLATE).any(is_its_node),
                    kind::FIREWALL_RULE => self.is_gkes_rule(fact, &hash),
                    kind::ROUTE => routes::prefix(fact).is_some_and(|prefix| prefix.ends_with(&hash)),
                    _ => is_its_node(fact),
                };
                if is_its_part {
                    left_to_gke.insert(&fact.key);
                    report.link(cluster, Relation::Contains, fact);
                } else if in_the_way.contains(&fact.key) {
                    continue;
                } else if is_controllers(fact) || matches!(fact.key.kind, kind::ENDPOINT_GROUP | kind::ROUTE) {
                    report.link(cluster, Relation::Recreates, fact);
                }
            }
        }
        left_to_gke
    }
}
