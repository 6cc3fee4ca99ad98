//! Runs the plugins' sources as a graph, side by side.

use std::collections::VecDeque;
use std::sync::Arc;

use anyhow::Result;
use futures::StreamExt;
use futures::stream::FuturesUnordered;

use crate::exit::bad_input;
use crate::gateway::SharedReads;
use crate::item::{self, Fault, Item};
use crate::plugin::Connected;
use crate::plugin::manifest::Source;
use crate::survey::{Query, Wanted};

/// Twenty times the largest cluster that khost is measured on.
const MOST_ITEMS: usize = 200_000;

/// What was found, and what could not be looked for.
#[derive(Default)]
pub struct Listing {
    pub items: Vec<Arc<Item>>,
    pub gaps: Vec<Gap>,
}

/// A source that failed.
#[derive(Clone, Debug)]
pub struct Gap {
    pub kinds: Vec<String>,
    pub fault: Fault,
}

/// The sources of a run, and who waits for whom.
pub struct Sources {
    nodes: Vec<Node>,
}

struct Node {
    plugin: Arc<Connected>,
    position: usize,
    suppliers: Vec<usize>,
    dependents: Vec<usize>,
}

impl Node {
    fn source(&self) -> &Source {
        &self.plugin.plugin.manifest.sources[self.position]
    }

    /// Only within one provider, so that what was read from one cloud cannot be posted to another.
    fn supplies(&self, kind: &String, other: &Self) -> bool {
        self.plugin.plugin.manifest.provider == other.plugin.plugin.manifest.provider
            && self.source().yields.contains(kind)
    }
}

impl Sources {
    pub fn new(plugins: &[Arc<Connected>]) -> Result<Self> {
        let mut nodes = Vec::new();
        for plugin in plugins {
            let node = |position| Node { plugin: plugin.clone(), position, suppliers: vec![], dependents: vec![] };
            nodes.extend((0..plugin.plugin.manifest.sources.len()).map(node));
        }
        let mut graph = petgraph::Graph::<(), ()>::new();
        let ids: Vec<_> = nodes.iter().map(|_| graph.add_node(())).collect();
        for at in 0..nodes.len() {
            let (node, needs) = (&nodes[at], &nodes[at].source().needs);
            if let Some(kind) = needs.iter().find(|kind| !nodes.iter().any(|other| other.supplies(kind, node))) {
                let manifest = &node.plugin.plugin.manifest;
                return Err(bad_input!(
                    "the plugin {} builds on the kind {kind:?}. Add the --plugin for {} that lists it",
                    manifest.name,
                    manifest.provider
                ));
            }
            let supplies = |&other: &usize| other != at && needs.iter().any(|kind| nodes[other].supplies(kind, node));
            for supplier in (0..nodes.len()).filter(supplies).collect::<Vec<_>>() {
                nodes[at].suppliers.push(supplier);
                nodes[supplier].dependents.push(at);
                graph.add_edge(ids[supplier], ids[at], ());
            }
        }
        petgraph::algo::toposort(&graph, None).map_err(|cycle| {
            let name = &nodes[cycle.node_id().index()].source().name;
            bad_input!("the source {name} needs, through others, what it yields itself. Tell the plugin's author")
        })?;
        Ok(Self { nodes })
    }

    pub async fn list(&self, cluster: &str, reads: &Arc<SharedReads>) -> Listing {
        let nodes = &self.nodes;
        let mut waiting: Vec<usize> = nodes.iter().map(|node| node.suppliers.len()).collect();
        let mut ready: VecDeque<usize> = (0..nodes.len()).filter(|&at| waiting[at] == 0).collect();
        let mut results: Vec<Result<Vec<Arc<Item>>, Fault>> = vec![Ok(Vec::new()); nodes.len()];
        let (mut running, mut total) = (FuturesUnordered::new(), 0);
        loop {
            for at in ready.drain(..) {
                let (node, source) = (&nodes[at], nodes[at].source());
                // Without all that it needs, a source could take a borrowed thing for the cluster's.
                let supplied: Result<Vec<_>, _> = node.suppliers.iter().map(|&from| results[from].as_ref()).collect();
                let known = supplied.map_err(Fault::clone).map(|lists| {
                    item::merge(
                        lists.into_iter().flatten().filter(|item| source.needs.contains(&item.key.kind)).cloned(),
                    )
                });
                let discover = async move {
                    let wanted = Wanted { name: cluster.into(), known: known?, remembered: Vec::new() };
                    let query = Query { clusters: vec![wanted], ..Query::default() };
                    let findings = node.plugin.discover(source, query, reads).await?.findings;
                    let finding = findings.into_iter().find(|it| it.cluster == cluster).unwrap_or_default();
                    match finding.gaps.into_iter().find(|gap| !gap.tolerated) {
                        Some(gap) => Err(gap.fault),
                        None => Ok(finding.items),
                    }
                };
                running.push(async move { (at, discover.await) });
            }
            let Some((at, result)) = running.next().await else { break };
            total += result.as_ref().map_or(0, Vec::len);
            let too_many = || Err(Fault::Other(format!("the listing is over the limit of {MOST_ITEMS} resources")));
            results[at] = if total > MOST_ITEMS { too_many() } else { result };
            for &dependent in &nodes[at].dependents {
                waiting[dependent] -= 1;
                if waiting[dependent] == 0 {
                    ready.push_back(dependent);
                }
            }
        }
        let (mut reports, mut gaps) = (Vec::new(), Vec::new());
        for (node, result) in nodes.iter().zip(results) {
            match result {
                Ok(items) => reports.extend(items),
                Err(fault) => gaps.push(Gap { kinds: node.source().yields.clone(), fault }),
            }
        }
        Listing { items: item::merge(reports), gaps }
    }
}
