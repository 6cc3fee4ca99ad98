//! Reads a project once, for any number of clusters.
//!
//! The kinds that quotas keep few come first, and say which records, instances and disks can matter. The order also
//! makes "its instance is gone" safe: an instance is listed after whatever names it.

use std::collections::{BTreeMap, BTreeSet};

use crate::rules::{Fact, Interest, Leads, Project, kind};
use khost_judge::{Key, Reference, Relation};
use khost_sdk::v0_2::{Data, Result, join, join_all};

use crate::api::{Api, Failure};
use crate::collection::Collection;
use crate::kinds::{self, disk, dns_record, dns_zone, endpoint_group, gke_cluster, instance, instance_group};
use crate::kinds::{service_account, subnet};
use crate::link::{Level, Link, Place};
use crate::project;
use crate::resource::{Handle, Resource};

/// A list that could not be read.
pub struct Miss {
    pub kind: &'static str,
    /// kOps' clusters do without it.
    pub is_optional: bool,
    pub failure: Failure,
}

pub struct Reading {
    pub project: Project,
    pub handles: BTreeMap<Key, Handle>,
    pub misses: Vec<Miss>,
}

#[derive(Default)]
struct Gathered {
    facts: BTreeMap<Key, Fact>,
    handles: BTreeMap<Key, Handle>,
    misses: Vec<Miss>,
}

type Listed = (&'static str, bool, Result<Vec<Resource>, Failure>);

pub async fn read(api: &Api<'_>, interest: &Interest) -> Result<Reading> {
    let mut gathered = Gathered::default();
    let (checked, few, (accounts, clusters, zones)) =
        join!(project::check_region(api), few(api), beyond_compute(api, interest));
    checked?;
    gathered.take(few.into_iter().chain([accounts, clusters, zones]));

    gathered.take(records(api, &gathered, &gathered.leads(interest)).await);
    for collection in [&instance::COLLECTION, &disk::COLLECTION] {
        let leads = gathered.leads(interest);
        gathered.take(lists(api, collection, |fact| leads.matters(fact)).await);
    }
    gathered.add_unlisted(api);
    gathered.join_managed_groups();

    let Gathered { facts, handles, misses } = gathered;
    Ok(Reading { project: Project::new(facts.into_values().collect(), api.region), handles, misses }
        .complete(api)
        .await)
}

async fn lists(api: &Api<'_>, collection: &Collection, keep: impl Fn(&Fact) -> bool) -> Vec<Listed> {
    let list = async |home| (home, collection.list(api, home, &keep).await);
    let lists = join_all(collection.lists().map(list)).await;
    lists.into_iter().map(|(home, list)| (collection.kind, home.is_optional, list)).collect()
}

async fn few(api: &Api<'_>) -> Vec<Listed> {
    let collections = kinds::COMPUTE.iter().filter(|it| !matches!(it.kind, kind::INSTANCE | kind::DISK));
    join_all(collections.map(|it| lists(api, it, |fact| !fact.implicit))).await.into_iter().flatten().collect()
}

async fn beyond_compute(api: &Api<'_>, interest: &Interest) -> (Listed, Listed, Listed) {
    let clusters = async { if interest.wants_gke() { gke_cluster::list(api).await } else { Ok(Vec::new()) } };
    let zones = dns_zone::list(api);
    let (accounts, clusters, zones) = join!(service_account::list(api), clusters, zones);
    ((kind::SERVICE_ACCOUNT, false, accounts), (kind::GKE_CLUSTER, true, clusters), (kind::DNS_RECORD, true, zones))
}

async fn records(api: &Api<'_>, gathered: &Gathered, leads: &Leads) -> Vec<Listed> {
    let zones = gathered.facts.values().filter(|fact| fact.is(kind::DNS_ZONE));
    let lists = join_all(zones.map(|zone| dns_record::list(api, zone, |fact| leads.matters(fact)))).await;
    lists.into_iter().map(|list| (kind::DNS_RECORD, true, list)).collect()
}

/// The link to a zonal or regional resource of which only the id is known.
fn link_to<'a>(api: &'a Api, collection: &'a Collection, id: &'a str) -> Option<Link<'a>> {
    let (location, name) = id.split_once('/')?;
    let is_region = crate::rules::region_of(location) == location;
    let place = Place { level: if is_region { Level::Regional } else { Level::Zonal }, name: location };
    Some(Link { project: api.project, place, collection: collection.path, name })
}

impl Gathered {
    fn leads(&self, interest: &Interest) -> Leads {
        interest.leads(self.facts.values())
    }

    fn add(&mut self, Resource { fact, handle }: Resource) {
        self.handles.insert(fact.key.clone(), handle);
        self.facts.insert(fact.key.clone(), fact);
    }

    fn take(&mut self, lists: impl IntoIterator<Item = Listed>) {
        for (kind, is_optional, list) in lists {
            match list {
                Ok(resources) => resources.into_iter().for_each(|resource| self.add(resource)),
                Err(failure) => self.misses.push(Miss { kind, is_optional, failure }),
            }
        }
    }

