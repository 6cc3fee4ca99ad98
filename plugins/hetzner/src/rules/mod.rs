//! Whose a thing is on Hetzner Cloud.

#[cfg(test)]
mod cases;

use khost_kit::judge::Stance;
use khost_kit::prelude::*;

pub const BALANCER: &str = "load-balancer";
pub const FIREWALL: &str = "firewall";
pub const KEY: &str = "ssh-key";
pub const NETWORK: &str = "network";
pub const SERVER: &str = "server";
pub const VOLUME: &str = "volume";

/// kOps puts it on all that it makes, with the cluster's name as the value.
const LABEL: &str = "kops.k8s.io/cluster";

pub const ALL: &[Rules] = &[
    Rules {
        tags: &[TagRule {
            stance: |fact, _| if fact.is(KEY) { Stance::Hint } else { Stance::Owned },
            ..TagRule::naming(LABEL, Some(Installer::KOPS))
        }],
        claim: claim_keys,
        machines: &[SERVER],
        ..Rules::NONE
    },
    Rules { claim: claim_leftovers, is_leftover, volumes: &[VOLUME], balancers: &[BALANCER], ..Rules::NONE },
];

pub fn is_etcds(volume: &Fact) -> bool {
    let Some(cluster) = volume.tag(LABEL) else { return false };
    let has_its_name = ["main", "events"].iter().any(|role| volume.name.ends_with(&format!(".etcd-{role}.{cluster}")));
    has_its_name || volume.tag("kops.k8s.io/volume-role").is_some()
}

/// kOps reuses any key with the same fingerprint, leaves its label alone, and gives its id to the autoscaler.
fn claim_keys(inquiry: &mut Inquiry) {
    let (inventory, cluster) = (inquiry.inventory, inquiry.cluster());
    let has = |name: &str, kind| inventory.marked(name).any(|fact| fact.is(kind));
    let borrower = inventory.marked_names().find(|&name| name != cluster && has(name, SERVER) && !has(name, KEY));
    for key in inventory.marked(cluster).filter(|fact| fact.is(KEY)) {
        inquiry.found(Installer::KOPS);
        match borrower {
            Some(other) => inquiry.doubt(key, format!("the cluster {other} has no key of its own, and may use this")),
            None => inventory.marks(key).iter().for_each(|mark| inquiry.claim(key, mark.evidence.clone())),
        }
    }
}

/// A Service's balancer or a claim's volume. Neither names its cluster.
fn is_leftover(fact: &Fact) -> bool {
    fact.is(BALANCER) && fact.tag("hcloud-ccm/service-uid").is_some()
        || fact.is(VOLUME) && fact.tag("managed-by") == Some("csi-driver")
}

fn claim_leftovers(inquiry: &mut Inquiry) {
    let inventory = inquiry.inventory;
    for server in inquiry.ours(SERVER) {
        for (_, fact) in inventory.referrers(&server.key).filter(|(_, fact)| fact.is(VOLUME) || is_leftover(fact)) {
            if !is_leftover(fact) {
                inquiry.doubt(fact, format!("it is attached to {}, but has no label of the cluster", server.title()));
            } else if !fact.referred(SERVER).all(|key| inquiry.is_ours(key)) {
                inquiry.doubt(fact, "it leads to the cluster's servers, and to others too");
            } else {
                let how = if fact.is(VOLUME) { "is a claim's, attached to" } else { "is a Service's, and leads to" };
                inquiry.claim(fact, Evidence::tie(how, server));
            }
        }
    }
    let may_be_one = |fact: &&Fact| is_leftover(fact) || fact.is(VOLUME) && fact.name.starts_with("pvc-");
    let candidates = inventory.of_kind(VOLUME).iter().chain(inventory.of_kind(BALANCER)).filter(may_be_one);
    if inquiry.question.by_name {
        for orphan in candidates.filter(|fact| fact.referred(SERVER).next().is_none()) {
            inquiry.doubt(orphan, "Kubernetes made it, and no server shows for which cluster");
        }
    }
}
