//! Whether a cluster is the one that the ledger knows by its name.
//!
//! It is the same for as long as it only loses resources, or replaces them by itself. Anything else that is new makes
//! it another, however much of the old one is left. Users' data and a control plane are never mere replacements.

use khost_engine::listing::State;

use super::line::{Fingerprint, Fingerprints};
use crate::item::Item;
use crate::plan::graph::Link;
use crate::plan::{Action, Entry, Plan};

fn belongs(entry: &Entry) -> bool {
    entry.item.speaks_for_cluster() || entry.action == Action::Delete
}

/// Of all that it has, whether or not that is to go.
pub fn fingerprints(plan: &Plan) -> Fingerprints {
    plan.entries.iter().filter(|entry| belongs(entry)).map(|entry| Fingerprint::of(&entry.item)).collect()
}

/// The resources that make it another cluster than the one of which `known` was seen.
pub fn newcomers<'a>(plan: &'a Plan, known: &Fingerprints) -> Vec<&'a Item> {
    let item = |at: usize| plan.entries[at].item.as_ref();
    let own = || (0..plan.entries.len()).filter(|&at| belongs(&plan.entries[at]));
    let mut is_accounted = Vec::from_iter(plan.items().map(|item| known.contains(&Fingerprint::of(item))));

    let still_runs = matches!(plan.outline.state, State::Running(_));
    if still_runs && own().any(|at| is_accounted[at] && is_foundation(item(at))) {
        own().filter(|&at| comes_and_goes(item(at))).for_each(|at| is_accounted[at] = true);
    }
    // A group makes its nodes, and a node brings its disks and interfaces.
    let mut makers = Vec::from_iter(own().filter(|&at| is_accounted[at]));
    while let Some(maker) = makers.pop() {
        let remade = plan.graph.later[maker].iter().filter(|edge| edge.link == Link::Recreates).map(|edge| edge.other);
        for made in remade.chain(plan.graph.members[maker].iter().copied()) {
            if !is_accounted[made] && is_replaceable(item(made)) {
                is_accounted[made] = true;
                makers.push(made);
            }
        }
    }
    own().filter(|&at| !is_accounted[at]).map(item).collect()
}

fn is_replaceable(item: &Item) -> bool {
    item.data.is_none() && !item.traits.control_plane
}

/// What a running cluster's controllers make, such as Karpenter's nodes, and the records that follow its machines.
fn comes_and_goes(item: &Item) -> bool {
    is_replaceable(item) && (item.traits.leftover || item.traits.global && !item.has_identity())
}

/// Not a volume, a balancer or a role, which often outlive their cluster.
fn is_foundation(item: &Item) -> bool {
    item.data.is_none() && !item.traits.leftover && !item.traits.global
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use khost_engine::listing::{Listing, Outline};

    use super::*;
    use crate::item::Data;
    use crate::item::sample::{item, key};
    use crate::plan::{History, Policy};

    /// `KIND/ID`, then `@CREATED`, `>` with what it makes again, or `+` with what it takes along.
    fn resource(word: &str) -> Arc<Item> {
        let after = |sign| word.split_once(sign).map(|(_, rest)| rest);
        item(word.split(['@', '>', '+']).next().unwrap(), |it| {
            it.created = after('@').map(|second| second.parse().unwrap());
            (it.recreates, it.takes_along) = (Vec::from_iter(after('>').map(key)), Vec::from_iter(after('+').map(key)));
            it.data = (it.key.kind == "claim").then(Data::default);
            it.traits.control_plane = it.key.kind == "eks";
            it.traits.leftover = ["claim", "karpenter", "lb"].contains(&it.key.kind.as_str());
            it.traits.global = ["role", "record"].contains(&it.key.kind.as_str());
        })
    }

    fn plan(words: &str) -> Plan {
        let state = if words.contains("runs") { State::Running(String::new()) } else { State::Gone };
        let items = words.split(' ').filter(|word| *word != "runs").map(resource).collect();
        let listing = Listing { items, outline: Some(Outline { state, ..Outline::default() }), ..Listing::default() };
        Policy::default().plan(listing, &History::default()).unwrap()
    }

    #[test]
    fn only_what_a_cluster_did_not_replace_by_itself_makes_it_another() {
        let cases = [
            ("vpc/1 vm/1 role/a", "vpc/1", ""),
            ("vpc/1", "vpc/2", "vpc/2"),
            ("role/a@1", "role/a@2", "role/a"),
            ("vpc/1 claim/1 role/a", "vpc/2 claim/1 role/a", "vpc/2"),
            ("group/a>vm/1 vm/1+disk/1 disk/1", "group/a>vm/2 vm/2+disk/2 disk/2", ""),
            ("group/a>vm/1 vm/1", "group/b>vm/2 vm/2", "group/b vm/2"),
            ("group/a>vm/1 vm/1", "group/a>vm/2 vm/2+claim/1 claim/1", "claim/1"),
            ("stack/a>eks/1 eks/1", "stack/a>eks/2 eks/2", "eks/2"),
            ("eks/1 karpenter/1 record/1", "runs eks/1 karpenter/2 record/2", ""),
            ("eks/1", "runs eks/1 claim/1", "claim/1"),
            ("vpc/1 lb/1", "vpc/1 lb/2", "lb/2"),
            ("claim/1 role/a lb/1", "runs claim/1 role/a lb/1 lb/2", "lb/2"),
        ];
        for (then, now, expected) in cases {
            let (known, plan) = (fingerprints(&plan(then)), plan(now));
            assert_eq!(crate::text::join(newcomers(&plan, &known).iter().map(|it| &it.key), " "), expected, "{now}");
        }
    }
}
