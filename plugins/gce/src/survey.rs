//! What every kind must know before it can tell whose a resource is.
//!
//! Each source takes its own survey. The host sends equal reads once, so no source waits for another.

use std::collections::BTreeSet;

use khost_sdk::{Claim, Description, Error, Evidence, Field, Item, Key, Result, join, try_join};

use crate::api::{self, Api, COMPUTE, Cause};
use crate::collection::Collection;
use crate::kinds::{firewall_rule, instance, instance_template, network};
use crate::link::Link;
use crate::names::{LABEL, LIMIT, Stem};
use crate::record::Record;

pub fn describe(manifest: Description) -> Description {
    manifest.read(COMPUTE.operation("GET", "regions/{region}", &["compute.regions.get"]))
}

/// The lists that say which clusters a project has, and where.
pub struct Project {
    /// The templates and instances, of all regions, that bear some cluster's mark.
    pub templates: Vec<Record>,
    pub instances: Vec<Record>,
    /// The rules that have target tags.
    pub firewalls: Vec<Record>,
    pub networks: Vec<Record>,
}

impl Project {
    pub async fn load<'a>(api: &'a Api<'_>) -> Result<&'a Self> {
        if let Some(project) = api.surveyed.get() {
            return Ok(project);
        }
        let marked = |record: &Record| record.cluster_name().or(record.cluster_label()).is_some();
        let lists = async {
            try_join!(
                instance_template::COLLECTION.list_where(api, marked),
                instance::COLLECTION.list_where(api, marked),
                firewall_rule::COLLECTION.list_where(api, |rule| !rule.text("targetTags").is_empty()),
                network::COLLECTION.list(api),
            )
        };
        let (checked, lists) = join!(check_region(api), lists);
        let (templates, instances, firewalls, networks) = checked.and(lists)?;
        Ok(api.surveyed.get_or_init(|| Self { templates, instances, firewalls, networks }))
    }

    pub fn machines(&self) -> impl Iterator<Item = &Record> {
        self.templates.iter().chain(&self.instances)
    }

    /// The full names of the clusters that still have a template or an instance.
    pub fn names(&self) -> BTreeSet<&str> {
        self.machines().filter_map(Record::cluster_name).collect()
    }

    /// The clusters that still have a template, an instance or a firewall rule.
    pub fn stems(&self) -> BTreeSet<Stem> {
        let labels = self.machines().filter_map(Record::cluster_label);
        let tags = self.firewalls.iter().flat_map(|rule| rule.texts("targetTags")).filter_map(Stem::in_tag);
        self.names().into_iter().chain(labels).map(Stem::of).chain(tags).collect()
    }

    /// The regions in which a cluster has instances or a subnet.
    fn occupied(&self, stem: &Stem) -> BTreeSet<&str> {
        let instances = self.instances.iter().filter(|it| is_of(it, stem)).map(Record::link);
        let subnets = self.networks.iter().flat_map(|network| network.links("subnetworks"));
        let named = subnets.filter(|subnet| stem.prefix_of(subnet.name) == Some(subnet.place.name));
        instances.chain(named).filter_map(|link| link.place.region()).collect()
    }

    /// Where a cluster is, if there is a sign of it in another region and none in this one.
    pub fn elsewhere(&self, stem: &Stem, region: &str) -> Option<&str> {
        let templates = self.templates.iter().filter(|it| is_of(it, stem));
        let subnets = templates.filter_map(|it| Link::parse(it.text("properties/networkInterfaces/subnetwork")));
        let mut regions = self.occupied(stem);
        regions.extend(subnets.filter_map(|subnet| subnet.place.region()));
        regions.first().copied().filter(|_| !regions.contains(region))
    }
}

fn is_of(machine: &Record, stem: &Stem) -> bool {
    machine.cluster_name().is_some_and(|name| Stem::of(name) == *stem)
}

async fn check_region(api: &Api<'_>) -> Result<()> {
    let request = api.request(COMPUTE, "GET", &format!("regions/{}", api.region)).query("fields", "name");
    let Err(failure) = api::call(request).await else { return Ok(()) };
    let (project, region, message) = (api.project, api.region, failure.message());
    Err(match failure.cause {
        Cause::NotFound | Cause::BadRequest if message.contains("regions/") || message.contains("'region'") => {
            Error::Invalid(format!("the project {project} has no region {region}; check --region: {message}"))
        }
        Cause::NotFound | Cause::BadRequest => {
            Error::Invalid(format!("there is no project {project}; check --project: {message}"))
        }
        _ => failure.error,
    })
}

