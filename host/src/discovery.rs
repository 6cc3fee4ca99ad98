//! Runs the plugins' sources as a graph, side by side, for any number of clusters at once.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use anyhow::Result;
use futures::StreamExt;
use futures::stream::FuturesUnordered;
use khost_engine::listing::{self, Gap, Listing};
use khost_engine::testimony;

use crate::exit::bad_input;
use crate::gateway::SharedReads;
use crate::item::{Fault, Item};
use crate::manifest::Source;
use crate::plugin::Connected;
use crate::survey::{Finding, Query, Wanted};

/// Twenty times the largest cluster that khost is measured on.
const MOST_ITEMS: usize = 200_000;

/// What every listing of a run is told of the user's wishes.
#[derive(Clone, Default)]
pub struct Focus {
    pub brief: bool,
    pub leftovers: bool,
    pub skipped_kinds: BTreeSet<String>,
    /// What witnesses call the cluster's.
    pub witnessed: Vec<Arc<Item>>,
}

/// Clusters by name, each with what is remembered of it.
pub type Sought = BTreeMap<String, Vec<Arc<Item>>>;

/// What one pass over the account found.
#[derive(Default)]
pub struct Census {
    pub listings: BTreeMap<String, Listing>,
    /// The clusters that one source came upon and another was not asked about.
    pub partial: BTreeSet<String>,
    /// What could hide a whole cluster.
    pub gaps: Vec<Gap>,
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
    memo: RefCell<Option<String>>,
}

/// One source's answer.
#[derive(Default)]
struct Report {
    findings: BTreeMap<String, Finding>,
    gaps: Vec<Gap>,
}

impl Node {
    fn source(&self) -> &Source {
        &self.plugin.plugin.manifest.sources[self.position]
    }

    /// Only within one provider, so that what was read from one cloud cannot be posted to another; and never from
    /// a file to a built-in plugin, whose verdicts it could sway.
    fn supplies(&self, kind: &String, other: &Self) -> bool {
        let (ours, theirs) = (&self.plugin.author, &other.plugin.author);
        ours.provider == theirs.provider && (ours.built_in || !theirs.built_in) && self.source().yields.contains(kind)
    }

    fn hears_witnesses(&self) -> bool {
        self.source().needs.iter().any(|kind| kind == testimony::KIND)
    }

    /// A gap over all that it yields.
    fn gap(&self, fault: Fault, tolerated: bool) -> Gap {
        Gap { kinds: self.source().yields.clone(), fault, tolerated }
    }

    /// What the source is told of one cluster, or why it cannot be asked. Without all that it needs, it could take
    /// a borrowed thing for the cluster's.
    fn brief(&self, name: &str, remembered: &[Arc<Item>], reports: &[Report]) -> Result<Wanted, Gap> {
        let Source { needs, yields, .. } = self.source();
        let supplied = || self.suppliers.iter().filter_map(|&from| reports[from].findings.get(name));
        let hides_needed = |gap: &&Gap| gap.kinds.is_empty() || gap.kinds.iter().any(|kind| needs.contains(kind));
        if let Some(gap) = supplied().flat_map(|it| &it.gaps).filter(hides_needed).min_by_key(|gap| gap.tolerated) {
            return Err(self.gap(gap.fault.clone(), gap.tolerated));
        }
        let is_own = |item: &Item| item.author == self.plugin.author;
        let without_state = |item: &Arc<Item>| {
            if is_own(item) { item.clone() } else { Arc::new(Item { state: "null".into(), ..Item::clone(item) }) }
        };
        let needed = supplied().flat_map(|it| &it.items).filter(|item| needs.contains(&item.key.kind));
        let remembered = remembered.iter().filter(|item| is_own(item) && yields.contains(&item.key.kind));
        Ok(Wanted {
            name: name.into(),
            known: listing::merge(needed.map(without_state)),
            remembered: remembered.cloned().collect(),
        })
    }

    async fn ask(&self, query: Query, mut failed: Vec<(String, Gap)>, reads: &Arc<SharedReads>) -> Report {
        let mut report = Report::default();
        let names = Vec::from_iter(query.clusters.iter().map(|wanted| wanted.name.clone()));
        if query.others || !names.is_empty() {
            match self.plugin.discover(self.source(), query, reads).await {
                Ok(survey) => {
                    self.memo.replace(survey.memo);
                    report.findings.extend(survey.findings.into_iter().map(|it| (it.cluster.clone(), it)));
                    report.gaps = survey.gaps;
                }
                Err(fault) => {
                    report.gaps.push(self.gap(fault, false));
                    failed.extend(names.into_iter().map(|name| (name, report.gaps[0].clone())));
                }
            }
        }
        for (cluster, gap) in failed {
            report.findings.insert(cluster.clone(), Finding { cluster, gaps: vec![gap], ..Finding::default() });
        }
        report
    }
}

