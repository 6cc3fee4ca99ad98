//! One reading of a subscription, judged for a region.

use std::collections::{BTreeMap, BTreeSet};

use khost_kit::judge::{self, Judge, Judgement, Key, Mark, Question, Relation, Stance, Stop};

use super::aks::Aks;
use super::controllers::{self, is_drivers, is_providers_balancer, is_services_rule, routes_of};
use super::marks::{AKS_NAME, NO_NAME, marks, serves_a_service, tag};
use super::vocabulary::{Detail, Fact, Inquiry, Inventory, Report, group_id, kind, last_name, members, our_machines};
use super::{dns, monitoring, order, ties};

/// A mark in another region is for the cluster `NAME in REGION`, which makes a namesake a neighbour.
const ELSEWHERE: &str = " in ";

pub struct Subscription {
    inventory: Inventory,
    region: String,
}

impl Subscription {
    pub fn new(facts: Vec<Fact>, region: &str) -> Self {
        // A group's own region only says where its description is stored. Its marked machines say more.
        let mut of_groups: BTreeMap<String, String> = BTreeMap::new();
        let groups = facts.iter().filter(|fact| fact.is(kind::GROUP));
        let machines = facts.iter().filter(|fact| kind::MACHINES.contains(&fact.key.kind));
        let (here, away): (Vec<_>, Vec<_>) = machines.partition(|it| it.detail.region.as_deref() == Some(region));
        for fact in groups.chain(away).chain(here).filter(|fact| !marks(fact).is_empty()) {
            of_groups.extend(fact.detail.region.clone().map(|region| (group_id(fact).into(), region)));
        }
        let marks_of = |fact: &Fact| {
            let own = fact.detail.region.as_ref().filter(|_| !fact.is(kind::GROUP));
            let other = own.or(of_groups.get(group_id(fact))).filter(|other| *other != region);
            let mut marks = marks(fact);
            for (mark, other) in marks.iter_mut().zip(other.into_iter().cycle()) {
                mark.cluster += &format!("{ELSEWHERE}{other}");
            }
            marks
        };
        Self { inventory: Inventory::new(facts, marks_of), region: region.into() }
    }

    /// Another region in which a cluster has this name.
    fn elsewhere(&self, cluster: &str) -> Option<&str> {
        let inventory = &self.inventory;
        let is_there = |name: &&str| {
            let proves = |mark: &Mark| mark.cluster == *name && mark.proves();
            inventory.marked(name).any(|fact| inventory.marks(fact).iter().any(proves))
        };
        let start = format!("{cluster}{ELSEWHERE}");
        inventory.marked_names().filter(|name| name.starts_with(&start)).find(is_there)?.strip_prefix(&start)
    }

    fn round(&self, inquiry: &mut Inquiry, aks: &Aks) {
        let elsewhere = self.elsewhere(inquiry.cluster());
        aks.claim_groups(inquiry);
        controllers::claim(inquiry);
        monitoring::claim(inquiry, aks, &self.region);
        dns::claim(inquiry, elsewhere.is_some());
        ties::claim_at_home(inquiry, aks, &self.region);
        ties::claim_dependents(inquiry);
        ties::spare_backups(inquiry);
        for fact in inquiry.marked() {
            let has_own_group =
                || self.inventory.referred(fact, kind::GROUP).any(|it| inquiry.own_marks(it).any(Mark::proves));
            let is_aks = tag(fact, AKS_NAME).is_some();
            if let Some(other) = elsewhere.filter(|_| fact.global && !is_aks && !has_own_group()) {
                inquiry.spare(fact, format!("it has no region, and a cluster of this name is in {other}"));
            } else if is_aks {
                inquiry.doubt(fact, "it has AKS's tags, but is not in the cluster's node group");
            }
        }
    }

    fn stop_if_unsure(&self, inquiry: &mut Inquiry, aks: &Aks) {
        let (cluster, region) = (inquiry.cluster(), &self.region);
        let groups: BTreeSet<_> = our_machines(inquiry).into_iter().map(group_id).collect();
        if groups.len() > 1 && aks.keys.len() < 2 {
            inquiry.stop(Stop::Unsafe(format!(
                "the resource groups {} each have machines of {cluster}, so two clusters may have that name. Take the \
                 tag off those that are not meant",
                Vec::from_iter(groups).join(" and ")
            )));
        }
        let is_unclear = |fact: &&Fact| inquiry.own_marks(fact).any(|mark| mark.stance == Stance::Unclear);
        if let Some(machine) =
            inquiry.marked().into_iter().filter(|it| kind::MACHINES.contains(&it.key.kind)).find(is_unclear)
        {
            let why =
                format!("{} has the cluster's tag, with neither `owned` nor `shared`. Correct it", machine.title());
            inquiry.stop(Stop::Unsafe(why));
        }
        for why in inquiry.all_ours().into_iter().filter_map(|fact| fact.detail.blind.clone()) {
            inquiry.stop(Stop::Unsafe(why));
        }
        let has_nothing = inquiry.all_ours().is_empty() && inquiry.question.remembered.is_empty();
        if let Some(other) = self.elsewhere(cluster).filter(|_| has_nothing) {
            inquiry.stop(Stop::Invalid(format!("{cluster} is in {other}, not {region}. Give --region {other}")));
        }
    }
}

