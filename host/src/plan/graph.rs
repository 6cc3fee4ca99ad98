//! Who waits for whom.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use anyhow::{Result, bail};
use petgraph::graph::{DiGraph, NodeIndex};

use crate::item::{Claim, Item, Key};

/// Wildcards multiply, so edges have a limit of their own.
const MOST_EDGES: usize = 5_000_000;
/// How far a chain of references is followed: address, gateway, route table.
const REFERENCE_DEPTH: usize = 4;
/// Steps spent on fitting evidence edges around real ones. After that, doubtful ones are left out.
const FITTING_STEPS: usize = 2_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Link {
    /// The cloud refuses the later one while the earlier exists.
    Blocks,
    /// The later one would be replaced until the earlier one's deletion is accepted.
    Recreates,
    /// The earlier one can only be found through the later.
    Evidence,
}

#[derive(Clone, Copy, Debug)]
pub struct Edge {
    /// The position of the item at the other end.
    pub other: usize,
    pub link: Link,
    /// Part of a cycle, so nothing waits on it.
    pub cyclic: bool,
}

pub struct Graph {
    pub later: Vec<Vec<Edge>>,
    pub earlier: Vec<Vec<Edge>>,
    index: HashMap<Key, usize>,
}

type Arrow = (usize, usize, Link);

impl Graph {
    pub fn new(items: &[Arc<Item>]) -> Result<Self> {
        let index = items.iter().enumerate().map(|(at, item)| (item.key.clone(), at)).collect();
        let mut graph = Self { later: vec![Vec::new(); items.len()], earlier: vec![Vec::new(); items.len()], index };

        let real = graph.real_arrows(items)?;
        let component = components(items.len(), &real);
        for &(from, to, link) in &real {
            graph.add((from, to, link), component[from] == component[to]);
        }

        // Evidence goes last unless a real dependency forbids it. Only an edge on a cycle needs a closer look.
        let evidence = graph.evidence_arrows(items);
        let mut all: Vec<_> = real.into_iter().filter(|&(from, to, _)| component[from] != component[to]).collect();
        all.extend(&evidence);
        let (component, mut steps) = (components(items.len(), &all), FITTING_STEPS);
        for (from, to, link) in evidence {
            let known = graph.later[from].iter().any(|edge| edge.other == to && edge.link == Link::Blocks);
            if !known && (component[from] != component[to] || !graph.may_reach(to, from, &component, &mut steps)) {
                graph.add((from, to, link), false);
            }
        }
        Ok(graph)
    }

    pub fn position(&self, key: &Key) -> Option<usize> {
        self.index.get(key).copied()
    }

    /// For each item, the length of the longest chain that it waits for.
    pub fn depths(&self) -> Vec<usize> {
        let firm = |edges: &[Edge]| edges.iter().filter(|edge| !edge.cyclic).count();
        let mut waiting: Vec<_> = self.earlier.iter().map(|edges| firm(edges)).collect();
        let mut ready: Vec<_> = (0..waiting.len()).filter(|&at| waiting[at] == 0).collect();
        let mut depths = vec![0; waiting.len()];
        while let Some(at) = ready.pop() {
            for edge in self.later[at].iter().filter(|edge| !edge.cyclic) {
                depths[edge.other] = depths[edge.other].max(depths[at] + 1);
                waiting[edge.other] -= 1;
                if waiting[edge.other] == 0 {
                    ready.push(edge.other);
                }
            }
        }
        depths
    }

    fn add(&mut self, (from, to, link): Arrow, cyclic: bool) {
        self.later[from].push(Edge { other: to, link, cyclic });
        self.earlier[to].push(Edge { other: from, link, cyclic });
    }

