//! OpenShift, by its infrastructure name. It tags what it makes, so only its DNS records need rules.

use super::hypershift::HYPERSHIFT;
use super::rules::{Names, Rules};
use crate::rules::marks::unless_data;
use crate::rules::targets::{is_gone_balancer, why_target_is_foreign};
use crate::rules::vocabulary::{Detail, Fact, Inquiry, Inventory, Report, kind};
use khost_judge::dns::{own_targets, records};
use khost_judge::record::is_balancer_host;
use khost_judge::{Evidence, Installer, Mark, Record, Stance, Tag};

pub const RULES: Rules = Rules { other_mark, may_claim, claim, order, ..Rules::NONE };

pub const ID_TAG: &str = "openshiftClusterID";
/// What it publishes under its domain. Route 53 writes `*` as `\052`.
const HOSTS: [&str; 4] = ["api.", "api-int.", APPS[0], APPS[1]];
const APPS: [&str; 2] = ["*.apps.", "\\052.apps."];
/// What follows the infrastructure name in the names of its roles, profiles, users and buckets.
const OWN_NAMES: [&str; 6] =
    ["-master-role", "-worker-role", "-master-profile", "-worker-profile", "-openshift-", "-image-registry-"];

/// The value is often a UUID. Beside another mark it would then look like a second cluster, so it counts only alone.
fn other_mark(fact: &Fact, marks: &[Mark]) -> Option<Mark> {
    let id = fact.tag(ID_TAG).filter(|id| !id.is_empty() && marks.is_empty())?;
    Some(Mark {
        cluster: id.into(),
        stance: unless_data(fact, Stance::Owned),
        installer: Some(Installer::OPENSHIFT),
        evidence: Evidence::Tag(Tag::new(ID_TAG, id)),
    })
}

fn is_private(zone: &Fact) -> bool {
    zone.detail == Detail::Zone { private: true }
}

fn is_own_name(fact: &Fact, cluster: &str) -> bool {
    fact.name.strip_prefix(cluster).is_some_and(|rest| OWN_NAMES.iter().any(|name| rest.starts_with(name)))
}

fn is_sign(fact: &Fact, cluster: &str) -> bool {
    let is_internal_api = fact.record.as_ref().is_some_and(|record| record.name.starts_with("api-int."));
    fact.tag(ID_TAG).is_some() || is_own_name(fact, cluster) || is_internal_api
}

/// The private zones that the cluster owns or borrows.
pub fn private_zones<'a>(inquiry: &Inquiry<'a>) -> Vec<&'a Fact> {
    inquiry.marked().into_iter().filter(|fact| is_private(fact)).collect()
}

/// The public zones nearest above a private one. Route 53 allows several of one name.
pub fn public_zones_above<'a>(inventory: &'a Inventory, zone: &Fact) -> Vec<&'a Fact> {
    let domains = std::iter::successors(Some(zone.name.as_str()), |name| Some(name.split_once('.')?.1));
    let is_public = |fact: &&Fact| fact.detail == Detail::Zone { private: false };
    let mut by_domain = domains.map(|domain| inventory.named(domain).filter(is_public).collect::<Vec<_>>());
    by_domain.find(|zones| !zones.is_empty()).unwrap_or_default()
}

fn claim(inquiry: &mut Inquiry, region: &str) {
    let inventory = inquiry.inventory;
    let is_openshift = inquiry.all_ours().into_iter().any(|fact| is_sign(fact, inquiry.cluster()));
    if is_openshift && !inquiry.installers().contains(&HYPERSHIFT) {
        inquiry.found(Installer::OPENSHIFT);
    }
    claim_public_remains(inquiry, region);
    for zone in private_zones(inquiry) {
        let public_zones = public_zones_above(inventory, zone);
        for (fact, record) in records(inventory.users(zone)).filter(|(fact, _)| !fact.implicit) {
            if inquiry.is_ours(&fact.key) {
                for (public, twin) in twins(inventory, fact, record, &public_zones) {
                    let is_copy = is_openshift && twin.set == record.set && twin.values == record.values;
                    match why_twin_is_doubtful(inquiry, public, twin, region, is_copy) {
                        Some(why) => {
                            inquiry.doubt(public, format!("the cluster's private zone has its twin, but {why}"))
                        }
                        None => inquiry.claim(public, Evidence::tie("is the public twin of", fact)),
                    }
                }
            } else if inquiry.is_ours(&zone.key) {
                inquiry.claim(fact, Evidence::tie("is in", zone));
            } else if HOSTS.iter().any(|host| record.name.starts_with(host)) {
                judge_in_borrowed_zone(inquiry, fact, record, region);
            }
        }
    }
}