/// What controllers made from inside the cluster. A live node group is AKS's to empty.
fn leftovers<'a>(inquiry: &Inquiry<'a>) -> BTreeSet<&'a Key> {
    let inventory = inquiry.inventory;
    let is_made = |fact: &Fact| {
        let is_balancer = [inquiry.cluster(), NO_NAME].iter().any(|name| is_providers_balancer(fact, name));
        let is_volume = is_drivers(fact) && !fact.is(kind::SNAPSHOT);
        let is_services = serves_a_service(fact) || is_services_rule(fact) || is_balancer && marks(fact).is_empty();
        is_volume || is_services || inquiry.is_witnessed(&fact.key)
    };
    let candidates = [inquiry.all_ours(), inquiry.doubtful()].concat();
    let made = candidates.into_iter().filter(|fact| is_made(fact) || inventory.wholes(fact).any(is_made));
    let routes = our_machines(inquiry).into_iter().flat_map(|machine| routes_of(inventory, machine));
    let records = dns::notes(inventory).flat_map(|(note, _, subjects)| subjects.into_iter().chain([note]));
    let mut keys: BTreeSet<_> = made.chain(routes).chain(records).map(|fact| &fact.key).collect();
    for group in inquiry.ours(kind::CLUSTER).into_iter().filter_map(|cluster| order::node_group(inquiry, cluster)) {
        for member in members(inventory, group) {
            keys.remove(&member.key);
        }
    }
    keys
}

impl Judge<Detail> for Subscription {
    fn inventory(&self) -> &Inventory {
        &self.inventory
    }

    fn judge(&self, question: &Question) -> Judgement {
        let aks = Aks::find(&self.inventory, question, &self.region);
        let spellings = [aks.spellings(&self.inventory), vec![question.cluster.clone()]].concat();
        let mut inquiry = Inquiry::open(&self.inventory, question, spellings);
        inquiry.settle(|inquiry| self.round(inquiry, &aks));
        self.stop_if_unsure(&mut inquiry, &aks);
        let leftovers = leftovers(&inquiry);
        if question.leftovers {
            inquiry.narrow(|fact| leftovers.contains(&fact.key));
        }

        let mut report = Report::new(&inquiry);
        // OpenShift's installer keeps only boot images there.
        let boot_images = format!("{}sa", question.cluster.replace('-', ""));
        for fact in inquiry.all_ours() {
            if leftovers.contains(&fact.key) {
                report.leftover(fact);
            }
            match fact.key.kind {
                kind::RESOURCE => report.unsupported(fact),
                kind::STORAGE_ACCOUNT if fact.name == boot_images => report.no_data(fact),
                _ => {}
            }
        }
        order::apply(&mut report);
        report.runs(&[kind::CLUSTER, kind::SCALE_SET, kind::MACHINE], |_| true);
        report.leave_unnamed(|fact| {
            let is_away = fact.detail.region.as_ref().is_some_and(|region| *region != self.region);
            let holds_cluster =
                fact.is(kind::GROUP) && aks.keys.iter().any(|it| it.id.split('/').next() == Some(&fact.key.id));
            let is_neighbours = |it: &Fact| it.referred(kind::CLUSTER).any(|key| !aks.keys.contains(key));
            let has_parent = fact.detail.parent.is_some() && fact.record.is_none();
            is_away
                || holds_cluster
                || has_parent
                || self.inventory.referred(fact, kind::GROUP).chain([fact]).any(is_neighbours)
        });
        report.conclude()
    }

    fn clusters(&self) -> Vec<String> {
        let inventory = &self.inventory;
        let marked = inventory.marked_names().filter_map(|name| name.split(ELSEWHERE).next());
        let mut names: BTreeSet<String> = marked.map(String::from).collect();
        let folded: BTreeSet<_> = names.iter().map(|name| name.to_lowercase()).collect();
        let namers = [kind::GROUP, kind::RULE_GROUP].into_iter().flat_map(|kind| inventory.of_kind(kind));
        let gone = namers.flat_map(|fact| fact.referred(kind::CLUSTER)).filter(|key| inventory.get(key).is_none());
        names.extend(gone.map(last_name).filter(|name| !folded.contains(*name)).map(String::from));
        names.into_iter().collect()
    }

    /// A holder that no list shows is in no network, so a network's include those of its subnets.
    fn holders<'a>(&'a self, fact: &'a Fact) -> Vec<&'a Fact> {
        let holders = self.inventory.holders(fact);
        let subnets = holders.iter().filter(|it| fact.is(kind::NETWORK) && it.is(kind::SUBNET));
        subnets.flat_map(|subnet| self.inventory.holders(subnet)).chain(holders.iter().copied()).collect()
    }

    fn what(&self, fact: &Fact) -> String {
        let behind = |it: &&judge::Reference| matches!(it.relation, Relation::UsedBy | Relation::PartOf);
        match fact.references.iter().find(behind).filter(|_| fact.is(kind::INTERFACE)) {
            Some(user) => format!("the {} {}", user.to.kind, last_name(&user.to)),
            None => format!("the {}", fact.title()),
        }
    }
}
