//! One cluster of a session, as the engine sees it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::{Arc, Once};

use anyhow::Result;
use khost_engine::listing::Listing;

use super::region::Session;
use crate::discovery::Sought;
use crate::gateway::SharedReads;
use crate::item::{Claim, Fault, Item, Key, Watch};
use crate::plan::file::{Origin, PluginUsed};
use crate::plan::{Action, Cause, Plan, Policy};
use crate::plugin::Connected;
use crate::stop::Stop;
use crate::teardown::journal::Journal;
use crate::teardown::ledger::{Ledger, Record};
use crate::teardown::{Answers, Cadence, Cloud, Event, Memory, Teardown};
use crate::{config, text};

pub struct Cluster<'a> {
    pub session: &'a Session,
    pub name: String,
}

impl Session {
    pub fn cluster(&self, name: &str) -> Cluster<'_> {
        Cluster { session: self, name: name.into() }
    }

    /// The clusters that have a journal here.
    pub fn journalled(&self) -> BTreeSet<String> {
        let Some(folder) = self.journal_folder() else { return BTreeSet::new() };
        self.plugins.iter().flat_map(|plugin| Journal::clusters(&folder, &journal_place(plugin))).collect()
    }

    fn journal_folder(&self) -> Option<PathBuf> {
        config::state_folder().filter(|_| self.live)
    }
}

impl Cluster<'_> {
    pub fn origin(&self) -> Origin {
        let used = |it: &Arc<Connected>| PluginUsed {
            name: it.plugin.manifest.name.clone(),
            source: it.plugin.source.clone(),
            sha256: it.plugin.sha256.clone(),
            settings: it.settings.clone(),
        };
        let [account, project, region] = ["account", "project", "region"].map(|name| self.session.setting(name));
        Origin {
            cluster: self.name.clone(),
            account,
            project,
            region,
            role: self.session.role.clone(),
            plugins: self.session.plugins.iter().map(used).collect(),
        }
    }

    /// What the journals know, and what a saved plan approved.
    pub fn recall(&self, policy: &Policy) -> Result<Memory> {
        let mut memory = Memory::default();
        self.journals().iter().try_for_each(|journal| journal.recall(&mut memory))?;
        let approved = policy.approved.iter().flatten().filter(|(_, entry)| entry.action == Action::Delete);
        memory.items.extend(approved.map(|(key, entry)| (key.clone(), entry.item.clone())));
        let adopt = |items: BTreeMap<Key, Arc<Item>>| {
            items.into_iter().filter_map(|(key, item)| Some((key, self.session.adopt(&item)?))).collect()
        };
        Ok(Memory { items: adopt(memory.items), gone: adopt(memory.gone), ..memory })
    }

    /// Runs a teardown under the cluster's journals.
    pub async fn tear_down(
        &self,
        policy: &Policy,
        stop: &Stop,
        plan: Plan,
        ledger: &mut Ledger,
        show: impl Fn(&Event),
    ) {
        let (journals, _member) = (self.journals(), self.session.turns.join());
        let observe = |event: Event| {
            for journal in &journals {
                journal.observe(&event).unwrap_or_else(|error| warn_once(journal, &error));
            }
            show(&event);
        };
        Teardown { cloud: self, policy, stop, observe: &observe }.run(plan, ledger).await;
        if !ledger.is_done() {
            return;
        }
        // A later run may need the journal to find the data that stays, or the rest of the cluster, or to
        // leave alone what people moved.
        let is_put_off =
            |it: &Record| it.entry.cause == Some(Cause::Data) || policy.leftovers && it.entry.cause.is_some();
        if !ledger.records.values().any(is_put_off) && ledger.superseded().is_empty() {
            journals.iter().for_each(Journal::remove);
        }
        let mut items = ledger.records.values().map(|record| &record.entry.item);
        let has_namesake = items.any(|item| item.traits.global && item.claim == Claim::Shared);
        let is_nameless = self.session.plugins.iter().any(|plugin| !plugin.gateway.names_account());
        if has_namesake && ledger.has_acted() || is_nameless && policy.digest.is_some() {
            journals.iter().for_each(|journal| journal.note_finished(policy.digest.as_deref().unwrap_or_default()));
        }
    }

    /// Lists with reads that other calls of the same moment share.
    pub async fn list_sharing(&self, reads: &Arc<SharedReads>) -> Listing {
        let sought = Sought::from([(self.name.clone(), Vec::new())]);
        self.session.list(&sought, true, reads).await.listings.remove(&self.name).unwrap_or_default()
    }

    fn journals(&self) -> Vec<Journal> {
        let Some(folder) = self.session.journal_folder() else { return Vec::new() };
        let journal = |it: &Arc<Connected>| {
            Journal::new(&folder, &[journal_place(it), vec![self.name.clone()]].concat(), it.kinds().cloned().collect())
        };
        self.session.plugins.iter().map(journal).collect()
    }

    fn owner(&self, item: Option<&Arc<Item>>) -> Result<&Connected, Fault> {
        let owner = item.and_then(|item| self.session.owner(&item.key.kind));
        owner.ok_or_else(|| Fault::Other("no plugin declares this kind".into()))
    }
}

fn journal_place(Connected { author, settings, .. }: &Connected) -> Vec<String> {
    // Any file can take any name, and must not leave items for other code to delete.
    let writer = if author.built_in { author.name.clone() } else { format!("{}:{}", author.name, author.sha256) };
    // Every setting counts, since one may choose between two clusters of a name.
    [writer].into_iter().chain(settings.values().cloned()).collect()
}

/// The order of deletion keeps evidence to the last, so a teardown can do without a journal.
fn warn_once(journal: &Journal, error: &std::io::Error) {
    static WARNED: Once = Once::new();
    let path = journal.path().display();
    WARNED.call_once(|| {
        text::note(format_args!("warning: cannot write the journal {path}: {error}. Set XDG_STATE_HOME"))
    });
}

impl Cloud for Cluster<'_> {
    fn max_batch(&self, kind: &str) -> usize {
        let declared = self.session.owner(kind).and_then(|owner| owner.plugin.manifest.kind(kind));
        declared.map_or(1, |kind| kind.max_batch as usize)
    }

    fn cadence(&self, kind: &str) -> Cadence {
        self.session.owner(kind).unwrap_or(&self.session.plugins[0]).gateway.cadence()
    }

    fn is_live(&self) -> bool {
        self.session.live
    }

    async fn list(&self, remembered: Vec<Arc<Item>>) -> Listing {
        let list_all = async |sought: &Sought| self.session.list(sought, false, &Arc::default()).await.listings;
        self.session.turns.list(&self.name, remembered, list_all).await
    }

    async fn delete(&self, items: Vec<Arc<Item>>) -> Answers {
        self.owner(items.first())?.delete(&self.name, items).await
    }

    async fn poll(&self, watches: Vec<Watch>) -> Answers {
        self.owner(watches.first().map(|watch| &watch.item))?.poll(&self.name, watches).await
    }
}
