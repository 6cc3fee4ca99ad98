//! IAM and DNS are the same in every region, so a run in the wrong one would take them from a live cluster.

use std::collections::BTreeSet;

use super::installers::{controllers, eks, marks_of};
use super::outline::MACHINES;
use super::stacks;
use super::targets::balancer_region;
use super::vocabulary::{Detail, Fact, Inquiry, kind};
use khost_judge::dns::{described, domain_of, records};
use khost_judge::{Life, Stance};

/// Calls to IAM and Route 53 are recorded here, wherever they come from.
const GLOBAL_REGION: &str = "us-east-1";

/// The regions that a bucket is in, or that a part of IAM names. EKS names are unique only within one.
pub fn named_by(fact: &Fact) -> Vec<&str> {
    let trusted = fact.referred(kind::OIDC_PROVIDER).filter_map(|key| eks::issuer_region(&key.id));
    match &fact.detail {
        Detail::Bucket { region } => Vec::from_iter(region.as_deref()),
        _ if fact.is(kind::OIDC_PROVIDER) => Vec::from_iter(eks::issuer_region(&fact.name)),
        _ if fact.global => controllers::region_named_by(fact).into_iter().chain(trusted).collect(),
        _ => Vec::new(),
    }
}

/// The clusters that a machine or control plane of another region shows to run there.
pub fn runs_for(machine: &Fact) -> Vec<String> {
    marks_of(machine).into_iter().filter(|mark| mark.stance != Stance::Shared).map(|mark| mark.cluster).collect()
}

/// A machine in another region holds its profile, and `--also` cannot end it from here.
pub fn claim(inquiry: &mut Inquiry) {
    for profile in inquiry.may_go(kind::PROFILE) {
        for machine in inquiry.inventory.users(profile) {
            if let Detail::Abroad { region } = &machine.detail {
                inquiry.spare(machine, format!("it runs in {region}"));
            }
        }
    }
}

/// What is ours and would be a namesake's in another region just as well.
pub fn common_to_all<'a>(inquiry: &Inquiry<'a>, here: &str) -> Vec<&'a Fact> {
    let is_this_regions = |fact: &Fact| {
        let names_it = !fact.is(kind::ROLE) && named_by(fact).contains(&here);
        names_it || eks::is_own_profile(inquiry.inventory, fact) || stacks::is_made_by_installer(inquiry, fact)
    };
    inquiry.all_ours().into_iter().filter(|fact| fact.global && !is_this_regions(fact)).collect()
}

/// Why the same name may run in another region.
pub struct Elsewhere {
    pub region: String,
    pub sign: String,
}

/// Whether the cluster has, or had earlier in this run, anything in this region.
pub fn has_anything_here(inquiry: &Inquiry) -> bool {
    let is_here =
        |fact: &&Fact| !fact.global && !fact.implicit && fact.life != Life::Ended && !fact.is(kind::UNSUPPORTED);
    let global = [kind::ROLE, kind::PROFILE, kind::USER, kind::OIDC_PROVIDER, kind::RECORD, kind::ZONE];
    inquiry.all_ours().iter().any(is_here)
        || inquiry.question.remembered.iter().any(|earlier| !global.contains(&earlier.key.kind))
}

/// Goes by what the other regions hold. Signs count only if something is `at_stake`, and their region was not read.
pub fn elsewhere(inquiry: &Inquiry, here: &str, at_stake: bool) -> Option<Elsewhere> {
    let is_unread = |other: &Elsewhere| inquiry.inventory.find(kind::REGION, &other.region).is_none();
    by_machines(inquiry).or_else(|| signs(inquiry, here).into_iter().find(is_unread).filter(|_| at_stake))
}

fn by_machines(inquiry: &Inquiry) -> Option<Elsewhere> {
    inquiry.inventory.of_kind(kind::REGION).iter().find_map(|region| {
        let Detail::Region { running } = &region.detail else { return None };
        let sign = format!("it has {} in {}", running.get(inquiry.cluster())?, region.name);
        Some(Elsewhere { region: region.name.clone(), sign })
    })
}

pub fn signs(inquiry: &Inquiry, here: &str) -> Vec<Elsewhere> {
    let by_use = by_last_use(inquiry, here);
    by_api_record(inquiry, here).into_iter().chain(by_use).chain(by_noted_record(inquiry, here)).collect()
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

fn by_last_use(inquiry: &Inquiry, region: &str) -> Vec<Elsewhere> {
    let had_machines = inquiry.question.remembered.iter().any(|earlier| MACHINES.contains(&earlier.key.kind));
    if had_machines || MACHINES.iter().any(|kind| !inquiry.ours(kind).is_empty()) {
        return Vec::new();
    }
    let roles = inquiry.ours(kind::ROLE).into_iter().filter(|role| !stacks::is_made_by_installer(inquiry, role));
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
        return Vec::new();
    }
    let sign =
        |other: &str| Elsewhere { region: other.into(), sign: format!("its IAM roles were last used in {other}") };
    used.into_iter().map(sign).collect()
}
