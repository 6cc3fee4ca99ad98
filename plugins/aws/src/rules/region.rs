//! IAM and DNS are the same in every region, so a run in the wrong one would take them from a live cluster.

use std::collections::BTreeSet;

use super::stacks;
use super::vocabulary::{Detail, Fact, Inquiry, kind};
use khost_judge::dns::{described, domain_of, records};
use khost_judge::{Life, Record};

/// Calls to IAM and Route 53 are recorded here, wherever they come from.
const GLOBAL_REGION: &str = "us-east-1";
const MACHINES: [&str; 3] = [kind::INSTANCE, kind::SCALING_GROUP, kind::EKS_CLUSTER];

/// The region in `NAME.REGION.elb.amazonaws.com` or `NAME.elb.REGION.amazonaws.com`.
pub fn balancer_region(host: &str) -> Option<&str> {
    let rest = host.strip_suffix(".cn").unwrap_or(host).strip_suffix(".amazonaws.com")?;
    let mut labels = rest.rsplit('.');
    match (labels.next()?, labels.next()?) {
        ("elb", region) | (region, "elb") => Some(region),
        _ => None,
    }
}

/// Why a record is someone else's by where it leads: to another region, or to a live thing that is not ours.
pub fn why_target_is_foreign(inquiry: &Inquiry, record: &Record, region: &str) -> Option<String> {
    record.targets().iter().find_map(|target| {
        if let Some(other) = balancer_region(target).filter(|other| *other != region) {
            return Some(format!("it leads to a balancer in {other}"));
        }
        let mut holders = inquiry.inventory.answering(target);
        let is_ours = holders.clone().any(|holder| inquiry.is_ours(&holder.key));
        let stranger = holders.find(|holder| inquiry.is_stranger(holder)).filter(|_| !is_ours)?;
        Some(format!("it leads to {}, which is not the cluster's", stranger.title()))
    })
}

/// A sign that the same name runs in another region.
pub struct Elsewhere {
    pub region: String,
    pub sign: String,
}

/// Whether the cluster has, or had earlier in this run, anything in this region.
pub fn has_anything_here(inquiry: &Inquiry) -> bool {
    let is_here = |fact: &&Fact| !fact.global && fact.life != Life::Ended && !fact.is(kind::UNSUPPORTED);
    let global = [kind::ROLE, kind::PROFILE, kind::USER, kind::OIDC_PROVIDER, kind::RECORD, kind::ZONE];
    inquiry.all_ours().iter().any(is_here)
        || inquiry.question.remembered.iter().any(|earlier| !global.contains(&earlier.key.kind))
}

pub fn elsewhere(inquiry: &Inquiry, region: &str) -> Option<Elsewhere> {
    by_api_record(inquiry, region).or_else(|| by_last_use(inquiry, region)).or_else(|| by_noted_record(inquiry, region))
}

fn by_api_record(inquiry: &Inquiry, region: &str) -> Option<Elsewhere> {
    let name = format!("api.{}", domain_of(inquiry.cluster())?);
    let targets = records(inquiry.inventory.named(&name)).flat_map(|(_, record)| record.targets());
    let other = targets.filter_map(|target| balancer_region(target)).find(|other| *other != region)?;
    Some(Elsewhere { region: other.into(), sign: format!("{name} leads to a balancer in {other}") })
}

/// Two regions may well share an owner's id, so this counts only if nothing is here.
fn by_noted_record(inquiry: &Inquiry, region: &str) -> Option<Elsewhere> {
    let notes = records(inquiry.inventory.noted_by(inquiry.cluster()));
    let subjects = records(notes.flat_map(|(_, note)| described(inquiry.inventory, note)));
    let mut regions = subjects.flat_map(|(_, record)| record.targets()).filter_map(|target| balancer_region(target));
    let first = regions.next()?;
    let is_only_elsewhere = first != region && regions.all(|other| other != region) && !has_anything_here(inquiry);
    is_only_elsewhere
        .then(|| Elsewhere { region: first.into(), sign: format!("its records lead to balancers in {first}") })
}

fn by_last_use(inquiry: &Inquiry, region: &str) -> Option<Elsewhere> {
    let had_machines = inquiry.question.remembered.iter().any(|earlier| MACHINES.contains(&earlier.key.kind));
    if had_machines || MACHINES.iter().any(|kind| !inquiry.ours(kind).is_empty()) {
        return None;
    }
    let roles = inquiry.ours(kind::ROLE).into_iter().filter(|role| !stacks::is_made_by_eksctl(inquiry, role));
    let last_uses = roles.filter_map(|role| match &role.detail {
        Detail::Role { last_used_in, .. } => last_used_in.as_deref().filter(|used| !used.is_empty()),
        _ => None,
    });
    let mut used: BTreeSet<_> = last_uses.collect();
    if used.len() > 1 {
        used.remove(GLOBAL_REGION);
    }
    // Uses in several other regions point to none of them, and count only if nothing at all is here.
    if used.contains(region) || used.len() > 1 && has_anything_here(inquiry) {
        return None;
    }
    let other = used.first()?;
    Some(Elsewhere { region: (*other).into(), sign: format!("its IAM roles were last used in {other}") })
}
