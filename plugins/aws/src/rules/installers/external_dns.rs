//! external-dns. Beside each record it keeps a TXT that names an owner, and an owner of exactly the cluster's name is
//! a mark in any zone.

use super::rules::Rules;
use crate::rules::region::{balancer_region, why_target_is_foreign};
use crate::rules::vocabulary::{Fact, Inquiry};
use khost_judge::dns::{described, described_names, names_within, note_names, own_targets, records, rival_at};
use khost_judge::record::ip_behind;
use khost_judge::{Evidence, Life, Record};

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

/// Why a record that names the cluster as its owner may be another's all the same.
fn why_contested(inquiry: &Inquiry, fact: &Fact, record: &Record, region: &str) -> Option<String> {
    let inventory = inquiry.inventory;
    for target in record.targets() {
        if let Some(other) = balancer_region(target).filter(|other| *other != region) {
            return Some(format!("it leads to a balancer in {other}"));
        }
        let is_neighbours = |holder: &&Fact| holder.life == Life::Live && inquiry.other_mark(holder).is_some();
        if let Some(holder) =
            inventory.answering(target).find(is_neighbours).filter(|_| own_targets(inquiry, record).is_none())
        {
            return Some(format!("it leads to {}, which is another cluster's", holder.title()));
        }
        // A neighbour's machine shows only as its interface, which has no mark.
        let machine = ip_behind(target).and_then(|_| rival_at(inquiry, target));
        if let Some(holder) = machine.filter(|_| !inventory.answering(target).any(|it| inquiry.is_ours(&it.key))) {
            return Some(format!("it leads to {}, which is not the cluster's", holder.title()));
        }
    }
    // The TXT `a-team` may be what is left of our `team`.
    if let Some(why) = why_target_is_foreign(inquiry, record, region).filter(|_| described_names(record).count() > 1) {
        return Some(why);
    }
    for name in note_names(record) {
        for (_, note) in records(inventory.named(&name)) {
            let other = note.external_dns_owner().filter(|owner| *owner != inquiry.cluster());
            if let Some(other) = other.filter(|_| described(inventory, note).iter().any(|one| one.key == fact.key)) {
                return Some(format!("another TXT gives it the owner {other}"));
            }
        }
    }
    None
}

fn claim(inquiry: &mut Inquiry, region: &str) {
    let mark = format!("external-dns/owner={}", inquiry.cluster());
    for (note, subjects) in noted(inquiry) {
        let subjects: Vec<_> = records(subjects.into_iter()).collect();
        if subjects.windows(2).any(|pair| pair[0].1.name != pair[1].1.name) {
            judge_ambiguous(inquiry, note, &subjects, &mark, region);
            continue;
        }
        let mut why = subjects.iter().find_map(|(fact, record)| why_contested(inquiry, fact, record, region));
        let leads_here =
            !subjects.is_empty() && subjects.iter().all(|(_, record)| own_targets(inquiry, record).is_some());
        if inquiry.cluster() == DEFAULT_OWNER && !leads_here && !inquiry.was_ours(&note.key) {
            why = Some("that is the id of every external-dns that was given none".into());
        }
        if let Some(why) = why {
            for fact in subjects.iter().map(|(fact, _)| *fact).chain([note]) {
                inquiry.doubt(fact, format!("it has {mark}, but {why}"));
            }
            continue;
        }
        inquiry.claim(note, Evidence::note(format!("it holds {mark}")));
        for (fact, _) in subjects {
            inquiry.claim(
                fact,
                Evidence::Tie { to: note.key.clone(), reason: format!("the TXT {} holds {mark}", note.name) },
            );
        }
    }
    doubt_affixed(inquiry, &mark, region);
}

/// Names the records that a TXT would describe but for a prefix or suffix, if they lead to the cluster or to nothing.
fn doubt_affixed(inquiry: &mut Inquiry, mark: &str, region: &str) {
    let inventory = inquiry.inventory;
    let is_gone = |target: &String| {
        balancer_region(target) == Some(region) && inventory.answering(target).all(|it| it.life == Life::Ended)
    };
    for (_, note) in lone_notes(inquiry) {
        for (fact, record) in names_within(note).iter().flat_map(|name| records(inventory.named(name))) {
            let is_beside = record.is_pointer() && record.zone == note.zone && record.set == note.set;
            if is_beside && (own_targets(inquiry, record).is_some() || record.targets().iter().all(is_gone)) {
                let why = format!("the TXT {} holds {mark}, and has its name with a prefix or suffix", note.name);
                inquiry.doubt(fact, why);
            }
        }
    }
}

/// A TXT that fits two names proves only a record that leads to the cluster. It goes before that record, since it
/// would afterwards read as the note on the other.
fn judge_ambiguous<'a>(
    inquiry: &mut Inquiry<'a>,
    note: &'a Fact,
    subjects: &[(&'a Fact, &Record)],
    mark: &str,
    region: &str,
) {
    let holds = format!("the TXT {} holds {mark}", note.name);
    inquiry.doubt(note, format!("it holds {mark}, but fits two records"));
    for &(fact, record) in subjects {
        inquiry.doubt(fact, format!("{holds}, but fits another record too"));
        let is_uncontested = why_contested(inquiry, fact, record, region).is_none();
        for target in own_targets(inquiry, record).filter(|_| is_uncontested).unwrap_or_default() {
            inquiry.claim(fact, Evidence::note(holds.clone()));
            inquiry.claim(fact, Evidence::tie("leads only to", target));
        }
        if inquiry.is_ours(&fact.key) {
            inquiry.claim(note, Evidence::tie(&format!("it holds {mark}, and fits"), fact));
        }
    }
}

#[cfg(test)]
mod cases;
