//! Reads a project once, for any number of clusters.
//!
//! The kinds that quotas keep few come first, and say which records, instances and disks can matter. The order also
//! makes "its instance is gone" safe: an instance is listed after whatever names it.

use std::mem::take;

use khost_kit::judge::{Judge, Key, Reference, Relation};
use khost_kit::rest::Failure;
use khost_kit::sdk::{Error, Gap, Query, Result, join, join_all};
use khost_kit::{Extent, Outlined, Stock};

use crate::api::Api;
use crate::collection::Collection;
use crate::kinds::{self, disk, dns_record, dns_zone, filestore, gke_cluster, instance, service_account, subnet};
use crate::link::{Level, Link, Place};
use crate::record::Resource;
use crate::rules::{Detail, Fact, Interest, Project, is_valid_name, kind, region_of};
use crate::{project, refusal};

/// What a project may do without, and so leave disabled.
const OPTIONAL_APIS: [&str; 3] = [kind::DNS_RECORD, kind::FILESTORE, kind::GKE_CLUSTER];

type Listed = (&'static str, Result<Vec<Resource>, Failure>);

struct Reading<'a> {
    api: &'a Api<'a>,
    stock: Stock<Detail>,
    disabled: Vec<(&'static str, Failure)>,
}

pub async fn survey(api: &Api<'_>, query: &Query) -> Result<Outlined> {
    let names = query.clusters.iter().map(|wanted| wanted.name.as_str());
    if let Some(name) = names.clone().find(|name| !is_valid_name(name)) {
        return Err(Error::Invalid(format!(
            "`{name}` is not a cluster name: use up to 253 lower-case letters, digits, hyphens and inner dots"
        )));
    }
    let mut interest = Interest::new(names, query.others, api.region);
    Stock::new(&kinds::all()).questions(query).iter().for_each(|question| interest.hear(&question.words));
    let (stock, project) = read(api, &interest).await?;
    let (mut survey, outlines) = stock.survey(query, |_| project);
    survey.findings.iter_mut().for_each(|finding| finding.gaps.extend(silent_zones(api)));
    Ok((survey, outlines))
}

/// The stock's facts have moved into the project.
pub async fn read(api: &Api<'_>, interest: &Interest) -> Result<(Stock<Detail>, Project)> {
    let mut reading = Reading { api, stock: Stock::new(&kinds::all()), disabled: Vec::new() };
    reading.list(interest).await?;
    reading.add_unlisted();
    reading.join_managed_groups();
    let gke_refusal = reading.weigh_disabled().await;
    let mut project = reading.complete().await;
    project.gke_refusal = gke_refusal;
    for disk in project.inventory().of_kind(kind::DISK) {
        if project.inventory().wholes(disk).next().is_some() {
            reading.stock.handles.entry(disk.key.clone()).and_modify(|it| it.batch = Some(disk::AUTO_DELETE.into()));
        }
    }
    Ok((reading.stock, project))
}

/// An instance in another region might use something global of the cluster's. It says nothing of the cluster's state.
pub fn silent_zones(api: &Api) -> Option<Gap> {
    let zones = Vec::from_iter(api.silent_zones.borrow().iter().cloned()).join(", ");
    let error = Error::Transient(format!("Google could not list the instances of {zones}"));
    (!zones.is_empty()).then(|| Gap { kinds: vec![kind::INSTANCE.into()], error, tolerated: true })
}

async fn lists(api: &Api<'_>, collection: &Collection, keep: impl Fn(&Fact) -> bool) -> Vec<Listed> {
    join_all(collection.lists().map(async |home| (collection.kind, collection.all(api, home, &keep).await))).await
}

/// The link to a zonal or regional resource of which only the id is known.
fn link_to<'a>(api: &'a Api, collection: &'a Collection, id: &'a str) -> Option<Link<'a>> {
    let (location, name) = id.split_once('/')?;
    let level = if region_of(location) == location { Level::Regional } else { Level::Zonal };
    Some(Link { project: api.project, place: Place { level, name: location }, collection: collection.path(), name })
}

