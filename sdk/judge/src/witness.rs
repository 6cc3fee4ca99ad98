//! What the cluster's own API says is its, which no tag may show. The host keeps what it says to keep.

use std::collections::BTreeSet;

use crate::fact::{Fact, Life};
use crate::inquiry::{Inquiry, Sort, Word};
use crate::record::{canonical, is_private};
use crate::verdict::Evidence;

/// One round, for a cloud's kinds of volume and of balancer. A mark against still wins.
/// `contested` says why a balancer may serve others too.
pub fn apply<'a, D>(
    inquiry: &mut Inquiry<'a, D>,
    volumes: &[&str],
    balancers: &[&str],
    contested: impl Fn(&Inquiry<'a, D>, &'a Fact<D>) -> Option<String>,
) {
    let (inventory, words) = (inquiry.inventory, &inquiry.question.words);
    if words.is_empty() {
        return;
    }
    let networks: BTreeSet<_> = inquiry.all_ours().into_iter().filter_map(|fact| fact.network.as_ref()).collect();
    let mut by_ending: Vec<_> =
        volumes.iter().flat_map(|kind| inventory.of_kind(kind)).map(|fact| (ending(&fact.key.id), fact)).collect();
    by_ending.sort_by(|one, other| one.0.cmp(&other.0));
    for word in words {
        let mut found: Vec<_> = match word.sort {
            Sort::Volume => {
                let end = ending(&word.id);
                let from_first = by_ending[by_ending.partition_point(|(other, _)| *other < end)..].iter();
                let alike = from_first.take_while(|(other, _)| *other == end).map(|(_, fact)| *fact);
                alike.filter(|fact| is_same(&fact.key.id, &word.id)).collect()
            }
            Sort::Balancer => {
                let address = canonical(&word.id);
                // Private addresses repeat from one network to the next.
                let is_near = |fact: &Fact<D>| fact.network.as_ref().is_some_and(|id| networks.contains(id));
                let answering = inventory.answering(&address).filter(|fact| balancers.contains(&fact.key.kind));
                answering.filter(|fact| !is_private(&address) || is_near(fact)).collect()
            }
            Sort::Endpoint => continue,
        };
        found.retain(|fact| fact.life != Life::Ended);
        for &fact in &found {
            let objection = match word.sort {
                _ if found.len() > 1 => Some("that fits another resource too".to_owned()),
                Sort::Balancer => contested(inquiry, fact),
                _ => None,
            };
            hear(inquiry, fact, word, objection);
        }
    }
}

fn hear<'a, D>(inquiry: &mut Inquiry<'a, D>, fact: &'a Fact<D>, word: &'a Word, objection: Option<String>) {
    inquiry.witnessed.insert(&fact.key, word);
    match objection {
        Some(why) => inquiry.doubt(fact, format!("{}, but {why}", word.note)),
        None => inquiry.claim(fact, Evidence::note(&word.note)),
    }
}

fn ending(id: &str) -> String {
    id.rsplit(['/', ':']).next().unwrap_or_default().to_ascii_lowercase()
}

/// Whether a driver's handle and an id name one resource, as `projects/p/zones/z/disks/d` and `z/d` do: they end alike,
/// and the longer has all the segments of the shorter, in order.
pub fn is_same(one: &str, other: &str) -> bool {
    let (shorter, longer) = if one.len() <= other.len() { (one, other) } else { (other, one) };
    let mut segments = longer.split(['/', ':']);
    let is_within = shorter.split(['/', ':']).all(|wanted| segments.any(|it| it.eq_ignore_ascii_case(wanted)));
    is_within && ending(one) == ending(other)
}
