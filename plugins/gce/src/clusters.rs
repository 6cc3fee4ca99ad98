//! The clusters that have anything left in a region.

use std::collections::{BTreeMap, BTreeSet};

use khost_sdk::{Result, join, try_join};

use crate::api::Api;
use crate::kinds::{disk, dns_record, forwarding_rule, service_account};
use crate::names::{self, GOSSIP, LIMIT, Stem};
use crate::record::Record;
use crate::survey::Project;

pub async fn list(api: &Api<'_>) -> Result<Vec<String>> {
    let lists = async {
        try_join!(
            disk::COLLECTION.list(api),
            forwarding_rule::COLLECTION.list(api),
            service_account::stems(api),
            dns_record::traces(api),
        )
    };
    let (project, lists) = join!(Project::load(api), lists);
    let (project, (disks, rules, accounts, dns)) = (project?, lists?);

    // Other tools set `cluster-name` too, so it takes a label or a role's tag to show that a cluster is kOps'.
    let labels = project.machines().chain(&disks).chain(&rules).filter_map(Record::cluster_label).map(Stem::of);
    let mut tags: Vec<&str> = project.firewalls.iter().flat_map(|rule| rule.texts("targetTags")).collect();
    tags.extend(project.templates.iter().flat_map(|template| template.texts("properties/tags/items")));
    let tagged = project.names().into_iter().map(Stem::of).filter(|it| tags.iter().any(|tag| it.is_role_tag(tag)));
    let mut stems: BTreeSet<Stem> = labels.chain(tagged).chain(accounts).collect();
    stems.extend(tags.iter().copied().filter_map(Stem::in_tag));
    stems.extend(dns.certain.iter().map(|name| Stem::of(name)));

    let mut domains: Vec<String> = dns.domains.iter().map(|domain| format!(".{domain}")).collect();
    domains.push(GOSSIP.into());
    domains.sort_by_key(|domain| std::cmp::Reverse(domain.len()));
    stems.extend(last_remains(api, project).filter(|stem| with_domain(stem, &domains).is_some()));

    // Later entries win, and metadata is the surest.
    let spelled = dns.possible.iter().chain(&dns.certain).map(String::as_str).chain(project.names());
    let spelled: BTreeMap<Stem, &str> = spelled.map(|name| (Stem::of(name), name)).collect();
    let mut clusters = BTreeSet::new();
    for stem in stems {
        let name = match spelled.iter().find(|(full, _)| full.is(stem.as_str()) || **full == stem) {
            Some((_, &name)) => name.to_owned(),
            // Any spelling with the same stem finds the same resources.
            None => with_domain(&stem, &domains).unwrap_or_else(|| stem.as_str().into()),
        };
        if names::is_valid(&name) && project.elsewhere(&Stem::of(&name), api.region).is_none() {
            clusters.insert(name);
        }
    }
    Ok(clusters.into_iter().collect())
}

/// Subnets and networks go last, and bear no mark but their names.
fn last_remains<'a>(api: &'a Api, project: &'a Project) -> impl Iterator<Item = Stem> + 'a {
    project.networks.iter().flat_map(|network| {
        let subnets = network.links("subnetworks");
        let mut stems: Vec<_> = subnets.iter().filter_map(|it| Stem::after(api.region, it.name, LIMIT)).collect();
        if subnets.is_empty() {
            stems.push(Stem::of(network.name()));
        }
        stems
    })
}

/// The name with its domain's dots put back, if it ends in one of `domains`.
fn with_domain(stem: &Stem, domains: &[String]) -> Option<String> {
    domains
        .iter()
        .find_map(|domain| Some(format!("{}{domain}", stem.as_str().strip_suffix(Stem::of(domain).as_str())?)))
}