/// The cluster after which the balancer of an `api` record is named: `NAME-ext-HASH.elb…`.
fn api_cluster(record: &Record) -> Option<&str> {
    let [target] = record.targets() else { return None };
    let (balancer, _hash) = target.split_once(".elb.")?.0.rsplit_once('-')?;
    balancer.strip_suffix("-ext").filter(|_| record.name.starts_with("api."))
}

fn may_claim(fact: &Fact, names: &Names) -> bool {
    let Some(record) = &fact.record else { return false };
    api_cluster(record).is_some_and(|cluster| names.has(cluster)) || APPS.iter().any(|it| record.name.starts_with(it))
}

/// Without the private zone, only its balancer's name shows whose the public `api` is. `*.apps` goes before it.
fn claim_public_remains(inquiry: &mut Inquiry, region: &str) {
    let (inventory, cluster) = (inquiry.inventory, inquiry.cluster());
    let leads_here = |inquiry: &Inquiry, record: &Record| {
        let is_dead =
            leads_to_balancers(record) && record.targets().iter().all(|it| is_gone_balancer(inquiry, it, region));
        is_dead || own_targets(inquiry, record).is_some()
    };
    for (api, record) in records(inventory.target_starts(&format!("{cluster}-ext-"))) {
        if api_cluster(record) != Some(cluster) || !leads_here(inquiry, record) {
            continue;
        }
        inquiry.found(Installer::OPENSHIFT);
        inquiry.claim(api, Evidence::name("an alias of the balancer <cluster>-ext"));
        let names = APPS.map(|apps| record.name.replacen("api.", apps, 1));
        for (fact, apps) in names.iter().flat_map(|name| records(inventory.named(name))) {
            if apps.zone == record.zone && leads_here(inquiry, apps) && !inquiry.was_replaced(&fact.key) {
                inquiry.claim(fact, Evidence::tie("leads to no one else's balancer, and stands beside", api));
            }
        }
    }
}

/// Other clusters may publish in the same zone, so only its target proves a record.
fn judge_in_borrowed_zone<'a>(inquiry: &mut Inquiry<'a>, fact: &'a Fact, record: &Record, region: &str) {
    for target in own_targets(inquiry, record).unwrap_or_default() {
        inquiry.claim(fact, Evidence::tie("leads only to", target));
    }
    if leads_to_balancers(record) && why_target_is_foreign(inquiry, record, region).is_none() {
        inquiry.doubt(fact, "it has a name that OpenShift gives, but its balancer is gone");
    }
}

fn leads_to_balancers(record: &Record) -> bool {
    !record.targets().is_empty() && record.targets().iter().all(|target| is_balancer_host(target))
}

/// The records of the same name and type in these public zones.
fn twins<'a>(
    inventory: &'a Inventory,
    private: &Fact,
    record: &Record,
    zones: &[&Fact],
) -> Vec<(&'a Fact, &'a Record)> {
    // The id spells the type, which `sort` does not for the rare ones.
    let type_of = |fact: &Fact| fact.key.id.split('/').nth(1).map(String::from);
    let mut found: Vec<_> = records(inventory.named(&record.name)).collect();
    found.retain(|(fact, twin)| {
        type_of(fact) == type_of(private) && !fact.implicit && zones.iter().any(|zone| zone.key.id == twin.zone)
    });
    found
}

/// A cluster that is installed again has the same domain, so a twin may lead to its successor. Under another installer,
/// the private zone may only be an inside view of the company's domain.
fn why_twin_is_doubtful(inquiry: &Inquiry, fact: &Fact, twin: &Record, region: &str, is_copy: bool) -> Option<String> {
    if let Some(owner) = twin.external_dns_owner().filter(|owner| *owner != inquiry.cluster()) {
        return Some(format!("its owner is {owner}"));
    }
    let is_as_listed = !inquiry.was_replaced(&fact.key);
    let is_vouched_for = is_as_listed && (is_copy || leads_to_balancers(twin)) || own_targets(inquiry, twin).is_some();
    let unproven = (!is_vouched_for).then(|| "it does not lead to the cluster".into());
    why_target_is_foreign(inquiry, twin, region).or(unproven)
}

/// A public zone may be delegated to, and hold anyone's records. Only a stack deletes one.
fn order(report: &mut Report) {
    let inventory = report.inquiry.inventory;
    let is_loose_and_public = |zone: &&Fact| !is_private(zone) && inventory.wholes(zone).next().is_none();
    for zone in report.inquiry.ours(kind::ZONE).into_iter().filter(is_loose_and_public) {
        report.unsupported(zone);
    }
}

#[cfg(test)]
mod cases;
