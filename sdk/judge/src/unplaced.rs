//! What no rule gave to any cluster, and the user should still hear of. There is always an installer that is unknown.

use crate::fact::Fact;
use crate::inquiry::{Inquiry, Said};
use crate::names::hyphenated;
use crate::record::{RecordType, is_private};

/// Where a resource has the cluster's name: as a tag's whole value, in a tag's key, or at the start of its own name.
/// Hyphens may stand for dots. `dev` is in `dev-db`, and not in `devops`.
pub fn bears<D>(fact: &Fact<D>, cluster: &str) -> Option<String> {
    let spelt = |name: &str| {
        let is_in_key = |key: &str| key.match_indices(name).any(|(at, _)| is_word_at(key, at, name));
        let starts = |text: &str| text.starts_with(name) && is_word_at(text, 0, name);
        let tag = fact.known_tags().iter().find(|tag| {
            tag.value == name || is_in_key(&tag.name) || tag.name.eq_ignore_ascii_case("name") && starts(&tag.value)
        });
        let in_name = || starts(&fact.name).then(|| "its name starts with the cluster's".to_owned());
        tag.map(|tag| format!("it has the tag {tag}")).or_else(in_name)
    };
    let with_hyphens = || cluster.contains('.').then(|| spelt(&hyphenated(cluster)))?;
    if cluster.is_empty() { None } else { spelt(cluster).or_else(with_hyphens) }
}

fn is_word_at(text: &str, at: usize, word: &str) -> bool {
    !text[..at].ends_with(char::is_alphanumeric) && !text[at + word.len()..].starts_with(char::is_alphanumeric)
}

/// What bears the name and has no mark. A run for leftovers expects the rest of the cluster to be there.
pub(crate) fn namesakes<'a, D>(inquiry: &Inquiry<'a, D>) -> Said<'a, D, String> {
    let (inventory, cluster) = (inquiry.inventory, inquiry.cluster());
    let is_open = |fact: &&Fact<D>| {
        let is_zones_own = fact.record.as_ref().is_some_and(|record| record.sort == RecordType::Authority);
        let is_neighbours = inventory.wholes(fact).any(|whole| inquiry.other_mark(whole).is_some());
        !inquiry.question.leftovers && inquiry.is_stranger(fact) && !is_zones_own && !is_neighbours
    };
    let open = inventory.unmarked_like(cluster).filter(is_open);
    let mut found: Vec<_> = open.filter_map(|fact| Some((fact, bears(fact, cluster)?))).collect();
    if !found.is_empty() {
        // `dev-2-nodes` is named after `dev-2`, if there is such a cluster.
        let stem = hyphenated(cluster);
        let is_longer = |other: &&str| other.len() > cluster.len() && hyphenated(other).contains(&stem);
        let longer: Vec<_> = inventory.marked_names().filter(is_longer).collect();
        found.retain(|(fact, _)| longer.iter().all(|other| bears(fact, other).is_none()));
    }
    let note = |how| format!("{how}, but nothing shows that the cluster's installer made it");
    found.into_iter().map(|(fact, how)| (&fact.key, (fact, note(how)))).collect()
}

/// The records that stay and lead to a public address that is given up. Its next owner would get their traffic.
pub(crate) fn dangling_records<'a, D>(
    inquiry: &Inquiry<'a, D>,
    going: impl Iterator<Item = &'a Fact<D>>,
) -> Said<'a, D, String> {
    let inventory = inquiry.inventory;
    // A reserved address outlives the machine that it is lent to. Unlike that machine's interface, it is in no network.
    let keeps_it = |holder: &Fact<D>| inquiry.is_stranger(holder) && holder.network.is_none();
    let mut found = Said::new();
    for holder in going {
        let public = holder.addresses.iter().filter(|address| !is_private(address));
        for address in public.filter(|address| !inventory.answering(address).any(keeps_it)) {
            for record in inventory.leading_to(address).filter(|record| inquiry.is_stranger(record)) {
                let why = format!("it leads to {address}, which goes with {}", holder.title());
                found.entry(&record.key).or_insert((record, why));
            }
        }
    }
    found
}
