//! GKE. A name is unique only within one zone or region, so each cluster is known by the start of its id.

#[cfg(test)]
mod cases;

use std::collections::{BTreeMap, BTreeSet};

use data_encoding::{BASE32_NOPAD, HEXLOWER};

use crate::rules::identifier::{identifiers, is_controllers, is_hex};
use crate::rules::index::Index;
use crate::rules::routes::{self, DeadRoutes};
use crate::rules::vocabulary::{Fact, Inquiry, Report, is_machine, kind, location_in, region_of};
use crate::rules::{sign, volumes};
use khost_judge::{Evidence, Installer, Judgement, Key, Life, Mark, Relation, Stance, Stop, Tag};

pub const GKE: Installer = Installer("gke");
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
const DYNAMIC: &str = "-dynamic";

/// Whether GKE allows a cluster this name.
pub fn allows(cluster: &str) -> bool {
    !cluster.contains('.') && cluster.len() <= 40
}

/// Whether it is one of GKE's instances or templates.
pub fn is_node(fact: &Fact) -> bool {
    let has_metadata = METADATA_KEYS[1..].iter().any(|key| fact.detail.metadata(key).is_some());
    is_machine(fact) && (has_metadata || fact.tag(NAME_LABEL).is_some())
}

/// Whether GKE could have named a node pool's group so. Autopilot's start with `gk3-`.
pub fn names_group(manager: &Key) -> bool {
    let name = manager.id.rsplit('/').next().unwrap_or_default();
    (name.starts_with("gke-") || name.starts_with("gk3-")) && (name.ends_with("-grp") || name.ends_with("-group"))
}

/// The cluster's name and hash in that of a volume from before the CSI driver.
/// That is `gke-NAME-HASH-dynamic`, cut to fit, and then `-pvc-UID`.
fn in_volume_name(disk: &Fact) -> Option<(&str, &str)> {
    let prefix = routes::prefix(disk)?.strip_suffix("-pvc")?.strip_prefix("gke-")?;
    let mut uncut = (0..=DYNAMIC.len()).filter_map(|kept| prefix.strip_suffix(&DYNAMIC[..kept])?.rsplit_once('-'));
    uncut.find(|(_, hash)| is_hex(hash, HASH)).filter(|_| disk.is(kind::DISK) && volumes::has_origin(disk))
}

/// The cluster that a fact names, its location if that is given, and where it says so.
fn origin(fact: &Fact) -> Option<(&str, Option<&str>, Evidence)> {
    if fact.is(kind::GKE_CLUSTER) {
        return Some((&fact.name, location_in(&fact.key.id), Evidence::note("it is the GKE cluster of this name")));
    }
    if let Some((name, _)) = in_volume_name(fact).filter(|_| fact.tag(NAME_LABEL).is_none()) {
        return Some((name, location_in(&fact.key.id), Evidence::name("gke-<cluster>-<id>-pvc-<uid>")));
    }
    let location = fact.tag(LOCATION_LABEL).or(fact.detail.metadata(LOCATION));
    let (key, name) = match fact.tag(NAME_LABEL) {
        Some(name) => (NAME_LABEL, name),
        None => (NAME, fact.detail.metadata(NAME).filter(|_| location.is_some())?),
    };
    Some((name, location, Evidence::Tag(Tag::new(key, name))))
}

pub fn mark(fact: &Fact, region: &str) -> Option<Mark> {
    let (name, location, evidence) = origin(fact)?;
    let (cluster, evidence) = match location {
        Some(location) if region_of(location) != region => {
            (format!("{location}/{name}"), Evidence::note(format!("that of the GKE cluster {name} in {location}")))
        }
        _ => (name.into(), evidence),
    };
    let is_labelled_by_gke = is_machine(fact)
        || matches!(fact.key.kind, kind::GKE_CLUSTER | kind::DISK | kind::FILESTORE | kind::FORWARDING_RULE);
    let stance = if location.is_some() && is_labelled_by_gke { Stance::Owned } else { Stance::Hint };
    Some(Mark { cluster, stance, installer: Some(GKE), evidence })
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
    let in_names = || fact.detail.network_tags.iter().find_map(|tag| in_tag(tag)).or_else(|| in_volume_name(fact));
    fact.detail.cluster_id.get(..HASH).map(String::from).or_else(in_label).or_else(|| Some(in_names()?.1.into()))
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
    /// The clusters of this name in the region, by hash, with what puts each there. Every earlier one counts.
    here: BTreeMap<String, Option<&'a Fact>>,
    /// Those that may be in another region, or in another project on a Shared VPC.
    unplaced: Vec<&'a str>,
    pub live: Vec<&'a Fact>,
}

