//! OpenShift. The cluster's name is its infrastructure id. Cluster API's rules apply too.

#[cfg(test)]
mod cases;

use data_encoding::HEXLOWER;
use md5::{Digest, Md5};

use super::cluster_api;
use crate::rules::identifier::Identifier;
use crate::rules::index::Index;
use crate::rules::sign::{self, FixedName, Signed};
use crate::rules::vocabulary::Level::{Global, Regional};
use crate::rules::vocabulary::{Detail, Fact, Inquiry, Report, kind};
use khost_judge::{Evidence, Form, Installer, Mark, Relation, Stance, TagRule, by_value, dns};

pub const LABEL: TagRule<Detail> = TagRule {
    form: Form::KeyAfter("kubernetes-io-cluster-"),
    installer: Some(Installer::OPENSHIFT),
    stance: |_, tag| by_value(tag),
};
/// It names no cluster, but tells OpenShift from plain Cluster API once the labels are gone.
const DESCRIPTION: &str = "Created By OpenShift Installer";
const SUBNETS: [FixedName; 2] =
    [(kind::SUBNET, Regional, "-master-subnet"), (kind::SUBNET, Regional, "-worker-subnet")];
/// How the ids of the machines' accounts end, and their display names.
const ACCOUNTS: [(&str, &str); 2] = [("-m", "-master-node"), ("-w", "-worker-node")];
/// The releases that installed through Terraform gave these names, and the first two the description.
const OLDER_NETWORK: [FixedName; 2] = [(kind::NETWORK, Global, "-network"), (kind::ROUTER, Regional, "-router")];
const OLDER_BALANCERS: [FixedName; 6] = [
    (kind::ADDRESS, Regional, "-cluster-ip"),
    (kind::ADDRESS, Regional, "-cluster-public-ip"),
    (kind::FORWARDING_RULE, Regional, "-api"),
    (kind::HEALTH_CHECK, Global, "-api-internal"),
    (kind::HTTP_HEALTH_CHECK, Global, "-api"),
    (kind::TARGET_POOL, Regional, "-api"),
];
const RULES: [&str; 7] =
    ["api", "control-plane", "etcd", "health-checks", "internal-cluster", "internal-network", "bootstrap-in-ssh"];

/// A name, a hyphen and five random characters.
fn is_infrastructure_id(text: &str) -> bool {
    let is_random = |end: &str| end.len() == 5 && end.bytes().all(|it| it.is_ascii_lowercase() || it.is_ascii_digit());
    text.rsplit_once('-').is_some_and(|(_, end)| is_random(end))
}

/// An account's display name has the whole id, which an operator's own id has no room for.
pub fn mark_on_account(account: &Fact) -> Option<Mark> {
    let shown = Some(&account.detail.description).filter(|_| account.is(kind::SERVICE_ACCOUNT))?;
    let of_machines = ACCOUNTS.iter().find_map(|(id_end, shown_end)| {
        shown
            .strip_suffix(shown_end)
            .map(|cluster| Some(cluster).filter(|&it| account.name.strip_suffix(id_end) == Some(it)))
    });
    let cluster = of_machines.unwrap_or_else(|| Some(shown.rsplit_once("-openshift-")?.0))?;
    is_infrastructure_id(cluster).then(|| Mark {
        cluster: cluster.into(),
        stance: Stance::Owned,
        installer: Some(Installer::OPENSHIFT),
        evidence: Evidence::note(format!("its display name is {shown}")),
    })
}

pub fn is_zone_of(zone: &Fact, cluster: &str) -> bool {
    zone.detail.is_internal && zone.name.strip_suffix("-private-zone") == Some(cluster)
}

/// Whether it could be an unmarked network, subnet, router or account of any OpenShift cluster.
pub fn may_own(fact: &Fact) -> bool {
    let mut endings = SUBNETS.iter().map(|(_, _, ending)| *ending).chain(ACCOUNTS.map(|(ending, _)| ending));
    fact.detail.description == DESCRIPTION || endings.any(|ending| fact.name.ends_with(ending))
}

