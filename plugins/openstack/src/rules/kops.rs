//! kOps, which marks its servers, ports, networks and etcd's volumes. All else has only a name.

use std::collections::BTreeSet;

use khost_kit::judge::names::{hyphenated, shorten};
use khost_kit::judge::{Evidence, Installer, Mark, Relation, Stance, Tag};

use super::ties::claim_server_group;
use super::vocabulary::kind::*;
use super::vocabulary::{Fact, Inquiry, mark, members, named};

const CLUSTER: &str = "KubernetesCluster";
const GROUP: &str = "KopsInstanceGroup";
/// kOps cuts a port's tag to this length.
const LONGEST_TAG: usize = 60;

/// The value as a port's tag has it.
fn cut(name: &str, value: &str) -> String {
    shorten(&format!("{name}={value}"), LONGEST_TAG)[name.len() + 1..].into()
}

pub fn spellings(cluster: &str) -> Vec<String> {
    vec![cluster.into(), cut(CLUSTER, cluster)]
}

pub fn is_domain(name: &str) -> bool {
    name.rsplit_once('.').is_some_and(|(_, last)| last.starts_with(char::is_alphabetic))
}

pub fn marks_on(fact: &Fact) -> Vec<Mark> {
    let read = |tag: &Tag| {
        let stance = match (tag.name.as_str(), fact.key.kind) {
            (CLUSTER, SERVER | PORT | VOLUME) => Stance::Owned,
            (CLUSTER, _) => Stance::Hint,
            // People write `k8s=true` and `k8s=1.31`.
            ("k8s", SERVER) if is_domain(&tag.value) || fact.tag(GROUP).is_some() => Stance::Owned,
            _ => return None,
        };
        Some(Mark { stance, ..mark(&tag.value, Installer::KOPS, Evidence::Tag(tag.clone())) })
    };
    let bare = bare_tag(fact).map(|tag| mark(&tag.name, Installer::KOPS, Evidence::Tag(tag.clone())));
    fact.known_tags().iter().filter_map(read).chain(bare).collect()
}

/// kOps also puts the cluster's name on what it borrows, so that counts only where it chose the name too.
/// `a.dev.example.com` is named after `dev.example.com`, even if `example.com` borrows it.
pub fn bare_tag(fact: &Fact) -> Option<&Tag> {
    let is_named_after = |tag: &&Tag| match fact.key.kind {
        NETWORK => fact.name == tag.name,
        SUBNET => fact.name.strip_suffix(&tag.name).is_some_and(|start| start.ends_with('.')),
        _ => false,
    };
    fact.known_tags().iter().filter(|tag| tag.value.is_empty()).filter(is_named_after).max_by_key(|tag| tag.name.len())
}

pub fn is_etcds(volume: &Fact) -> bool {
    volume.tag(CLUSTER).is_some() && volume.known_tags().iter().any(|tag| tag.name.starts_with("k8s.io/etcd/"))
}

pub fn claim(inquiry: &mut Inquiry, has_mark: bool) {
    let cluster = inquiry.cluster();
    // Only kOps' names are domains. So such a name needs no mark of kOps' own, which may have gone first.
    let has_sign = inquiry.installers().contains(&Installer::KOPS) || has_mark && is_domain(cluster);
    for role in ["masters", "nodes", "bastion", "api"] {
        for group in named(inquiry, SECURITY_GROUP, &format!("{role}.{cluster}")) {
            inquiry.claim_by_name(group, &group.name, has_sign);
        }
    }
    claim_balancers(inquiry, has_sign);
    claim_key_pairs(inquiry, has_sign);
    claim_routers(inquiry, has_sign);
    claim_addresses(inquiry, has_sign);
    claim_server_groups(inquiry);
    spare_borrowed(inquiry);
}

/// Another cluster after which kOps may have named the thing too.
fn rival<'a>(inquiry: &Inquiry<'a>, fits: impl Fn(&str) -> bool) -> Option<&'a str> {
    inquiry.inventory.marked_names().find(|&other| other != inquiry.cluster() && fits(other))
}

/// For what has nothing but a name to show for itself.
fn claim_idle<'a>(inquiry: &mut Inquiry<'a>, fact: &'a Fact, name: &str, has_sign: bool, fits: impl Fn(&str) -> bool) {
    match rival(inquiry, fits) {
        Some(other) if has_sign => inquiry.doubt(fact, format!("kOps would name it so for the cluster {other} too")),
        Some(_) => {}
        None => inquiry.claim_by_name(fact, name, has_sign),
    }
}

fn claim_balancers(inquiry: &mut Inquiry, has_sign: bool) {
    for balancer in named(inquiry, BALANCER, &format!("api.{}", inquiry.cluster())) {
        let is_live = |key| inquiry.inventory.get(key).is_some();
        if members(balancer).any(|key| inquiry.is_ours(key)) || !members(balancer).any(is_live) {
            inquiry.claim_by_name(balancer, &balancer.name, has_sign);
        } else {
            inquiry.doubt(balancer, "it has kOps' name, but leads to no machine of the cluster");
        }
    }
}

