//! Whose each resource is. No request is made here.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use khost_sdk::v0_2::{Claim, Evidence, Field, Finding, Item, Key, Query};

use crate::resource::{Resource, SERVER};

/// kOps puts it on all that it makes, with the cluster's name as the value.
const LABEL: &str = "kops.k8s.io/cluster";

/// A project's resources, indexed so that judging a cluster costs no more than the cluster's size.
#[derive(Default)]
struct Project<'a> {
    by_key: HashMap<(&'a str, String), &'a Resource>,
    by_cluster: BTreeMap<&'a str, Vec<&'a Resource>>,
    /// Volumes without the label, by the server that they are attached to.
    unlabelled_volumes: HashMap<u64, Vec<&'a Resource>>,
}

pub fn findings(resources: &[Resource], query: &Query) -> Vec<Finding> {
    let mut project = Project::default();
    for resource in resources {
        project.by_key.insert((resource.kind, resource.id.to_string()), resource);
        match (owner(resource), resource.server) {
            (Some(cluster), _) => project.by_cluster.entry(cluster).or_default().push(resource),
            (None, Some(server)) => project.unlabelled_volumes.entry(server).or_default().push(resource),
            (None, None) => {}
        }
    }
    let mut clusters: BTreeSet<&str> = query.clusters.iter().map(|wanted| wanted.name.as_str()).collect();
    if query.others {
        clusters.extend(project.by_cluster.keys());
    }
    clusters.into_iter().map(|cluster| project.finding(cluster)).collect()
}

fn owner(resource: &Resource) -> Option<&str> {
    resource.labels.get(LABEL).map(String::as_str).filter(|cluster| !cluster.is_empty())
}

impl Project<'_> {
    fn finding(&self, cluster: &str) -> Finding {
        let (mut items, mut holders) = (Vec::new(), BTreeMap::new());
        for resource in self.by_cluster.get(cluster).into_iter().flatten() {
            let mut item = resource.item(Claim::Owned, Evidence::Tag(Field::new(LABEL, cluster)));
            for user in resource.users().filter_map(|Key { kind, id }| self.by_key.get(&(kind.as_str(), id)).copied()) {
                item.blocked_by.push(user.key());
                if owner(user) != Some(cluster) {
                    holders.entry((user.kind, user.id)).or_insert_with(|| holder(user, resource));
                }
            }
            items.push(item);
            if resource.kind == SERVER {
                let volumes = self.unlabelled_volumes.get(&resource.id).into_iter().flatten();
                items.extend(volumes.map(|volume| doubtful(volume, resource)));
            }
        }
        let installers = if items.is_empty() { Vec::new() } else { vec!["kops".into()] };
        items.extend(holders.into_values());
        Finding { cluster: cluster.into(), installers, items, gaps: Vec::new() }
    }
}

/// Someone else's server or balancer, which keeps `held` from going.
fn holder(user: &Resource, held: &Resource) -> Item {
    match owner(user) {
        Some(other) => user.item(Claim::Shared, Evidence::Tag(Field::new(LABEL, other))),
        None => {
            let why = format!("has no label {LABEL}, and uses the {} {}", held.kind, held.name);
            user.item(Claim::Foreign, Evidence::Note(why))
        }
    }
}

/// The CSI driver's volumes may lack the label, and so do those that people attach.
fn doubtful(volume: &Resource, server: &Resource) -> Item {
    let why = format!("has no label {LABEL}, but is attached to the server {}", server.name);
    volume.item(Claim::Doubtful, Evidence::Note(why)).after(SERVER, [server.id.to_string()])
}