pub fn find<'a>(index: &'a Index, inquiry: &Inquiry<'a>) -> Option<Signed<'a>> {
    let cluster = inquiry.cluster();
    let mut subnets = SUBNETS.iter().flat_map(|(kind, _, ending)| index.named(kind, &format!("{cluster}{ending}")));
    let mut marked = sign::marked_by(inquiry, &[Installer::OPENSHIFT]);
    if subnets.any(|subnet| subnet.detail.description == DESCRIPTION) {
        marked.extend(sign::marked_by(inquiry, &[Installer::CLUSTER_API]));
    }
    Signed::by(index, inquiry, marked)
}

fn control_plane_tags(cluster: &str) -> [String; 2] {
    ["control-plane", "master"].map(|role| format!("{cluster}-{role}"))
}

/// The tags that firewall rules for its machines aim at.
pub fn tags(cluster: &str) -> Vec<String> {
    let others = [format!("{cluster}-worker"), format!("{cluster}-bootstrap"), cluster.into()];
    [&control_plane_tags(cluster)[..], &cluster_api::role_tags(cluster), &others].concat()
}

/// The id that its cloud controller puts into names, with the reason to believe it.
pub fn identifier(signed: &Signed) -> (Identifier, Evidence) {
    let id = HEXLOWER.encode(&Md5::digest(signed.cluster)[..8]);
    (Identifier::Cluster(id), Evidence::tie("its name has the hash of the infrastructure id on", signed.witness))
}

pub fn apply<'a>(signed: &Signed<'a>, inquiry: &mut Inquiry<'a>) {
    let (index, cluster) = (signed.index, signed.cluster);
    inquiry.found(Installer::OPENSHIFT);
    let accounts = signed.named(&ACCOUNTS.map(|(ending, _)| (kind::SERVICE_ACCOUNT, Global, ending)));
    let mut described = signed.named(&OLDER_NETWORK);
    described.retain(|fact| fact.detail.description == DESCRIPTION);
    let mut rules = index.rules_for(&tags(cluster).into_iter().collect());
    rules.retain(|rule| RULES.iter().any(|purpose| rule.name == format!("{cluster}-{purpose}")));
    for fact in [signed.named(&SUBNETS), accounts, described, rules].concat() {
        signed.claim(inquiry, fact);
    }
    // No one else would choose a name with the id's random characters, in whichever network.
    let balancers = [cluster_api::balancers(signed), signed.named(&OLDER_BALANCERS), signed.groups("master")];
    signed.claim_all(inquiry, &balancers.concat(), None);
    for zone in inquiry.ours(kind::DNS_ZONE) {
        for private in index.inventory.referring(kind::DNS_RECORD, &zone.key) {
            inquiry.claim(private, Evidence::tie("is in", zone));
            claim_public_twins(inquiry, private);
        }
    }
}

/// A reinstalled cluster has the same domain, so a public record must also lead to this one.
fn claim_public_twins<'a>(inquiry: &mut Inquiry<'a>, private: &'a Fact) {
    let (inventory, Some(original)) = (inquiry.inventory, private.record.as_deref()) else { return };
    for (fact, record) in dns::records(inventory.named(&private.name)) {
        let is_private = inventory.referred(fact, kind::DNS_ZONE).any(|zone| zone.detail.is_internal);
        if is_private || record.sort != original.sort {
            continue;
        }
        for target in dns::own_targets(inquiry, record).unwrap_or_default() {
            inquiry.claim(fact, Evidence::tie("leads only to", target));
            inquiry.claim(fact, Evidence::tie("the cluster's private zone has", private));
        }
    }
}

/// A live control plane replaces workers, so it goes first.
pub fn link(report: &mut Report) {
    let cluster = report.inquiry.cluster();
    let (master_tags, worker_tag) = (control_plane_tags(cluster), format!("{cluster}-worker"));
    let is_master = |instance: &&Fact| instance.detail.network_tags.iter().any(|tag| master_tags.contains(tag));
    let (masters, others): (Vec<_>, Vec<_>) = report.inquiry.ours(kind::INSTANCE).into_iter().partition(is_master);
    for worker in others.into_iter().filter(|instance| instance.detail.network_tags.contains(&worker_tag)) {
        masters.iter().for_each(|master| report.link(master, Relation::Recreates, worker));
    }
}
