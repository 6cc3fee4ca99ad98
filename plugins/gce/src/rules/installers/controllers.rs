//! What the cloud controller and the Ingress controller make, under any installer.
//!
//! Their load balancers bear no cluster's name. A firewall rule for the cluster's tags claims those that share an
//! identifier with it. Where the rules are gone, a balancer's members still tell.

#[cfg(test)]
mod cases;

use std::collections::{BTreeMap, BTreeSet};

use super::gke;
use crate::rules::identifier::{Identifier, identifiers, in_description, in_name, is_controllers};
use crate::rules::index::Index;
use crate::rules::vocabulary::{BALANCER_PARTS, FITTINGS, Fact, Inquiry, Report, is_machine, kind};
use crate::rules::{sign, volumes};
use khost_judge::{Evidence, Key, Relation, Sort, dns, witness};

/// What has instances as members.
const GROUPS: [&str; 3] = [kind::TARGET_POOL, kind::INSTANCE_GROUP, kind::ENDPOINT_GROUP];
/// What a Service or an Ingress can name, though another one made it.
const BORROWABLE: [&str; 2] = [kind::ADDRESS, kind::CERTIFICATE];

/// How the names of multi-cluster Ingresses and Gateways start.
const SEVERAL_CLUSTERS: [&str; 2] = ["mci", "gkemcg"];

/// The cluster's network tags, each with what shows that it is the cluster's, unless its name does.
pub type Tags<'a> = BTreeMap<String, Option<&'a Fact>>;

pub struct Controllers<'a> {
    index: &'a Index,
    tags: Tags<'a>,
    /// The firewall rules that controllers made for those tags.
    rules: Vec<&'a Fact>,
    /// Those tags, and any other that the cluster's machines have.
    worn: BTreeSet<String>,
    /// The identifiers that are known to be the cluster's, each with the reason.
    known: BTreeMap<Identifier, Evidence>,
}

