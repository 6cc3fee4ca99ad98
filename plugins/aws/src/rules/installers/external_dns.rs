//! external-dns. Beside each record it keeps a TXT that names an owner, and an owner of exactly the cluster's name is
//! a mark in any zone.

use super::rules::Rules;
use crate::rules::targets::{is_gone_balancer, why_target_is_foreign};
use crate::rules::vocabulary::{Fact, Inquiry};
use khost_judge::dns::{described, names_within, own_targets, owners, records};
use khost_judge::record::is_balancer_host;
use khost_judge::{Evidence, Record};

pub const RULES: Rules =
    Rules { may_claim: |fact, names| owner(fact).is_some_and(|owner| names.has(owner)), claim, ..Rules::NONE };

/// The id of every installation that was given none.
const DEFAULT_OWNER: &str = "default";

fn owner(fact: &Fact) -> Option<&str> {
    fact.record.as_ref()?.external_dns_owner()
}

/// The TXT records that name the cluster, each with the records that it describes.
pub fn noted<'a>(inquiry: &Inquiry<'a>) -> Vec<(&'a Fact, Vec<&'a Fact>)> {
    let notes = records(inquiry.inventory.noted_by(inquiry.cluster()));
    notes.map(|(fact, note)| (fact, described(inquiry.inventory, note))).collect()
}

/// The TXT records that name the cluster and stand beside no record. One that was ours may have outlived its record.
pub fn lone_notes<'a>(inquiry: &Inquiry<'a>) -> Vec<(&'a Fact, &'a Record)> {
    let is_lone = |(note, subjects): &(&Fact, Vec<_>)| subjects.is_empty() && !inquiry.was_ours(&note.key);
    records(noted(inquiry).into_iter().filter(is_lone).map(|(note, _)| note)).collect()
}

/// Why a record is not the cluster's on the word of a TXT that names it as the owner. People add records beside one,
/// and point them elsewhere.
fn why_unproven(inquiry: &Inquiry, fact: &Fact, record: &Record, region: &str, flaw: Option<&str>) -> Option<String> {
    if let Some(other) = owners(inquiry.inventory, fact, record).into_iter().find(|owner| *owner != inquiry.cluster()) {
        return Some(format!("another TXT gives it the owner {other}"));
    }
    if own_targets(inquiry, record).is_some() {
        return None;
    }
    if inquiry.was_replaced(&fact.key) {
        return Some("it has been pointed elsewhere since it was listed".into());
    }
    let Some(target) = record.targets().iter().find(|target| !is_gone_balancer(inquiry, target, region)) else {
        return flaw.map(String::from);
    };
    why_target_is_foreign(inquiry, record, region).or(Some(format!("it leads to {target}, which is not the cluster's")))
}

fn claim(inquiry: &mut Inquiry, region: &str) {
    let mark = format!("external-dns/owner={}", inquiry.cluster());
    for (note, subjects) in noted(inquiry) {
        // With a flaw, it proves only what leads to the cluster.
        let flaw = if inquiry.cluster() == DEFAULT_OWNER {
            Some("that is the id of every external-dns that was given none")
        } else {
            subjects.iter().any(|subject| subject.name != subjects[0].name).then_some("the TXT fits two names")
        };
        let holds = format!("the TXT {} holds {mark}", note.name);
        let mut objection = flaw.map(String::from);
        for (fact, record) in records(subjects.iter().copied()) {
            if let Some(why) = why_unproven(inquiry, fact, record, region, flaw) {
                inquiry.doubt(fact, format!("{holds}, but {why}"));
                objection = Some(why);
                continue;
            }
            // Alone, a flawed TXT or its record would read otherwise. With no order between them, one change takes both.
            let tie = Evidence::Tie { to: note.key.clone(), reason: holds.clone() };
            inquiry.claim(fact, if flaw.is_some() { Evidence::note(&holds) } else { tie });
            // Only a balancer's name still tells when it is gone.
            if flaw.is_some() || !record.targets().iter().all(|target| is_balancer_host(target)) {
                for target in own_targets(inquiry, record).unwrap_or_default() {
                    inquiry.claim(fact, Evidence::tie("leads only to", target));
                }
            }
        }
        // Such a record stays, and without its TXT no later run could name it.
        let lone = note.record.as_deref().filter(|_| subjects.is_empty() && !inquiry.was_ours(&note.key));
        for fact in lone.map(|lone| affixed(inquiry, lone, region)).unwrap_or_default() {
            if !inquiry.is_ours(&fact.key) {
                inquiry.doubt(fact, format!("{holds}, and has its name with a prefix or suffix"));
                objection = Some(format!("it may be {}, with a prefix or suffix", fact.name));
            }
        }
        match objection.filter(|_| !subjects.iter().any(|subject| inquiry.is_ours(&subject.key))) {
            Some(why) => inquiry.doubt(note, format!("it holds {mark}, but of its record: {why}")),
            None => inquiry.claim(note, Evidence::note(format!("it holds {mark}"))),
        }
    }
}

/// The records that a TXT would describe but for a prefix or suffix, if they lead to the cluster or to nothing.
fn affixed<'a>(inquiry: &Inquiry<'a>, note: &Record, region: &str) -> Vec<&'a Fact> {
    let is_beside = |record: &Record| record.is_pointer() && record.zone == note.zone && record.set == note.set;
    let is_gone = |target: &String| is_gone_balancer(inquiry, target, region);
    let may_be_ours = |record: &Record| own_targets(inquiry, record).is_some() || record.targets().iter().all(is_gone);
    let names = names_within(note);
    let named = names.iter().flat_map(|name| records(inquiry.inventory.named(name)));
    named.filter(|(_, record)| is_beside(record) && may_be_ours(record)).map(|(fact, _)| fact).collect()
}

#[cfg(test)]
mod cases;
