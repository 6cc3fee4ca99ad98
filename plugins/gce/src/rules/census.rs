//! The names under which a project may have a cluster. Judging each tells whether anything of it is in the region.

use std::collections::{BTreeMap, BTreeSet};

use super::index::Index;
use super::installers::{gke, kops};
use super::stem::{LIMIT, Stem, is_valid_name};
use super::vocabulary::{Fact, kind};
use khost_judge::{Installer, dns};

pub fn names(index: &Index, kops: &kops::Clusters, gke: &gke::Clusters) -> BTreeSet<String> {
    let inventory = &index.inventory;
    let marks = inventory.facts().iter().flat_map(|fact| inventory.marks(fact));
    let marked = marks.filter(|mark| mark.proves() && mark.installer != Some(Installer::KOPS));
    let mut names: BTreeSet<_> =
        marked.map(|mark| mark.cluster.as_str()).chain(gke.names()).map(String::from).collect();
    names.extend(kops_names(index, kops));
    names.retain(|name| is_valid_name(name));
    names
}

/// Other tools set `cluster-name` too, so it takes a label, a role's tag or a telltale name to show kOps.
fn kops_names(index: &Index, clusters: &kops::Clusters) -> Vec<String> {
    let inventory = &index.inventory;
    let records = || dns::records(inventory.of_kind(kind::DNS_RECORD).iter()).map(|(_, record)| record);
    let published: Vec<_> = records().filter_map(kops::cluster_publishing).collect();

    let mut tags: BTreeSet<&str> = index.target_tags().collect();
    let machines = [kind::TEMPLATE, kind::INSTANCE].into_iter().flat_map(|kind| inventory.of_kind(kind));
    tags.extend(machines.flat_map(|machine| &machine.detail.network_tags).map(String::as_str));
    let mut stems: BTreeSet<_> = inventory.marked_names().filter_map(kops::label_in).map(Stem::of).collect();
    stems.extend(tags.iter().copied().filter_map(Stem::in_tag));
    stems.extend(clusters.names.keys().filter(|stem| stem.role_tags().any(|tag| tags.contains(&*tag))).cloned());
    stems.extend(published.iter().copied().map(Stem::of));
    // `node-` and `bastion-` start too many other ids.
    let accounts = inventory.of_kind(kind::SERVICE_ACCOUNT).iter();
    stems.extend(accounts.filter_map(|account| Stem::after(kops::ACCOUNTS[0], &account.name, kops::ACCOUNT_LIMIT)));

    let zones = inventory.of_kind(kind::DNS_ZONE).iter();
    let domains = zones.map(|zone| format!(".{}", zone.detail.domain)).chain([kops::GOSSIP.into()]);
    let domains: BTreeMap<String, String> = domains.map(|domain| (domain.replace('.', "-"), domain)).collect();
    stems.extend(last_remains(index).filter(|stem| with_domain(stem, &domains).is_some()));

    // Later entries win, and metadata is the surest.
    let hosts = ["api.", "api.internal.", "bastion."];
    let possible = records().flat_map(|record| hosts.iter().filter_map(|host| record.name.strip_prefix(host)));
    let spelt = possible.chain(published).chain(clusters.names.values().flatten().map(String::as_str));
    let spelt: BTreeMap<_, _> = spelt.map(|name| (Stem::of(name).alone(), name)).collect();
    let name = |stem: Stem| match spelt.get(&stem.alone()) {
        Some(&name) => name.into(),
        // Any spelling with the same stem finds what has kOps' label.
        None => with_domain(&stem, &domains).unwrap_or_else(|| stem.as_str().into()),
    };
    stems.into_iter().map(name).collect()
}

/// Subnets and networks go last, and bear no mark but their names.
fn last_remains(index: &Index) -> impl Iterator<Item = Stem> {
    let inventory = &index.inventory;
    let subnets = inventory.of_kind(kind::SUBNET).iter().filter(|subnet| index.reaches(subnet));
    let is_empty = |network: &&Fact| inventory.referring(kind::SUBNET, &network.key).next().is_none();
    let networks = inventory.of_kind(kind::NETWORK).iter().filter(is_empty);
    let in_subnets = subnets.filter_map(|subnet| Stem::after(&index.region, &subnet.name, LIMIT));
    in_subnets.chain(networks.map(|network| Stem::of(&network.name)))
}

/// The name with the dots of its longest known domain put back. `domains` are keyed by their hyphenated form.
fn with_domain(stem: &Stem, domains: &BTreeMap<String, String>) -> Option<String> {
    let stem = stem.as_str();
    stem.match_indices('-').find_map(|(at, _)| Some(format!("{}{}", &stem[..at], domains.get(&stem[at..])?)))
}