impl<'a> Controllers<'a> {
    /// `given` is an identifier that the installer derives from the cluster's name.
    pub fn find(
        index: &'a Index,
        inquiry: &Inquiry<'a>,
        tags: Tags<'a>,
        given: Option<(Identifier, Evidence)>,
    ) -> Self {
        let mut worn: BTreeSet<_> = tags.keys().cloned().collect();
        let mut rules = index.rules_for(&worn);
        rules.retain(|rule| is_controllers(rule) && inquiry.objection(rule).is_none());
        let mut known = BTreeMap::new();
        let claims = |rule: &'a Fact| {
            identifiers(rule).into_iter().map(|it| (it, Evidence::tie("has the id of the cluster's", rule)))
        };
        for (identifier, evidence) in rules.iter().copied().flat_map(claims).chain(given) {
            known.entry(identifier).or_insert(evidence);
        }
        let machines = inquiry.marked().into_iter().filter(|it| is_machine(it) && inquiry.objection(it).is_none());
        worn.extend(machines.flat_map(|machine| machine.detail.network_tags.iter().cloned()));
        Self { index, tags, rules, worn, known }
    }

    pub fn apply(&self, inquiry: &mut Inquiry<'a>) {
        for &rule in &self.rules {
            let targets = &rule.detail.network_tags;
            let note = Evidence::note(format!("targets only the cluster's tags: {}", targets.join(", ")));
            sign::claim_beside(inquiry, rule, note, targets.iter().find_map(|tag| *self.tags.get(tag)?));
        }
        let mut claimed = BTreeSet::new();
        for (identifier, evidence) in &self.known {
            let is_disputed = self.index.has_two_bearers(identifier);
            for part in self.parts_bearing(identifier) {
                if is_disputed {
                    inquiry.doubt(part, "it has the cluster's identifier, which another cluster uses too");
                } else if claimed.insert(&part.key) {
                    self.claim(inquiry, part, evidence.clone());
                }
            }
        }
        // A tie to a member would make that instance wait, so it is the last resort.
        for group in self.groups_of_instances(inquiry).into_values().filter(|it| !claimed.contains(&it.key)) {
            self.judge_by_members(inquiry, group);
        }
        self.hear_witness(inquiry);
        let ours: Vec<_> = BALANCER_PARTS.iter().flat_map(|kind| inquiry.ours(kind)).collect();
        self.follow_identifiers(inquiry, &ours);
        self.follow_references(inquiry, &ours);
    }

    /// What the cluster's own API says is its.
    fn hear_witness(&self, inquiry: &mut Inquiry<'a>) {
        witness::apply(inquiry, &[kind::DISK, kind::FILESTORE], &[kind::FORWARDING_RULE], |_, front| {
            let by_rule = self.rival(front).map(|rule| format!("{} claims it for other machines", rule.title()));
            let is_of_a_fleet = SEVERAL_CLUSTERS.iter().any(|prefix| front.name.starts_with(prefix));
            let elsewhere = (!self.index.reaches(front)).then(|| "it is in another region".into());
            elsewhere.or(by_rule).or(is_of_a_fleet.then(|| "it serves several clusters".into()))
        });
        // An Ingress has a rule for HTTP and one for HTTPS at one address.
        for word in inquiry.question.words.iter().filter(|word| word.sort == Sort::Balancer) {
            let fronts = self.index.inventory.answering(&word.id).filter(|it| inquiry.is_witnessed(&it.key));
            let fronts: Vec<_> = fronts.collect();
            let identifiers: BTreeSet<_> = fronts.iter().map(|front| in_name(front.key.kind, &front.name)).collect();
            if fronts.len() > 1 && identifiers.len() == 1 && !identifiers.contains(&None) {
                fronts.into_iter().for_each(|front| self.claim(inquiry, front, Evidence::note(&word.note)));
            }
        }
    }

    /// A rule whose identifier two clusters use goes before our endpoint groups. Without them, it would claim the other's.
    pub fn link(&self, report: &mut Report<'_, 'a>) {
        let inquiry = report.inquiry;
        for &rule in &self.rules {
            for identifier in identifiers(rule).iter().filter(|it| self.index.has_two_bearers(it)) {
                let groups = self.index.bearing(identifier).filter(|part| part.is(kind::ENDPOINT_GROUP));
                groups.filter(|it| inquiry.is_ours(&it.key)).for_each(|group| report.link(rule, Relation::Uses, group));
            }
        }
    }

    fn parts_bearing(&self, identifier: &Identifier) -> Vec<&'a Fact> {
        let bearers = self.index.bearing(identifier);
        bearers.filter(|fact| !fact.is(kind::FIREWALL_RULE) && self.index.reaches(fact)).collect()
    }

    /// Claims a part, unless a rule for other machines claims it too.
    fn claim(&self, inquiry: &mut Inquiry<'a>, part: &'a Fact, evidence: Evidence) {
        if inquiry.is_ours(&part.key) || !self.index.reaches(part) {
            return;
        }
        match self.rival(part) {
            Some(rule) => inquiry.doubt(part, format!("{evidence}, but {} claims it for other machines", rule.title())),
            None => inquiry.claim(part, evidence),
        }
    }

    fn rival(&self, part: &Fact) -> Option<&'a Fact> {
        let is_rival = |rule: &&Fact| !rule.detail.network_tags.iter().any(|tag| self.worn.contains(tag));
        self.index.claimants(part).into_iter().find(is_rival)
    }

    /// The pools and groups that may be controllers', and hold an instance of the cluster.
    fn groups_of_instances(&self, inquiry: &Inquiry<'a>) -> BTreeMap<&'a Key, &'a Fact> {
        let mut groups = BTreeMap::new();
        for instance in inquiry.ours(kind::INSTANCE) {
            // A Service on GKE can choose its endpoint group's name.
            let is_free = |group: &Fact| group.is(kind::ENDPOINT_GROUP) && gke::is_node(instance);
            let holders = self.index.inventory.referrers(&instance.key).map(|(_, holder)| holder);
            let holders = holders.filter(|it| GROUPS.contains(&it.key.kind) && (is_controllers(it) || is_free(it)));
            groups.extend(holders.map(|group| (&group.key, group)));
        }
        groups
    }

    /// Whether a pool or group has a member that is not the cluster's. Only a pool lists those that are gone.
    fn holds_a_stranger(&self, inquiry: &Inquiry<'a>, group: &Fact) -> bool {
        let counts = |member: &&Key| !group.is(kind::TARGET_POOL) || self.index.inventory.get(member).is_some();
        let mut members = group.referred(kind::INSTANCE).filter(counts);
        GROUPS.contains(&group.key.kind) && (group.detail.has_unknown_members || members.any(|it| !inquiry.is_ours(it)))
    }

    fn judge_by_members(&self, inquiry: &mut Inquiry<'a>, group: &'a Fact) {
        if self.holds_a_stranger(inquiry, group) {
            return inquiry.doubt(group, "it holds machines of the cluster, and others too");
        }
        let Some(member) = self.index.inventory.referred(group, kind::INSTANCE).next() else { return };
        self.claim(inquiry, group, Evidence::tie("holds only the cluster's machines, such as", member));
    }

    /// What the cluster's parts tell of others that bear the same identifier.
    fn follow_identifiers(&self, inquiry: &mut Inquiry<'a>, ours: &[&'a Fact]) {
        let mut followed: BTreeSet<_> = self.known.keys().cloned().collect();
        for &part in ours {
            if let Some(system) = in_description(part).filter(|system| followed.insert(system.clone())) {
                for other in self.parts_bearing(&system) {
                    self.claim(inquiry, other, Evidence::tie("has the same cluster UID as", part));
                }
            }
            let Some(identifier) = in_name(part.key.kind, &part.name) else { continue };
            if !BORROWABLE.contains(&part.key.kind) && followed.insert(identifier.clone()) {
                self.follow_name(inquiry, part, &identifier);
            }
            let twins = match identifier {
                Identifier::Balancer(_) => kind::ADDRESS,
                // The controller makes a group of this name in each zone, and leaves it there when it is empty.
                Identifier::Cluster(_) if part.is(kind::INSTANCE_GROUP) => kind::INSTANCE_GROUP,
                _ => continue,
            };
            for twin in self.index.named(twins, &part.name) {
                if !self.holds_a_stranger(inquiry, twin) && twin.referred(kind::INSTANCE).next().is_none() {
                    self.claim(inquiry, twin, Evidence::tie("has the name of", part));
                }
            }
        }
    }

    /// What else has the identifier in a part's name. The hash of a UID is surely one cluster's alone, and so is the
    /// name of a balancer that the cluster's API speaks of.
    fn follow_name(&self, inquiry: &mut Inquiry<'a>, part: &'a Fact, identifier: &Identifier) {
        let is_unique = match identifier {
            Identifier::System(_) => true,
            Identifier::Balancer(_) => {
                self.index.bearing(identifier).any(|it| inquiry.is_witnessed(&it.key) && inquiry.is_ours(&it.key))
            }
            Identifier::Cluster(_) => false,
        };
        for other in self.index.bearing(identifier).filter(|other| self.index.reaches(other)) {
            if is_unique && !other.is(kind::FIREWALL_RULE) {
                self.claim(inquiry, other, Evidence::tie("shares its identifier with", part));
            } else {
                let why = format!("it shares its identifier with {}, and nothing else shows whose it is", part.title());
                inquiry.doubt(other, why);
            }
        }
    }

    /// Upwards to what leads only to the cluster's parts, and downwards to what only they use.
    fn follow_references(&self, inquiry: &mut Inquiry<'a>, ours: &[&'a Fact]) {
        let inventory = &self.index.inventory;
        let mut neighbours = BTreeMap::new();
        for &part in ours {
            let referrers = inventory.referrers(&part.key).map(|(_, referrer)| referrer);
            let used = part.related(Relation::Uses).filter_map(|key| inventory.get(key));
            neighbours.extend(referrers.chain(used).map(|neighbour| (&neighbour.key, neighbour)));
        }
        for (key, part) in neighbours {
            if inquiry.is_ours(key) || !BALANCER_PARTS.contains(&key.kind) || !is_controllers(part) {
                continue;
            }
            let is_lead = |key: &&Key| BALANCER_PARTS.contains(&key.kind) && !FITTINGS.contains(&key.kind);
            let leads: Vec<_> = part.related(Relation::Uses).filter(is_lead).collect();
            let users: Vec<_> = inventory.users(part).collect();
            let is_only_ours = !users.is_empty() && users.iter().all(|user| inquiry.is_ours(&user.key));
            if GROUPS.contains(&key.kind) || !leads.iter().all(|lead| inquiry.is_ours(lead)) {
                continue;
            }
            if let Some(lead) = leads.first().and_then(|lead| inventory.get(lead)) {
                self.claim(inquiry, part, Evidence::tie("leads only to", lead));
            } else if is_only_ours && !is_borrowed(part, &users) {
                self.claim(inquiry, part, Evidence::tie("is used only by", users[0]));
            }
        }
    }
}