    fn real_arrows(&self, items: &[Arc<Item>]) -> Result<Vec<Arrow>> {
        let mut by_kind: HashMap<&str, Vec<usize>> = HashMap::new();
        for (at, item) in items.iter().enumerate() {
            by_kind.entry(&item.key.kind).or_default().push(at);
        }
        let mut arrows = Vec::new();
        for (at, item) in items.iter().enumerate() {
            arrows.extend(item.blocks.iter().filter_map(|key| Some((at, self.position(key)?, Link::Blocks))));
            arrows.extend(item.blocked_by.iter().filter_map(|key| Some((self.position(key)?, at, Link::Blocks))));
            for key in &item.recreates {
                let whole_kind = by_kind.get(&*key.kind).filter(|_| key.id == "*").into_iter().flatten().copied();
                arrows.extend(whole_kind.chain(self.position(key)).map(|to| (at, to, Link::Recreates)));
                if arrows.len() > MOST_EDGES {
                    bail!("the plan is over the limit of {MOST_EDGES} dependencies");
                }
            }
        }
        // What is shared never goes, so it waits for nothing and closes no cycle.
        arrows.retain(|&(from, to, _)| from != to && items[to].claim != Claim::Shared);
        arrows.sort_unstable();
        arrows.dedup();
        Ok(arrows)
    }

    /// From each item to all that lead to it, since the nearest may have to go first.
    fn evidence_arrows(&self, items: &[Arc<Item>]) -> Vec<Arrow> {
        let mut arrows = Vec::new();
        for at in 0..items.len() {
            let (mut seen, mut level) = (HashSet::from([at]), vec![at]);
            for _ in 0..REFERENCE_DEPTH {
                let referrers = level.iter().flat_map(|&found| items[found].referrers());
                level = referrers.filter_map(|key| self.position(key)).filter(|&next| seen.insert(next)).collect();
                arrows.extend(level.iter().map(|&referrer| (at, referrer, Link::Evidence)));
                if arrows.len() > MOST_EDGES {
                    return arrows;
                }
            }
        }
        arrows
    }

    fn may_reach(&self, start: usize, goal: usize, component: &[usize], steps: &mut usize) -> bool {
        let (mut seen, mut stack) = (HashSet::from([start]), vec![start]);
        while let Some(at) = stack.pop() {
            *steps = steps.saturating_sub(self.later[at].len() + 1);
            if at == goal || *steps == 0 {
                return true;
            }
            let within = self.later[at].iter().filter(|edge| !edge.cyclic && component[edge.other] == component[goal]);
            stack.extend(within.map(|edge| edge.other).filter(|&next| seen.insert(next)));
        }
        false
    }
}

/// Numbers the strongly connected components. Kosaraju's method does not recurse, so long chains are safe.
fn components(count: usize, arrows: &[Arrow]) -> Vec<usize> {
    let mut graph = DiGraph::<(), ()>::with_capacity(count, arrows.len());
    for _ in 0..count {
        graph.add_node(());
    }
    graph.extend_with_edges(arrows.iter().map(|&(from, to, _)| (NodeIndex::new(from), NodeIndex::new(to))));
    let mut numbers = vec![0; count];
    for (number, members) in petgraph::algo::kosaraju_scc(&graph).into_iter().enumerate() {
        for member in members {
            numbers[member.index()] = number;
        }
    }
    numbers
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::item::Evidence;
    use crate::item::sample::{item, key};

    #[test]
    fn a_referrer_outlasts_what_is_found_through_it_unless_the_cloud_forbids() {
        let items = [
            item("gateway/1", |it| (it.evidence, it.blocks) = (vec![Evidence::Via(key("table/1"))], vec![key("ip/1")])),
            item("ip/1", |it| it.evidence = vec![Evidence::Via(key("gateway/1"))]),
            item("table/1", |_| {}),
            item("tagged/1", |it| it.evidence.push(Evidence::Via(key("gateway/1")))),
        ];
        assert_eq!(Graph::new(&items).unwrap().depths(), [0, 1, 2, 0]);
    }

    #[test]
    fn a_cycle_is_broken_and_still_holds_what_follows() {
        let items = [
            item("group/1", |it| it.blocks = vec![key("group/2"), key("group/1"), key("unknown/1")]),
            item("group/2", |it| it.blocks = vec![key("group/1"), key("net/1")]),
            item("net/1", |_| {}),
        ];
        assert_eq!(Graph::new(&items).unwrap().depths(), [0, 0, 1]);
    }

    #[test]
    fn a_wildcard_reaches_the_whole_kind() {
        let items =
            [item("group/1", |it| it.recreates = vec![key("vm/*")]), item("vm/1", |_| {}), item("vm/2", |_| {})];
        assert_eq!(Graph::new(&items).unwrap().depths(), [0, 1, 1]);
    }
}