fn claim_key_pairs(inquiry: &mut Inquiry, has_sign: bool) {
    let stem = hyphenated(inquiry.cluster());
    let start = format!("kubernetes-{stem}-");
    let is_pair = |pair: &str| pair.len() == 2 && pair.bytes().all(|digit| digit.is_ascii_hexdigit());
    for key in inquiry.inventory.name_starts(&start).filter(|fact| fact.is(KEY_PAIR)) {
        let fingerprint = &key.name[start.len()..];
        if fingerprint.contains('_') && fingerprint.split('_').all(is_pair) {
            claim_idle(inquiry, key, &format!("{start}FINGERPRINT"), has_sign, |other| hyphenated(other) == stem);
        }
    }
}

fn claim_routers(inquiry: &mut Inquiry, has_sign: bool) {
    let (inventory, stem) = (inquiry.inventory, hyphenated(inquiry.cluster()));
    for router in named(inquiry, ROUTER, &stem) {
        let subnets: Vec<_> = inventory.referring(INTERFACE, &router.key).flat_map(|it| it.referred(SUBNET)).collect();
        if subnets.is_empty() {
            claim_idle(inquiry, router, &stem, has_sign, |other| hyphenated(other) == stem);
        } else if subnets.iter().all(|subnet| inquiry.is_ours(subnet)) {
            inquiry.claim_by_name(router, &stem, has_sign);
        }
    }
}

/// Whether it is `fip-api.CLUSTER`, or `fip-GROUP-NUMBER-CLUSTER` with hyphens for dots.
fn is_address_of(description: &str, cluster: &str) -> bool {
    let of_machine = |rest: &str| {
        let (_group, number) = rest.strip_suffix(&hyphenated(cluster))?.strip_suffix('-')?.rsplit_once('-')?;
        number.parse::<u32>().ok()
    };
    let fits = |rest: &str| rest.strip_prefix("api.") == Some(cluster) || of_machine(rest).is_some();
    description.strip_prefix("fip-").is_some_and(fits)
}

fn claim_addresses(inquiry: &mut Inquiry, has_sign: bool) {
    let (inventory, cluster) = (inquiry.inventory, inquiry.cluster());
    for address in inventory.of_kind(FLOATING_IP).iter().filter(|it| is_address_of(&it.detail.description, cluster)) {
        let name = &address.detail.description;
        match address.related(Relation::Names).next() {
            None => claim_idle(inquiry, address, name, has_sign, |other| is_address_of(name, other)),
            Some(target) if inquiry.is_ours(target) => inquiry.claim_by_name(address, name, has_sign),
            // Its port went between the two lists.
            Some(target) if inventory.get(target).is_none() && inquiry.was_ours(&address.key) => {
                inquiry.claim_by_name(address, name, has_sign);
            }
            Some(target) if has_sign => {
                inquiry.doubt(address, format!("it has kOps' description, but leads to {target}"))
            }
            Some(_) => {}
        }
    }
}

fn claim_server_groups(inquiry: &mut Inquiry) {
    let (inventory, start) = (inquiry.inventory, format!("{}-", inquiry.cluster()));
    let ports = inquiry.ours(PORT);
    for group in inventory.name_starts(&start).filter(|fact| fact.is(SERVER_GROUP)) {
        let is_of = |port: &Fact, cluster: &str| {
            let name = group.name.strip_prefix(cluster).and_then(|rest| rest.strip_prefix('-'));
            name.is_some_and(|name| port.tag(GROUP) == Some(&cut(GROUP, name)))
        };
        let Some(port) = ports.iter().find(|port| is_of(port, inquiry.cluster())) else { continue };
        let is_contested = rival(inquiry, |other| inventory.marked(other).any(|port| is_of(port, other))).is_some();
        if claim_server_group(inquiry, group, members(group).next().is_some() || !is_contested) {
            inquiry.claim(group, Evidence::tie("is named after the instance group of", port));
        }
    }
}

fn spare_borrowed(inquiry: &mut Inquiry) {
    let (inventory, cluster) = (inquiry.inventory, inquiry.cluster());
    let used = inquiry.ours(PORT).into_iter().flat_map(|port| port.referred(SUBNET).chain(port.referred(NETWORK)));
    for fact in BTreeSet::from_iter(used).into_iter().filter_map(|key| inventory.get(key)) {
        if fact.tag(cluster) == Some("") && inventory.marks(fact).is_empty() && !fact.name.ends_with(cluster) {
            inquiry.spare(fact, "kOps tagged it, but only borrows it");
        }
    }
}