/// Whether its name shows that it was made for another balancer than those that use it, perhaps a neighbour's.
fn is_borrowed(part: &Fact, users: &[&Fact]) -> bool {
    if !BORROWABLE.contains(&part.key.kind) {
        return false;
    }
    let own = in_name(part.key.kind, &part.name);
    // A name that was cut short may have none.
    let theirs: Vec<_> = users.iter().flat_map(|user| identifiers(user)).collect();
    let agrees = theirs.iter().any(|other| own.as_ref().is_some_and(|own| own.agrees_with(other)));
    !theirs.is_empty() && !agrees
}

/// Whether a controller made it from inside the cluster, if it is the cluster's.
pub fn is_leftover(inquiry: &Inquiry, fact: &Fact) -> bool {
    let inventory = inquiry.inventory;
    if let Some(record) = fact.record.as_deref() {
        let subjects = match record.external_dns_owner() {
            Some(_) => dns::described(inventory, record),
            None => dns::own_targets(inquiry, record).unwrap_or_default(),
        };
        return !subjects.is_empty() && subjects.iter().all(|subject| is_leftover(inquiry, subject));
    }
    let is_witnessed = inquiry.is_witnessed(&fact.key);
    match fact.key.kind {
        kind::DISK | kind::FILESTORE => {
            (volumes::is_volume(fact) || is_witnessed) && inventory.wholes(fact).next().is_none()
        }
        kind::ENDPOINT_GROUP => true,
        // A node that stays needs its route.
        kind::ROUTE => inventory.referred(fact, kind::INSTANCE).next().is_none(),
        _ => is_controllers(fact) || is_witnessed,
    }
}
