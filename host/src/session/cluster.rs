//! One cluster of a session, as the engine sees it.

use std::collections::BTreeMap;
use std::sync::{Arc, Once};
use std::time::Duration;

use anyhow::Result;
use khost_engine::listing::{Gap, Listing};
use khost_guard::Dialect;

use super::region::Session;
use crate::discovery::Sought;
use crate::gateway::SharedReads;
use crate::item::{Claim, Fault, Item, Key, Watch};
use crate::plan::file::{Origin, PluginUsed};
use crate::plan::{Action, Plan, Policy};
use crate::plugin::Connected;
use crate::stop::Stop;
use crate::teardown::journal::Journal;
use crate::teardown::ledger::Ledger;
use crate::teardown::{Answers, Cadence, Cloud, Event, Memory, Teardown};
use crate::{config, text};

const CADENCE: Cadence = Cadence {
    share: 0.5,
    shortest: Duration::from_millis(200),
    longest: Duration::from_millis(1200),
    always_pending: false,
};
/// Every deletion there is an operation, so delays add up along a chain.
const GOOGLE_CADENCE: Cadence =
    Cadence { share: 0.1, longest: Duration::from_millis(700), always_pending: true, ..CADENCE };

pub struct Cluster<'a> {
    pub session: &'a Session,
    pub name: String,
}

impl Session {
    pub fn cluster(&self, name: &str) -> Cluster<'_> {
        Cluster { session: self, name: name.into() }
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
            plugins: self.session.plugins.iter().map(used).collect(),
        }
    }

    /// What the journals know, and what a saved plan approved.
    pub fn recall(&self, policy: &Policy) -> Result<Memory> {
        let mut memory = Memory::default();
        self.older_journals().iter().chain(&self.journals()).try_for_each(|journal| journal.recall(&mut memory))?;
        let approved = policy.approved.iter().flatten().filter(|(_, entry)| entry.action == Action::Delete);
        memory.items.extend(approved.map(|(key, entry)| (key.clone(), entry.item.clone())));
        let adopt = |items: BTreeMap<Key, Arc<Item>>| {
            items.into_iter().filter_map(|(key, item)| Some((key, self.session.adopt(&item)?))).collect()
        };
        Ok(Memory { items: adopt(memory.items), gone: adopt(memory.gone), started: memory.started })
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
        // After a run for leftovers, the journal may still know of something that a whole teardown needs.
        let is_whole = !policy.leftovers || ledger.records.values().all(|it| it.entry.action == Action::Delete);
        if ledger.is_done() && is_whole {
            journals.iter().chain(&self.older_journals()).for_each(Journal::remove);
            let mut items = ledger.records.values().map(|record| &record.entry.item);
            if items.any(|item| item.traits.global && item.claim == Claim::Shared) {
                journals.iter().for_each(Journal::leave_receipt);
            }
        }
    }

    /// A teardown that left a namesake's global resources makes this look like the wrong region ever after. The same
    /// command should still succeed, so with nothing to delete that refusal becomes a warning.
    pub fn excuse_if_finished(&self, listing: &mut Listing) {
        let is_refusal = |gap: &mut Gap| gap.kinds.is_empty() && matches!(gap.fault, Fault::Invalid(_));
        let is_empty = listing.items.iter().all(|item| item.claim != Claim::Owned);
        if is_empty && self.journals().iter().any(Journal::has_receipt) {
            let refusals = listing.gaps.extract_if(.., is_refusal);
            listing.notes.extend(refusals.map(|gap| format!("an earlier run finished here. Now {}", gap.fault)));
        }
    }

    /// Lists with reads that other calls of the same moment share.
    pub async fn list_sharing(&self, reads: &Arc<SharedReads>) -> Listing {
        let sought = Sought::from([(self.name.clone(), Vec::new())]);
        self.session.list(&sought, true, reads).await.listings.remove(&self.name).unwrap_or_default()
    }

    fn journals(&self) -> Vec<Journal> {
        // Any file can take any name, and must not leave items for other code to delete.
        let journal = |it: &Arc<Connected>| match it.author.built_in {
            true => self.journal(it, &it.author.name),
            false => self.journal(it, &format!("{}:{}", it.author.name, it.author.sha256)),
        };
        self.session.plugins.iter().filter_map(journal).collect()
    }

    /// Those that the first release kept for plugin files, by name alone. They are read and removed, never written.
    fn older_journals(&self) -> Vec<Journal> {
        let files = self.session.plugins.iter().filter(|it| !it.author.built_in);
        files.filter_map(|it| self.journal(it, &format!("{}:file", it.author.name))).collect()
    }

    fn journal(&self, plugin: &Connected, author: &str) -> Option<Journal> {
        let folder = config::state_folder().filter(|_| self.session.live)?;
        // Every setting counts, since one may choose between two clusters of a name.
        let settings = plugin.settings.values().map(String::as_str);
        let place = Vec::from_iter([author].into_iter().chain(settings).chain([self.name.as_str()]));
        Some(Journal::new(&folder, &place, plugin.kinds().cloned().collect()))
    }

    fn owner(&self, item: Option<&Arc<Item>>) -> Result<&Connected, Fault> {
        let owner = item.and_then(|item| self.session.owner(&item.key.kind));
        owner.ok_or_else(|| Fault::Other("no plugin declares this kind".into()))
    }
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
        match self.session.owner(kind).map(|owner| owner.plugin.manifest.dialect()) {
            Some(Dialect::Google) => GOOGLE_CADENCE,
            _ => CADENCE,
        }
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