    /// The references from one kind to another.
    fn references(&self, from: &str, to: &str) -> Vec<(Key, Reference)> {
        let facts = self.facts.values().filter(|fact| fact.is(from));
        let references = facts.flat_map(|fact| fact.references.iter().map(move |it| (fact.key.clone(), it.clone())));
        references.filter(|(_, reference)| reference.to.kind == to).collect()
    }

    /// Adds what only a link shows: subnets of a region that did not answer, and the disks of instances if disks may
    /// not be listed.
    fn add_unlisted(&mut self, api: &Api) {
        for (network, Reference { relation, to }) in self.references(kind::NETWORK, kind::SUBNET) {
            let elsewhere =
                link_to(api, &subnet::COLLECTION, &to.id).filter(|it| !it.place.is_within_reach(api.region));
            let is_listed = self.facts.contains_key(&to);
            if let Some(link) = elsewhere.filter(|_| !is_listed) {
                let Resource { fact, handle } = subnet::COLLECTION.resource_at(link);
                let fact = fact.within(network.id.as_str()).refer(Relation::Uses, kind::NETWORK, [&network.id]);
                self.add(Resource { fact, handle });
            }
            if let Some(subnet) = self.facts.get_mut(&to) {
                subnet.implicit = relation == Relation::Contains;
            }
        }
        if self.misses.iter().any(|miss| miss.kind == kind::DISK) {
            for (_, Reference { to, .. }) in self.references(kind::INSTANCE, kind::DISK) {
                if let Some(link) = link_to(api, &disk::COLLECTION, &to.id) {
                    let mut disk = disk::COLLECTION.resource_at(link);
                    disk.handle.data = Some(Data { bytes: None, served: None });
                    self.add(disk);
                }
            }
        }
        // An internal address names only its subnet.
        for (address, Reference { to, .. }) in self.references(kind::ADDRESS, kind::SUBNET) {
            let network = self.facts.get(&to).and_then(|subnet| subnet.network.clone());
            self.facts.entry(address).and_modify(|address| address.network = network);
        }
    }

    /// A managed group has its manager's name and goes with it, so the manager holds what the group does.
    fn join_managed_groups(&mut self) {
        let managers: Vec<_> = self.facts.keys().filter(|key| key.kind == kind::MANAGER).cloned().collect();
        for manager in managers {
            if let Some(group) = self.facts.remove(&Key::new(kind::INSTANCE_GROUP, &manager.id)) {
                self.facts.entry(manager).and_modify(|manager| {
                    manager.references.extend(group.references);
                    manager.network = group.network;
                });
            }
        }
    }
}

impl Reading {
    /// Makes the reads that cost a call each, for the few resources that need them.
    async fn complete(mut self, api: &Api<'_>) -> Self {
        let may_list_instances = self.misses.iter().all(|miss| miss.kind != kind::INSTANCE);
        let holders: BTreeSet<_> = self.project.missing_holders().into_iter().filter(|_| may_list_instances).collect();
        let holders: Vec<_> = holders.iter().filter_map(|key| link_to(api, &instance::COLLECTION, &key.id)).collect();
        let groups = self.project.groups_to_read();
        if holders.is_empty() && groups.is_empty() {
            return self;
        }
        let members = join_all(groups.into_iter().map(async |group| (group.clone(), members(api, group).await)));
        let (holders, members) = join!(instance::COLLECTION.fetch(api, &holders), members);

        let facts = self.project.into_facts().into_iter().map(|fact| (fact.key.clone(), fact)).collect();
        let mut gathered = Gathered { facts, handles: self.handles, misses: self.misses };
        gathered.take([(kind::INSTANCE, false, holders.map_err(Failure::from))]);
        for (group, members) in members {
            match (members, gathered.facts.remove(&group)) {
                (Ok(members), Some(fact)) => {
                    let mut fact = fact.refer(Relation::Names, kind::INSTANCE, members.iter().flatten());
                    fact.detail.has_unknown_members = members.contains(&None);
                    gathered.facts.insert(group, fact);
                }
                (members, fact) => {
                    // The first release's role may not read any group's members.
                    let miss = |failure| Miss { kind: group.kind, is_optional: true, failure };
                    gathered.misses.extend(members.err().map(miss));
                    gathered.facts.extend(fact.map(|fact| (group, fact)));
                }
            }
        }
        self.project = Project::new(gathered.facts.into_values().collect(), api.region);
        Self { project: self.project, handles: gathered.handles, misses: gathered.misses }
    }
}

async fn members(api: &Api<'_>, group: &Key) -> Result<Vec<Option<String>>, Failure> {
    let Some(link) = link_to(api, kinds::collection(group.kind)?, &group.id) else { return Ok(vec![None]) };
    match group.kind {
        kind::ENDPOINT_GROUP => endpoint_group::members(api, link).await,
        _ => instance_group::members(api, link).await,
    }
}
