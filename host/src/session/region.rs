//! The plugins in one region.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use anyhow::{Result, anyhow};
use khost_engine::listing::{self, Gap};

use super::turns::Turns;
use crate::discovery::{Census, Focus, Sought, Sources};
use crate::exit::bad_input;
use crate::gateway::SharedReads;
use crate::item::{Fault, Item};
use crate::plan::Policy;
use crate::plugin::Connected;
use crate::scope::Place;
use crate::text;

/// A region's clusters could not be listed.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Blind {
    message: String,
    /// For want of permission alone.
    pub is_denied: bool,
}

pub struct Session {
    pub plugins: Vec<Arc<Connected>>,
    /// Not a replay.
    pub(super) live: bool,
    /// The one that was assumed.
    pub(super) role: Option<String>,
    pub(super) turns: Turns,
    sources: Sources,
    owners: HashMap<String, Arc<Connected>>,
    focus: Focus,
    /// One for each kind that a plugin file has taken over.
    notes: Vec<String>,
}

impl Session {
    pub(super) fn new(mut plugins: Vec<Connected>, live: bool, role: Option<String>) -> Result<Self> {
        let notes = settle_kinds(&mut plugins)?;
        let plugins: Vec<_> = plugins.into_iter().map(Arc::new).collect();
        let owners = plugins.iter().flat_map(|plugin| plugin.kinds().map(|kind| (kind.clone(), plugin.clone())));
        let (owners, sources) = (owners.collect(), Sources::new(&plugins)?);
        Ok(Self { plugins, live, role, turns: Turns::default(), sources, owners, focus: Focus::default(), notes })
    }

    /// Tells every later listing what the user leaves alone, and what witnesses said.
    pub fn follow(&mut self, policy: &Policy) {
        (self.focus.leftovers, self.focus.skipped_kinds) = (policy.leftovers, policy.skip_kinds.clone());
        self.focus.witnessed = policy.testimony.for_plugins();
    }

    /// The first plugin's. Any other provider runs on top of that one.
    pub fn place(&self) -> &Place {
        self.plugins[0].gateway.place()
    }

    /// The first plugin's value of a setting.
    pub fn setting(&self, name: &str) -> Option<String> {
        self.plugins.iter().find_map(|plugin| plugin.settings.get(name).cloned())
    }

    /// On Google Cloud and Azure, the project.
    pub fn account(&self) -> Option<String> {
        self.setting("account").or_else(|| self.setting("project"))
    }

    /// Its account and its region.
    pub fn label(&self) -> String {
        text::join([self.account(), self.setting("region")].into_iter().flatten(), " ")
    }

    /// The plugin that deletes a kind.
    pub fn owner(&self, kind: &str) -> Option<&Connected> {
        self.owners.get(kind).map(Arc::as_ref)
    }

    /// An item of a journal or a saved plan, as its plugin would report it now.
    pub fn adopt(&self, item: &Item) -> Option<Arc<Item>> {
        let (owner, mut item) = (self.owner(&item.key.kind)?, item.clone());
        owner.vouch_for(&mut item);
        Some(Arc::new(item))
    }

    /// Lists these clusters in one pass. `brief` is for when nothing will be deleted.
    pub async fn list(&self, sought: &Sought, brief: bool, reads: &Arc<SharedReads>) -> Census {
        let mut census = self.read(sought, false, &Focus { brief, ..self.focus.clone() }, reads).await;
        census.listings.values_mut().for_each(|listing| listing.notes.extend(self.notes.iter().cloned()));
        census
    }

    /// The same with all of each cluster, in a run for leftovers too.
    pub async fn list_whole(&self, sought: &Sought, reads: &Arc<SharedReads>) -> Census {
        self.read(sought, false, &Focus { leftovers: false, ..self.focus.clone() }, reads).await
    }

    /// Every cluster that a plugin sees a trace of, briefly.
    pub async fn census(&self, reads: &Arc<SharedReads>) -> Result<Census> {
        let focus = Focus { brief: true, leftovers: false, ..self.focus.clone() };
        let mut census = self.read(&Sought::new(), true, &focus, reads).await;
        census.gaps.retain(|gap| !gap.is_waived(&focus.skipped_kinds));
        let blind: Vec<Gap> = census.gaps.extract_if(.., |gap| !gap.tolerated).collect();
        let Some(first) = blind.first() else { return Ok(census) };
        let message = format!("cannot list clusters: {}", listing::describe(&blind).join("; "));
        if matches!(first.fault, Fault::Invalid(_)) {
            return Err(bad_input!("{message}"));
        }
        Err(Blind { message, is_denied: blind.iter().all(|gap| matches!(gap.fault, Fault::Denied(_))) }.into())
    }

    pub async fn cluster_names(&self, reads: &Arc<SharedReads>) -> Result<BTreeSet<String>> {
        Ok(self.census(reads).await?.listings.into_keys().collect())
    }

    /// A list fails if the entry that its next page follows has gone, and khost's own deletions may still be ending.
    /// So where khost has deleted, such a failure gets a second try.
    async fn read(&self, sought: &Sought, others: bool, focus: &Focus, reads: &Arc<SharedReads>) -> Census {
        let census = self.sources.list(sought, others, focus, reads).await;
        let mut gaps = census.gaps.iter().chain(census.listings.values().flat_map(|listing| &listing.gaps));
        let has_failed = gaps.any(|gap| !gap.tolerated && matches!(gap.fault, Fault::Other(_)));
        if has_failed && !self.journalled().is_empty() {
            return self.sources.list(sought, others, focus, &Arc::default()).await;
        }
        census
    }
}

/// Gives each kind to one plugin. A file's wins over a built-in one's, so that add-ons survive khost gaining their kind.
fn settle_kinds(plugins: &mut [Connected]) -> Result<Vec<String>> {
    let mut order = Vec::from_iter(0..plugins.len());
    order.sort_by_key(|&at| plugins[at].author.built_in);
    let (mut owners, mut notes) = (HashMap::new(), Vec::new());
    for at in order {
        for kind in Vec::from_iter(plugins[at].kinds().cloned()) {
            let first = *owners.entry(kind.clone()).or_insert(at);
            if first == at {
                continue;
            }
            let (winner, loser) = (&plugins[first], &plugins[at]);
            let (first, second) = (&winner.plugin.source, &loser.plugin.source);
            if winner.author.built_in == loser.author.built_in || winner.author.provider != loser.author.provider {
                return Err(bad_input!("{first} and {second} both declare the kind {kind}. Run them apart"));
            }
            notes.push(format!("{first} takes the kind {kind} over from the built-in plugin {second}"));
            plugins[at].cede(kind);
        }
    }
    Ok(notes)
}

/// An error whose exit code follows the fault.
pub fn failure(what: &str, fault: &Fault) -> anyhow::Error {
    if matches!(fault, Fault::Invalid(_)) { bad_input!("{what}: {fault}") } else { anyhow!("{what}: {fault}") }
}