impl Sources {
    pub fn new(plugins: &[Arc<Connected>]) -> Result<Self> {
        let mut nodes = Vec::new();
        for plugin in plugins {
            let node = |position| Node {
                plugin: plugin.clone(),
                position,
                suppliers: Vec::new(),
                dependents: Vec::new(),
                memo: RefCell::default(),
            };
            nodes.extend((0..plugin.plugin.manifest.sources.len()).map(node));
        }
        let mut graph = petgraph::Graph::<(), ()>::new();
        let ids: Vec<_> = nodes.iter().map(|_| graph.add_node(())).collect();
        for at in 0..nodes.len() {
            let (node, needs) = (&nodes[at], &nodes[at].source().needs);
            let is_met = |kind: &String| kind == testimony::KIND || nodes.iter().any(|it| it.supplies(kind, node));
            if let Some(kind) = needs.iter().find(|kind| !is_met(kind)) {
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

    /// Lists the `sought` clusters, and with `others` every other one that has anything left.
    pub async fn list(&self, sought: &Sought, others: bool, focus: &Focus, reads: &Arc<SharedReads>) -> Census {
        let nodes = &self.nodes;
        let mut waiting: Vec<usize> = nodes.iter().map(|node| node.suppliers.len()).collect();
        let mut ready: VecDeque<usize> = (0..nodes.len()).filter(|&at| waiting[at] == 0).collect();
        let mut reports: Vec<Report> = nodes.iter().map(|_| Report::default()).collect();
        let mut running = FuturesUnordered::new();
        loop {
            for at in ready.drain(..) {
                let node = &nodes[at];
                let supplied = node.suppliers.iter().flat_map(|&from| reports[from].findings.keys());
                let (mut clusters, mut failed) = (Vec::new(), Vec::new());
                for name in BTreeSet::from_iter(sought.keys().chain(supplied)) {
                    match node.brief(name, sought.get(name).map_or(&[], Vec::as_slice), &reports) {
                        Ok(wanted) => clusters.push(wanted),
                        Err(gap) => failed.push((name.clone(), gap)),
                    }
                }
                for wanted in clusters.iter_mut().filter(|it| node.hears_witnesses() && sought.contains_key(&it.name)) {
                    wanted.known.extend(focus.witnessed.iter().cloned());
                }
                let query = Query {
                    clusters,
                    others,
                    brief: focus.brief,
                    leftovers: focus.leftovers,
                    skipped_kinds: focus.skipped_kinds.iter().cloned().collect(),
                    memo: node.memo.borrow().clone(),
                };
                running.push(async move { (at, node.ask(query, failed, reads).await) });
            }
            let Some((at, mut report)) = running.next().await else { break };
            report.findings.retain(|name, _| others || sought.contains_key(name));
            reports[at] = report;
            for &dependent in &nodes[at].dependents {
                waiting[dependent] -= 1;
                if waiting[dependent] == 0 {
                    ready.push_back(dependent);
                }
            }
        }
        self.join(sought, reports)
    }

    fn join(&self, sought: &Sought, mut reports: Vec<Report>) -> Census {
        let found = reports.iter().flat_map(|report| report.findings.keys());
        let names: BTreeSet<String> = sought.keys().chain(found).cloned().collect();
        let mut census = Census::default();
        for name in names {
            let (mut listing, mut overruled) = (Listing::default(), Vec::new());
            for (node, report) in self.nodes.iter().zip(&mut reports) {
                let Some(finding) = report.findings.remove(&name) else {
                    census.partial.insert(name.clone());
                    continue;
                };
                listing.add_outline(finding.outline, &finding.items);
                listing.installers.extend(finding.installers);
                listing.gaps.extend(finding.gaps);
                for item in finding.items {
                    if node.plugin.owns(&item.key.kind) { listing.items.push(item) } else { overruled.push(item) }
                }
            }
            if listing.items.len() > MOST_ITEMS {
                let fault = Fault::Other(format!("the listing is over the limit of {MOST_ITEMS} resources"));
                listing.gaps.push(Gap { kinds: Vec::new(), fault, tolerated: false });
                listing.items.clear();
            }
            listing.items = listing::merge(listing.items);
            if !overruled.is_empty() {
                listing.overrule(overruled);
            }
            census.listings.insert(name, listing);
        }
        census.gaps = reports.into_iter().flat_map(|report| report.gaps).collect();
        census
    }
}
