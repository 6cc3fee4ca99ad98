//! Who waits for whom, and whose deletion touches whom.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use anyhow::{Result, bail};
use petgraph::graph::{DiGraph, NodeIndex};

use super::reach;
use crate::item::{Claim, EVERY, Item, Key};

/// Wildcards multiply, so edges have a limit of their own.
const MOST_EDGES: usize = 5_000_000;
/// How far a chain of references is followed: address, gateway, route table.
const REFERENCE_DEPTH: usize = 4;
/// Steps spent on fitting one sort of edge around the others. After that, doubtful ones are left out.
const FITTING_STEPS: usize = 2_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Link {
    /// The cloud refuses the later one while the earlier exists.
    Blocks,
    /// The later one would be replaced until the earlier one's deletion is accepted.
    Recreates,
    /// The later one is left to the earlier one's deletion.
    TakesAlong,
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

/// Each list has an entry for each item.
pub struct Graph {
    pub later: Vec<Vec<Edge>>,
    pub earlier: Vec<Vec<Edge>>,
    /// What its deletion removes too, whether or not that is left to it.
    pub members: Vec<Vec<usize>>,
    /// The other way round.
    pub takers: Vec<Vec<usize>>,
    /// The other items whose writes can name it.
    pub namers: Vec<Vec<usize>>,
    index: HashMap<Key, usize>,
}

type Arrow = (usize, usize, Link);

impl Graph {
    pub fn new(items: &[Arc<Item>]) -> Result<Self> {
        Self::with_unlisted(items, items.len())
    }

    /// The items past the first `listed` are only remembered. They may be gone, so they block nothing; but they may
    /// be there, so a deletion can still touch them.
    pub(super) fn with_unlisted(items: &[Arc<Item>], listed: usize) -> Result<Self> {
        let count = items.len();
        let mut graph = Self {
            later: vec![Vec::new(); count],
            earlier: vec![Vec::new(); count],
            members: vec![Vec::new(); count],
            takers: vec![Vec::new(); count],
            namers: vec![Vec::new(); count],
            index: items.iter().enumerate().map(|(at, item)| (item.key.clone(), at)).collect(),
        };
        let mut stated = graph.stated_arrows(items, listed)?;
        // No look-up can show that these went, so another plugin's mere word must not count them as deleted.
        stated.retain(|&(from, to, link)| {
            let is_credible = items[from].author == items[to].author || items[from].vouched;
            link != Link::TakesAlong || items[to].claim != Claim::Unsupported || is_credible
        });
        for (writer, named) in within_limit(reach::overlaps(items, MOST_EDGES))? {
            // Plugin files exist to delete what a built-in plugin can only name.
            if items[named].claim != Claim::Unsupported {
                graph.namers[named].push(writer);
            } else if writer < listed && !items[writer].author.built_in {
                stated.push((writer, named, Link::TakesAlong));
            }
        }
        stated.sort_unstable();
        stated.dedup();
        for &(taker, member, _) in stated.iter().filter(|(_, _, link)| *link == Link::TakesAlong) {
            graph.members[taker].push(member);
            graph.takers[member].push(taker);
        }

        // What is shared never goes, so it waits for nothing and closes no cycle.
        stated.retain(|&(from, to, _)| from < listed && to < listed && items[to].claim != Claim::Shared);
        let (taking, real): (Vec<_>, Vec<_>) = stated.into_iter().partition(|arrow| arrow.2 == Link::TakesAlong);
        let is_direct = |&(taker, member, _): &Arrow| {
            [(taker, member, Link::Recreates), (member, taker, Link::Blocks)]
                .iter()
                .any(|it| real.binary_search(it).is_ok())
        };
        let taking = taking.into_iter().filter(|arrow| !is_direct(arrow)).collect();

        // Edges between plugins come second, so that one plugin cannot undo another's order by closing a cycle.
        let (own, across) =
            real.iter().partition(|(from, to, _)| items[*from].author.sha256 == items[*to].author.sha256);
        graph.add_breaking_cycles(own);
        graph.add_breaking_cycles(across);
        graph.add_where_they_fit(taking);
        graph.add_where_they_fit(graph.inherited_arrows(|link| matches!(link, Link::Blocks | Link::Recreates))?);
        graph.add_where_they_fit(graph.evidence_arrows(&items[..listed]));
        graph.add_where_they_fit(graph.inherited_arrows(|link| link == Link::Evidence)?);
        Ok(graph)
    }

    pub fn position(&self, key: &Key) -> Option<usize> {
        self.index.get(key).copied()
    }

    /// For each item, the length of the longest chain that it waits for.
    pub fn depths(&self) -> Vec<usize> {
        let mut waiting: Vec<_> = self.earlier.iter().map(|edges| firm(edges).count()).collect();
        let mut ready: Vec<_> = (0..waiting.len()).filter(|&at| waiting[at] == 0).collect();
        let mut depths = vec![0; waiting.len()];
        while let Some(at) = ready.pop() {
            for edge in firm(&self.later[at]) {
                depths[edge.other] = depths[edge.other].max(depths[at] + 1);
                waiting[edge.other] -= 1;
                if waiting[edge.other] == 0 {
                    ready.push(edge.other);
                }
            }
        }
        depths
    }

    /// All that is left to this item's deletion: a stack's group, and that group's instances.
    pub fn carried_by(&self, at: usize) -> Vec<usize> {
        closure(at, |from| carrying(&self.later[from]))
    }

    /// All whose deletion this item is left to.
    pub fn carriers_of(&self, at: usize) -> Vec<usize> {
        closure(at, |from| carrying(&self.earlier[from]))
    }

    /// All that this item's deletion can remove.
    pub fn all_members(&self, at: usize) -> Vec<usize> {
        closure(at, |from| self.members[from].iter().copied())
    }

    /// All whose deletion can remove this item.
    pub fn all_takers(&self, at: usize) -> Vec<usize> {
        closure(at, |from| self.takers[from].iter().copied())
    }

    fn add(&mut self, (from, to, link): Arrow, cyclic: bool) {
        self.later[from].push(Edge { other: to, link, cyclic });
        self.earlier[to].push(Edge { other: from, link, cyclic });
    }

    fn add_breaking_cycles(&mut self, arrows: Vec<Arrow>) {
        let component = self.components_with(&arrows);
        for (from, to, link) in arrows {
            self.add((from, to, link), component[from] == component[to]);
        }
    }

    /// Leaves out each arrow that would close a cycle. Only one that lies on a cycle needs a closer look.
    fn add_where_they_fit(&mut self, mut arrows: Vec<Arrow>) {
        arrows.sort_unstable();
        arrows.dedup();
        let (component, mut steps) = (self.components_with(&arrows), FITTING_STEPS);
        for from_one in arrows.chunk_by(|a, b| a.0 == b.0) {
            let blocks = self.later[from_one[0].0].iter().filter(|edge| edge.link == Link::Blocks);
            let blocked: HashSet<_> = blocks.map(|edge| edge.other).collect();
            for &(from, to, link) in from_one {
                let adds_nothing = link != Link::TakesAlong && blocked.contains(&to);
                if !adds_nothing
                    && (component[from] != component[to] || !self.may_reach(to, from, &component, &mut steps))
                {
                    self.add((from, to, link), false);
                }
            }
        }
    }

    fn stated_arrows(&self, items: &[Arc<Item>], listed: usize) -> Result<Vec<Arrow>> {
        let mut by_kind: HashMap<&str, Vec<usize>> = HashMap::new();
        for (at, item) in items.iter().enumerate() {
            by_kind.entry(&item.key.kind).or_default().push(at);
        }
        let mut arrows = Vec::new();
        for (at, item) in items[..listed].iter().enumerate() {
            let lists = [
                (&item.blocks, Link::Blocks, true),
                (&item.blocked_by, Link::Blocks, false),
                (&item.recreates, Link::Recreates, true),
                (&item.takes_along, Link::TakesAlong, true),
            ];
            for (keys, link, outward) in lists {
                for key in keys {
                    let whole_kind = by_kind.get(&*key.kind).filter(|_| key.id == EVERY).into_iter().flatten().copied();
                    let others = whole_kind.chain(self.position(key)).filter(|&other| other != at);
                    arrows.extend(others.map(|other| if outward { (at, other, link) } else { (other, at, link) }));
                    arrows = within_limit(arrows)?;
                }
            }
        }
        Ok(arrows)
    }

    /// A deletion waits for whatever the things that are left to it would have waited for.
    fn inherited_arrows(&self, sort: impl Fn(Link) -> bool) -> Result<Vec<Arrow>> {
        let mut arrows = Vec::new();
        for carrier in 0..self.later.len() {
            let carried: HashSet<_> = self.carried_by(carrier).into_iter().collect();
            let waits = carried.iter().flat_map(|&member| firm(&self.earlier[member])).filter(|edge| sort(edge.link));
            let outside = waits.filter(|edge| edge.other != carrier && !carried.contains(&edge.other));
            arrows.extend(outside.map(|edge| (edge.other, carrier, edge.link)));
            arrows = within_limit(arrows)?;
        }
        Ok(arrows)
    }

    /// From each item to all that lead to it, since the nearest may have to go first.
    fn evidence_arrows(&self, items: &[Arc<Item>]) -> Vec<Arrow> {
        let mut arrows = Vec::new();
        for at in 0..items.len() {
            let (mut seen, mut level) = (HashSet::from([at]), vec![at]);
            for _ in 0..REFERENCE_DEPTH {
                let referrers = level.iter().flat_map(|&found| items[found].referrers());
                let referrers = referrers.filter_map(|key| self.position(key));
                level = referrers.filter(|&next| next < items.len() && seen.insert(next)).collect();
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
            let within = firm(&self.later[at]).filter(|edge| component[edge.other] == component[goal]);
            stack.extend(within.map(|edge| edge.other).filter(|&next| seen.insert(next)));
        }
        false
    }

    /// Numbers the strongly connected components that there would be with these arrows, if there are any.
    /// Kosaraju's method does not recurse, so long chains are safe.
    fn components_with(&self, arrows: &[Arrow]) -> Vec<usize> {
        if arrows.is_empty() {
            return Vec::new();
        }
        let mut graph = DiGraph::<(), ()>::new();
        for _ in &self.later {
            graph.add_node(());
        }
        let known = self.later.iter().enumerate().flat_map(|(at, edges)| firm(edges).map(move |edge| (at, edge.other)));
        let pairs = known.chain(arrows.iter().map(|&(from, to, _)| (from, to)));
        graph.extend_with_edges(pairs.map(|(from, to)| (NodeIndex::new(from), NodeIndex::new(to))));
        let mut numbers = vec![0; self.later.len()];
        for (number, members) in petgraph::algo::kosaraju_scc(&graph).into_iter().enumerate() {
            for member in members {
                numbers[member.index()] = number;
            }
        }
        numbers
    }
}

/// The edges that are waited on.
pub fn firm(edges: &[Edge]) -> impl Iterator<Item = &Edge> {
    edges.iter().filter(|edge| !edge.cyclic)
}

fn carrying(edges: &[Edge]) -> impl Iterator<Item = usize> {
    edges.iter().filter(|edge| edge.link == Link::TakesAlong).map(|edge| edge.other)
}

/// All that `step` leads to from `start`, in any number of steps.
fn closure<I: Iterator<Item = usize>>(start: usize, step: impl Fn(usize) -> I) -> Vec<usize> {
    let mut found: Vec<usize> = step(start).collect();
    if found.is_empty() {
        return found;
    }
    let mut seen: HashSet<usize> = found.iter().copied().chain([start]).collect();
    let mut next = 0;
    while let Some(&at) = found.get(next) {
        found.extend(step(at).filter(|&other| seen.insert(other)));
        next += 1;
    }
    found
}

fn within_limit<T>(edges: Vec<T>) -> Result<Vec<T>> {
    if edges.len() > MOST_EDGES {
        bail!("the plan is over the limit of {MOST_EDGES} dependencies");
    }
    Ok(edges)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::item::Evidence;
    use crate::item::sample::{add_on, item, key, tag, tie};

    fn depths(items: &[Arc<Item>]) -> Vec<usize> {
        Graph::new(items).unwrap().depths()
    }

    #[test]
    fn a_referrer_outlasts_what_is_found_through_it_unless_the_cloud_forbids() {
        let items = [
            item("gateway/1", |it| (it.evidence, it.blocks) = (vec![tie(key("table/1"))], vec![key("ip/1")])),
            item("ip/1", |it| it.evidence = vec![tie(key("gateway/1"))]),
            item("table/1", |_| {}),
            item("tagged/1", |it| it.evidence = vec![Evidence::Tag(tag("a", "b")), tie(key("gateway/1"))]),
        ];
        assert_eq!(depths(&items), [0, 1, 2, 0]);
    }

    #[test]
    fn a_name_does_not_make_up_for_a_tie() {
        let tie = Evidence::Tie { to: key("balancer/1"), reason: "leads to it".into() };
        assert_eq!(depths(&[item("balancer/1", |_| {}), item("record/1", |it| it.evidence.push(tie))]), [1, 0]);
    }

    #[test]
    fn a_cycle_is_broken_and_still_holds_what_follows() {
        let items = [
            item("group/1", |it| it.blocks = vec![key("group/2"), key("group/1"), key("unknown/1")]),
            item("group/2", |it| it.blocks = vec![key("group/1"), key("net/1")]),
            item("net/1", |_| {}),
        ];
        assert_eq!(depths(&items), [0, 0, 1]);
    }

    #[test]
    fn another_plugin_cannot_undo_an_order() {
        let items = [
            item("vm/1", |it| it.blocks = vec![key("net/1")]),
            item("net/1", |_| {}),
            item("x/1", |it| (it.author, it.blocks, it.blocked_by) = (add_on(), vec![key("vm/1")], vec![key("net/1")])),
        ];
        assert_eq!(depths(&items), [0, 1, 0]);
    }

    #[test]
    fn a_wildcard_reaches_the_whole_kind_in_every_edge() {
        let with =
            |change: fn(&mut Item)| depths(&[item("group/1", change), item("vm/1", |_| {}), item("vm/2", |_| {})]);
        assert_eq!(with(|it| it.recreates = vec![key("vm/*")]), [0, 1, 1]);
        assert_eq!(with(|it| it.blocks = vec![key("vm/*")]), [0, 1, 1]);
        assert_eq!(with(|it| it.takes_along = vec![key("vm/*")]), [0, 1, 1]);
        assert_eq!(with(|it| it.blocked_by = vec![key("vm/*")]), [1, 0, 0]);
    }

    #[test]
    fn a_deletion_waits_for_what_blocks_its_members_unless_that_waits_for_a_member() {
        let items = [
            item("stack/1", |it| it.takes_along = vec![key("net/1"), key("plane/1")]),
            item("net/1", |_| {}),
            item("plane/1", |it| it.blocks = vec![key("group/1")]),
            item("balancer/1", |it| it.blocks = vec![key("net/1")]),
            item("group/1", |it| it.blocks = vec![key("net/1")]),
        ];
        assert_eq!(depths(&items), [1, 4, 2, 0, 3]);
    }

    #[test]
    fn a_member_that_blocks_its_taker_or_is_recreated_by_it_is_not_left_to_it() {
        let items = [
            item("group/1", |it| (it.takes_along, it.recreates) = (vec![key("vm/*")], vec![key("vm/1")])),
            item("vm/1", |_| {}),
            item("vm/2", |it| it.blocks = vec![key("group/1")]),
            item("vm/3", |_| {}),
        ];
        let graph = Graph::new(&items).unwrap();
        assert_eq!((graph.carried_by(0), graph.all_members(0)), (vec![3], vec![1, 2, 3]));
    }
}