/// A project, as seen from one cluster.
pub struct Survey<'a> {
    pub api: &'a Api<'a>,
    pub project: &'a Project,
    pub stem: Stem,
    pub neighbours: Vec<Stem>,
    /// A second region that has a cluster of this name. Global resources then serve both.
    also_in: Option<&'a str>,
}

impl<'a> Survey<'a> {
    /// Takes the survey while `lists` are read. Its own errors come first, as they say more.
    pub async fn with<T>(api: &'a Api<'a>, lists: impl Future<Output = Result<T>>) -> Result<(Self, T)> {
        let (project, lists) = join!(Project::load(api), lists);
        Ok((Self::new(api, project?)?, lists?))
    }

    fn new(api: &'a Api<'a>, project: &'a Project) -> Result<Self> {
        let (cluster, stem) = (api.cluster, Stem::of(api.cluster));
        if let Some(twin) = project.names().into_iter().find(|&name| name != cluster && Stem::of(name) == stem) {
            return Err(Error::Invalid(format!(
                "{cluster} cannot be told from the cluster {twin}, since Google's names have hyphens for dots; \
                 check --cluster"
            )));
        }
        if let Some(region) = project.elsewhere(&stem, api.region) {
            return Err(Error::Invalid(format!("{cluster} is in {region}, not {}; check --region", api.region)));
        }
        let also_in = project.occupied(&stem).into_iter().find(|&region| region != api.region);
        let neighbours = project.stems().into_iter().filter(|it| *it != stem && !stem.is(it.as_str())).collect();
        Ok(Self { api, project, stem, neighbours, also_in })
    }

    /// The cluster's templates and instances.
    pub fn machines(&self) -> impl Iterator<Item = &Record> {
        self.project.machines().filter(|machine| machine.cluster_name() == Some(self.api.cluster))
    }

    /// The keys of the cluster's templates that refer to `link` in `setting`, or else of such instances.
    pub fn users(&self, setting: &str, link: Link) -> Vec<Key> {
        let among = |collection: &Collection, records: &[Record]| -> Vec<Key> {
            let ours = records.iter().filter(|it| it.cluster_name() == Some(self.api.cluster));
            ours.filter(|it| it.links(&it.setting(setting)).contains(&link)).map(|it| collection.key(it)).collect()
        };
        let templates = among(&instance_template::COLLECTION, &self.project.templates);
        if templates.is_empty() { among(&instance::COLLECTION, &self.project.instances) } else { templates }
    }

    /// Evidence, if the record has the cluster's label.
    pub fn labelled(&self, record: &Record) -> Option<Evidence> {
        let label = record.cluster_label().filter(|label| self.stem.is(label))?;
        Some(Evidence::Tag(Field::new(LABEL, label)))
    }

    /// Evidence, if the record is named with one of these prefixes and the cluster's name.
    pub fn named(&self, record: &Record, prefixes: &[&str]) -> Option<Evidence> {
        let is_named = |prefix: &&&str| self.stem.suffixed(prefix, LIMIT).is_some_and(|name| name == record.name());
        prefixes.iter().find(is_named).map(|prefix| name_rule(prefix))
    }

    /// What precedes the cluster's name in `name`, unless a known cluster's longer name ends it too.
    pub fn prefix_of<'n>(&self, name: &'n str) -> Option<&'n str> {
        let prefix = self.stem.prefix_of(name)?;
        let is_longer = |other: &Stem| other.prefix_of(name).is_some_and(|theirs| theirs.len() < prefix.len());
        (!self.neighbours.iter().any(is_longer)).then_some(prefix)
    }

    /// The item for a record that `evidence` makes the cluster's, unless another cluster's label says otherwise.
    pub fn owned(&self, collection: &Collection, record: &Record, evidence: Evidence) -> Item {
        let item = collection.item(record, Claim::Owned, evidence);
        match (record.cluster_label(), record.link().place.region()) {
            (Some(label), _) if !self.stem.is(label) => kept(item, format!("has the label of the cluster {label}")),
            (_, Some(region)) if region != self.api.region => kept(item, format!("is in the region {region}")),
            _ => item,
        }
    }

    /// Keeps a global item that a cluster of the same name in another region may need.
    pub fn global(&self, item: Item) -> Item {
        match self.also_in {
            Some(region) if item.is_owned() => {
                let mut item = kept(item, format!("the cluster is also in {region}; it goes with a run there"));
                item.blocks.clear();
                item
            }
            _ => item,
        }
    }
}

pub fn name_rule(prefix: &str) -> Evidence {
    Evidence::Name(format!("{prefix}-<cluster>"))
}

pub fn note(text: impl Into<String>) -> Evidence {
    Evidence::Note(text.into())
}

pub fn kept(mut item: Item, why: impl Into<String>) -> Item {
    item.claim = Claim::Shared;
    item.evidence.push(note(why));
    item
}