impl<'a> Gke<'a> {
    pub fn find(index: &'a Index, clusters: &'a Clusters, inquiry: &mut Inquiry<'a>) -> Self {
        let cluster = inquiry.cluster();
        let live = index.named(kind::GKE_CLUSTER, cluster).collect();
        let mut gke = Self { index, cluster, here: BTreeMap::new(), unplaced: Vec::new(), live };
        gke.spare_volumes_of_longer_names(inquiry, clusters);
        let mut marked = sign::marked_by(inquiry, &[GKE]);
        marked.sort_by_key(|fact| (!fact.is(kind::GKE_CLUSTER), !is_machine(fact)));
        for fact in marked {
            if let Some(hash) = hash_of(fact) {
                gke.here.entry(hash).or_insert(Some(fact));
            }
        }
        for hash in clusters.tagged.get(cluster).into_iter().flatten() {
            if gke.here.contains_key(hash) || clusters.away.contains(&(cluster.into(), hash.clone())) {
                continue;
            }
            let rules = gke.rules(hash);
            let sign = gke.claimed_in_region(hash, &rules).or_else(|| gke.sole_subnet(hash, &rules));
            // A cluster never moves, so an earlier listing may tell where it was.
            if sign.is_some() || rules.iter().any(|rule| inquiry.was_ours(&rule.key)) {
                gke.here.insert(hash.clone(), sign);
            } else {
                gke.unplaced.push(hash);
            }
        }
        gke
    }

    /// The volume of `ci-20240101-a` may be cut to `gke-ci-20240101`, which reads as one of `ci`.
    fn spare_volumes_of_longer_names(&self, inquiry: &mut Inquiry<'a>, clusters: &Clusters) {
        for disk in inquiry.marked().into_iter().filter(|fact| fact.tag(NAME_LABEL).is_none()) {
            let Some((name, hash)) = in_volume_name(disk) else { continue };
            let start = format!("{name}-{hash}");
            let mut known = self.index.inventory.marked_names().chain(clusters.names());
            let is_date = hash.starts_with("20") && hash.bytes().all(|digit| digit.is_ascii_digit());
            if !disk.name.contains(&format!("{start}-d")) && (is_date || known.any(|it| it.starts_with(&start))) {
                inquiry.spare(disk, format!("its name may be cut from that of a cluster {start}"));
            }
        }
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

    /// Something in the region that only these rules claim.
    fn claimed_in_region(&self, hash: &str, rules: &[&Fact]) -> Option<&'a Fact> {
        let claimed: Vec<_> = rules.iter().flat_map(|rule| identifiers(rule)).collect();
        let mut parts = claimed.iter().flat_map(|identifier| self.index.bearing(identifier));
        let is_only_its =
            |part: &Fact| self.index.claimants(part).iter().all(|rule| rule.detail.network_tags == [self.tag(hash)]);
        parts.find(|part| !part.global && self.index.reaches(part) && is_only_its(part))
    }

    /// With none of GKE's own rules, the cluster is dead. It was here if its network has subnets in no other region.
    fn sole_subnet(&self, hash: &str, rules: &[&'a Fact]) -> Option<&'a Fact> {
        let mut subnets = Vec::new();
        for rule in rules {
            let network = rule.referred(kind::NETWORK).next().filter(|_| !self.is_gkes_rule(rule, hash))?;
            subnets.extend(self.index.inventory.referring(kind::SUBNET, network));
        }
        subnets.first().copied().filter(|_| subnets.iter().all(|subnet| self.index.reaches(subnet)))
    }

    /// The region of a cluster of this name that runs in another.
    pub fn runs_elsewhere(&self) -> Option<&'a str> {
        let mut namesakes = self.index.inventory.named(self.cluster).filter(|fact| fact.is(kind::GKE_CLUSTER));
        namesakes.find(|it| !self.index.reaches(it) && it.life == Life::Live).map(|it| it.detail.region.as_str())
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
            inquiry.found(GKE);
        }
        if let [one, other, ..] = self.live[..] {
            let (one, other) = (&one.key.id, &other.key.id);
            inquiry.stop(Stop::Unsafe(format!(
                "the GKE clusters {one} and {other} have one name in one region, so their things cannot be told \
                 apart; delete one with gcloud first"
            )));
        }
        for (hash, &sign) in &self.here {
            // No tie for a rule: it goes after what it claims, and after the cluster's deletion has begun.
            let shown_by = sign.map_or("an earlier listing".into(), Fact::title);
            for rule in self.rules(hash) {
                inquiry.claim(rule, Evidence::note(format!("targets only the cluster's tags: {}", self.tag(hash))));
                inquiry.claim(rule, Evidence::note(format!("its cluster is in this region, as {shown_by} shows")));
            }
            let name = &self.cluster[..self.cluster.floor_char_boundary(ROUTE_ROOM)];
            for route in dead_routes.named(self.index, &format!("gke-{name}-{hash}")) {
                let note = Evidence::note("it is named for the cluster's id, and its next hop is gone");
                sign::claim_beside(inquiry, route, note, sign);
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
    pub fn link(&self, report: &mut Report<'_, 'a>) -> BTreeSet<&'a Key> {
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

    /// GKE's deletion removes nodes and rules that prove what its controllers made. So that rests on the cluster too.
    pub fn tie_to_cluster(&self, judgement: &mut Judgement) {
        for cluster in &self.live {
            let made = judgement.verdict(&cluster.key).map(|verdict| verdict.recreates.clone()).unwrap_or_default();
            for verdict in judgement.verdicts.iter_mut().filter(|verdict| made.binary_search(&verdict.key).is_ok()) {
                verdict.evidence.push(Evidence::tie("was made by a controller of", cluster));
            }
        }
    }
}