impl Reading<'_> {
    async fn list(&mut self, interest: &Interest) -> Result<()> {
        let api = self.api;
        let few = kinds::COMPUTE.iter().filter(|it| !matches!(it.kind, kind::INSTANCE | kind::DISK));
        let few = join_all(few.map(|collection| lists(api, collection, |fact| !fact.implicit)));
        // Without its zones, no record is known.
        let mut others = vec![(kind::SERVICE_ACCOUNT, &service_account::KIND), (kind::DNS_RECORD, &dns_zone::KIND)];
        others.push((kind::FILESTORE, &filestore::KIND));
        let id = &project::id(api).await;
        others.extend(interest.wants_gke().then_some((kind::GKE_CLUSTER, &gke_cluster::KIND)));
        let others = join_all(others.into_iter().map(async |(kind, entity)| (kind, entity.all(api, id).await)));
        let (checked, few, others) = join!(project::check_region(api), few, others);
        checked?;
        self.take(few.into_iter().flatten().chain(others));

        let leads = interest.leads(self.stock.facts.values());
        let zones = self.stock.facts.values().filter(|fact| fact.is(kind::DNS_ZONE));
        let records = join_all(zones.map(|zone| dns_record::list(api, zone, |fact| leads.matters(fact)))).await;
        self.take(records.into_iter().map(|list| (kind::DNS_RECORD, list)));
        for collection in [&instance::COLLECTION, &disk::COLLECTION] {
            let leads = interest.leads(self.stock.facts.values());
            self.take(lists(api, collection, |fact| leads.matters(fact)).await);
        }
        Ok(())
    }

    fn take(&mut self, lists: impl IntoIterator<Item = Listed>) {
        for (kind, list) in lists {
            match list {
                Ok(resources) => resources.into_iter().for_each(|resource| self.add(resource)),
                Err(it) if refusal::is_disabled(&it) && OPTIONAL_APIS.contains(&kind) => self.disabled.push((kind, it)),
                Err(failure) => self.stock.miss(kind, failure, Extent::Kind),
            }
        }
    }

    fn add(&mut self, mut resource: Resource) {
        // No write can reach it, and its bare name may be that of something in this region too.
        if !resource.fact.global && resource.fact.detail.region != self.api.region {
            resource.handle.selector.clear();
        }
        self.stock.add(resource);
    }

    fn has_missed(&self, kind: &str) -> bool {
        self.stock.misses.iter().any(|miss| miss.kind == kind)
    }

    /// The references from one kind to another.
    fn references(&self, from: &str, to: &str) -> Vec<(Key, Reference)> {
        let facts = self.stock.facts.values().filter(|fact| fact.is(from));
        let references = facts.flat_map(|fact| fact.references.iter().map(move |it| (fact.key.clone(), it.clone())));
        references.filter(|(_, reference)| reference.to.kind == to).collect()
    }

    /// Adds what only a link shows: subnets of a region that did not answer, and the disks of instances if disks may
    /// not be listed.
    fn add_unlisted(&mut self) {
        let api = self.api;
        for (network, Reference { relation, to }) in self.references(kind::NETWORK, kind::SUBNET) {
            let link = link_to(api, &subnet::COLLECTION, &to.id).filter(|it| !it.place.is_within_reach(api.region));
            if let Some(link) = link.filter(|_| !self.stock.facts.contains_key(&to)) {
                let subnet = subnet::COLLECTION.resource_at(link).within(&network.id);
                self.add(subnet.refer(Relation::Uses, kind::NETWORK, [&network.id]));
            }
            self.stock.facts.entry(to).and_modify(|subnet| subnet.implicit = relation == Relation::Contains);
        }
        if self.has_missed(kind::DISK) {
            for (_, Reference { to, .. }) in self.references(kind::INSTANCE, kind::DISK) {
                if let Some(link) = link_to(api, &disk::COLLECTION, &to.id) {
                    self.add(disk::COLLECTION.resource_at(link).storing(None, None));
                }
            }
        }
        // An internal address names only its subnet.
        for (address, Reference { to, .. }) in self.references(kind::ADDRESS, kind::SUBNET) {
            let network = self.stock.facts.get(&to).and_then(|subnet| subnet.network.clone());
            self.stock.facts.entry(address).and_modify(|address| address.network = network);
        }
    }

    /// A managed group has its manager's name and goes with it, so the manager holds what the group does.
    fn join_managed_groups(&mut self) {
        let facts = &mut self.stock.facts;
        let managers: Vec<_> = facts.keys().filter(|key| key.kind == kind::MANAGER).cloned().collect();
        for manager in managers {
            if let Some(group) = facts.remove(&Key::new(kind::INSTANCE_GROUP, &manager.id)) {
                facts.entry(manager).and_modify(|manager| {
                    manager.references.extend(group.references);
                    manager.network = group.network;
                });
            }
        }
    }

    /// Google checks an API in the credentials' quota project, so "disabled" means "none" only if it names this one.
    /// Gives GKE's refusal, if that may be so.
    async fn weigh_disabled(&mut self) -> Option<String> {
        let number = self.stock.facts.values().find_map(|fact| fact.detail.project_number.clone());
        let mut gke_refusal = None;
        for (kind, failure) in take(&mut self.disabled) {
            let message = failure.error.message();
            let is_here = project::is(self.api, refusal::consumer(&failure), number.as_deref()).await;
            if kind == kind::GKE_CLUSTER && is_here != Some(false) {
                gke_refusal = Some(message.into());
            }
            let (whose, extent) = match is_here {
                Some(true) => continue,
                Some(false) => ("in", Extent::Kind),
                None => ("here or in", Extent::Part),
            };
            let advice = format!(
                "the API is disabled {whose} the credentials' quota project, so this project may still have such \
                 things; enable it there, or run `gcloud auth application-default set-quota-project`: {message}"
            );
            self.stock.miss(kind, Error::Denied(advice), extent);
        }
        gke_refusal
    }

    fn index(&mut self) -> Project {
        Project::new(take(&mut self.stock.facts).into_values().collect(), self.api.region)
    }

    /// Makes the reads that cost a call each, for the few resources that need them.
    async fn complete(&mut self) -> Project {
        let (api, project) = (self.api, self.index());
        let holders = project.missing_holders().into_iter().filter(|_| !self.has_missed(kind::INSTANCE));
        let holders: Vec<_> = holders.filter_map(|key| link_to(api, &instance::COLLECTION, &key.id)).collect();
        let groups = project.groups_to_read();
        if holders.is_empty() && groups.is_empty() {
            return project;
        }
        let members = join_all(groups.into_iter().map(async |group| (group.clone(), members(api, group).await)));
        let (holders, members) = join!(instance::COLLECTION.fetch(api, &holders), members);

        self.stock.facts = project.into_facts().into_iter().map(|fact| (fact.key.clone(), fact)).collect();
        // The user may add such an instance, so what it would take along must be known too.
        let disks = holders.iter().flatten().flat_map(|holder| holder.fact.related(Relation::Contains));
        let disks = disks.filter(|disk| !self.stock.facts.contains_key(disk));
        let disks: Vec<_> = disks.filter_map(|key| link_to(api, &disk::COLLECTION, &key.id)).collect();
        let disks = disk::COLLECTION.fetch(api, &disks).await;
        self.take([(kind::INSTANCE, holders.map_err(Failure::from)), (kind::DISK, disks.map_err(Failure::from))]);
        for (group, members) in members {
            match (members, self.stock.get(&group)) {
                (Ok(members), Some(mut group)) => {
                    group.fact.detail.has_unknown_members = members.contains(&None);
                    self.add(group.refer(Relation::Names, kind::INSTANCE, members.iter().flatten()));
                }
                (members, _) => self.stock.take(group.kind, members.map(|_| Vec::new())),
            }
        }
        self.index()
    }
}

async fn members(api: &Api<'_>, group: &Key) -> Result<Vec<Option<String>>, Failure> {
    let collection = kinds::COMPUTE.iter().find(|collection| collection.kind == group.kind);
    let found = collection.and_then(|it| Some((it.members.as_ref()?, link_to(api, it, &group.id)?)));
    match found.filter(|(_, link)| link.place.level == Level::Zonal) {
        Some((members, link)) => members.of(api, link).await,
        None => Ok(vec![None]),
    }
}
