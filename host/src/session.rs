//! Loaded plugins joined to their providers: what every command that reaches a cloud starts from.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, anyhow};
use futures::future::try_join_all;
use khost_guard::Dialect;

use crate::cli::{CloudOptions, Global};
use crate::config::{self, Config};
use crate::discovery::{Listing, Sources};
use crate::exit::bad_input;
use crate::gateway::provider::Place;
use crate::gateway::recording::{Recorder, Replay};
use crate::gateway::{Audit, Gateway, Logs, SharedReads, Transport, Upstream};
use crate::item::{Fault, Item, Settings, Watch};
use crate::plan::file::{Origin, PluginUsed};
use crate::plugin::{Connected, Plugin};
use crate::stop::Stop;
use crate::teardown::journal::Journal;
use crate::teardown::{Answers, Cadence, Cloud};
use crate::text;

/// Settings that the host fills in, and that `--set` may therefore not.
pub const HOST_SETTINGS: [&str; 4] = ["account", "partition", "project", "region"];

/// The part of a run that is the same in every region.
pub struct Host {
    pub config: Config,
    pub plugins: Vec<Arc<Plugin>>,
    pub logs: Arc<Logs>,
    pub wire: Wire,
    project: Option<String>,
    profile: Option<String>,
    chosen: Settings,
}

pub enum Wire {
    Live(Arc<Transport>),
    Replay(Arc<Replay>),
}

/// The plugins in one region.
pub struct Session {
    pub plugins: Vec<Arc<Connected>>,
    sources: Sources,
    owners: HashMap<String, Arc<Connected>>,
    live: bool,
}

/// One cluster of a session.
pub struct Cluster<'a> {
    pub session: &'a Session,
    pub name: String,
}

/// A flag's value, where an empty one counts as not given.
fn given(value: Option<&str>) -> Option<String> {
    value.map(str::trim).filter(|value| !value.is_empty()).map(String::from)
}

impl Host {
    /// Loads and vets every plugin. No request is made yet.
    pub async fn load(global: &Global, sources: &[String], options: &CloudOptions, stop: &Stop) -> Result<Self> {
        let config = Config::load(global.config.as_deref())?;
        let (replay, request_time, stop) = (options.replay.clone(), config.limits.request_time(), stop.clone());
        let wire = tokio::task::spawn_blocking(move || match replay {
            Some(path) => Ok(Wire::Replay(Arc::new(Replay::load(&path)?))),
            None => Transport::new(request_time, stop).map(|transport| Wire::Live(Arc::new(transport))),
        });
        // A replay reaches no cloud, so there is nothing to grant.
        let lock = Some(global.lock.as_path()).filter(|_| options.replay.is_none());
        let mut plugins = try_join_all(sources.iter().map(|source| Plugin::load(source, lock, config.limits))).await?;
        let mut seen = std::collections::HashSet::new();
        plugins.retain(|plugin| seen.insert(plugin.sha256.clone()));

        let declared = plugins.iter().flat_map(|plugin| &plugin.manifest.settings).map(|setting| setting.name.as_str());
        let declared: Vec<_> = declared.filter(|name| !HOST_SETTINGS.contains(name)).collect();
        if let Some((name, _)) = options.settings.iter().find(|(name, _)| !declared.contains(&name.as_str())) {
            let hint = text::suggest(name, declared.iter().copied());
            return Err(bad_input!("--set {name}: no plugin has that setting.{hint} See `khost plugin inspect`"));
        }
        let wire = wire.await??;
        let audit = options.audit.as_deref().map(Audit::open).transpose()?;
        let recorder = options.record.as_deref().map(Recorder::create).transpose()?;
        Ok(Self {
            config,
            plugins: plugins.into_iter().map(Arc::new).collect(),
            logs: Arc::new(Logs::new(audit, recorder)),
            wire,
            project: given(options.project.as_deref()).map(|project| project.to_lowercase()),
            profile: given(options.profile.as_deref()),
            chosen: options.settings.iter().cloned().collect(),
        })
    }

    /// Finds each provider's credentials. `cluster` only heads a recording.
    pub async fn connect(&self, region: Option<&str>, cluster: &str) -> Result<Session> {
        let region = given(region).map(|region| region.to_lowercase());
        let mut place = Place { region, project: self.project.clone(), profile: self.profile.clone() };
        let mut providers: HashMap<&str, (Arc<Gateway>, Settings)> = HashMap::new();
        let mut plugins = Vec::new();
        // AWS and Google first: a region that they find by their own conventions then holds for the others.
        let mut ordered: Vec<_> = self.plugins.iter().collect();
        ordered.sort_by_key(|plugin| plugin.manifest.dialect() == Dialect::Rest);
        for plugin in ordered {
            let manifest = &plugin.manifest;
            let (gateway, mut settings) = match providers.get(&*manifest.provider) {
                Some(known) => known.clone(),
                None => self.gateway(plugin, &place).await?,
            };
            gateway.admit(manifest)?;
            providers.insert(&manifest.provider, (gateway.clone(), settings.clone()));
            place.region = place.region.or_else(|| settings.get("region").cloned());
            for setting in &manifest.settings {
                let name = setting.name.as_str();
                settings.extend(self.chosen.get(name).map(|value| (name.to_owned(), value.clone())));
                if setting.required && !settings.contains_key(name) {
                    let flag =
                        if HOST_SETTINGS.contains(&name) { format!("--{name}") } else { format!("--set {name}=VALUE") };
                    return Err(bad_input!(
                        "the plugin {} needs {flag} ({})",
                        manifest.name,
                        text::clean(&setting.help)
                    ));
                }
            }
            plugins.push(Arc::new(Connected { plugin: plugin.clone(), gateway, settings }));
        }
        if let Some(recorder) = &self.logs.recorder {
            let settings = plugins.iter().map(|it| (it.plugin.manifest.name.clone(), it.settings.clone()));
            recorder.begin(cluster, settings.collect())?;
        }
        Session::new(plugins, matches!(self.wire, Wire::Live(_)))
    }

    async fn gateway(&self, plugin: &Plugin, place: &Place) -> Result<(Arc<Gateway>, Settings)> {
        let manifest = &plugin.manifest;
        let config = self.config.providers.get(&manifest.provider).cloned().unwrap_or_default();
        let (upstream, settings) = match &self.wire {
            Wire::Replay(replay) => {
                let absent =
                    || bad_input!("the recording is not of the plugin {}. Record it with --record", manifest.name);
                (
                    Upstream::Replay(replay.clone()),
                    replay.header.settings.get(&manifest.name).ok_or_else(absent)?.clone(),
                )
            }
            Wire::Live(transport) => {
                let (provider, settings) = transport.connect(&manifest.provider, place, &config).await?;
                (Upstream::Live { provider, transport: transport.clone() }, settings)
            }
        };
        let gateway = Gateway::new(&manifest.provider, &config, upstream, &settings, self.logs.clone())?;
        Ok((Arc::new(gateway), settings))
    }

    /// The kind that the user means, in its own spelling.
    pub fn kind(&self, typed: &str) -> Result<String> {
        let kinds = || self.plugins.iter().flat_map(|plugin| &plugin.manifest.kinds).map(|kind| kind.name.as_str());
        let typed = typed.trim();
        let found =
            kinds().find(|kind| *kind == typed).or_else(|| kinds().find(|kind| kind.eq_ignore_ascii_case(typed)));
        found.map(String::from).ok_or_else(|| {
            bad_input!("there is no kind `{typed}`.{} `khost plugin inspect` lists them", text::suggest(typed, kinds()))
        })
    }
}

impl Session {
    fn new(plugins: Vec<Arc<Connected>>, live: bool) -> Result<Self> {
        let mut owners = HashMap::new();
        for plugin in &plugins {
            for kind in &plugin.plugin.manifest.kinds {
                if let Some(other) = owners.insert(kind.name.clone(), plugin.clone()) {
                    let (first, second) = (&other.plugin.source, &plugin.plugin.source);
                    return Err(bad_input!("{first} and {second} both declare the kind {}. Run them apart", kind.name));
                }
            }
        }
        Ok(Self { sources: Sources::new(&plugins)?, plugins, owners, live })
    }

    /// The first plugin's value of a setting.
    pub fn setting(&self, name: &str) -> Option<String> {
        self.plugins.iter().find_map(|plugin| plugin.settings.get(name).cloned())
    }

    pub fn cluster(&self, name: &str) -> Cluster<'_> {
        Cluster { session: self, name: name.into() }
    }

    /// Every cluster that a plugin sees a trace of.
    pub async fn cluster_names(&self, reads: &Arc<SharedReads>) -> Result<std::collections::BTreeSet<String>> {
        let names = try_join_all(self.plugins.iter().map(|plugin| plugin.clusters(reads))).await;
        Ok(names.map_err(|fault| failure("cannot list clusters", &fault))?.into_iter().flatten().collect())
    }
}

/// An error whose exit code follows the fault.
pub fn failure(what: &str, fault: &Fault) -> anyhow::Error {
    if matches!(fault, Fault::Invalid(_)) { bad_input!("{what}: {fault}") } else { anyhow!("{what}: {fault}") }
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

    pub fn journals(&self) -> Vec<Journal> {
        let Some(folder) = config::state_folder().filter(|_| self.session.live) else { return Vec::new() };
        let journal = |it: &Arc<Connected>| {
            let manifest = &it.plugin.manifest;
            // A file that takes a built-in plugin's name must not leave items for that plugin to delete.
            let author =
                if it.plugin.is_built_in() { manifest.name.clone() } else { format!("{}:file", manifest.name) };
            // Every setting counts, since one may choose between two clusters of a name.
            let place = [&author].into_iter().chain(it.settings.values()).chain([&self.name]);
            let kinds = manifest.kinds.iter().map(|kind| kind.name.clone()).collect();
            Journal::new(&folder, &Vec::from_iter(place.map(String::as_str)), kinds)
        };
        self.session.plugins.iter().map(journal).collect()
    }

    /// Lists with reads that other listings of the same moment share.
    pub async fn list_sharing(&self, reads: &Arc<SharedReads>) -> Listing {
        self.session.sources.list(&self.name, reads).await
    }

    fn owner(&self, item: Option<&Arc<Item>>) -> Result<&Connected, Fault> {
        let owner = item.and_then(|item| self.session.owners.get(&item.key.kind));
        owner.map(Arc::as_ref).ok_or_else(|| Fault::Other("no plugin declares this kind".into()))
    }
}

impl Cloud for Cluster<'_> {
    fn max_batch(&self, kind: &str) -> usize {
        let declared = self.session.owners.get(kind).and_then(|owner| owner.plugin.manifest.kind(kind));
        declared.map_or(1, |kind| kind.max_batch as usize)
    }

    fn cadence(&self, kind: &str) -> Cadence {
        match self.session.owners.get(kind).map(|owner| owner.plugin.manifest.dialect()) {
            // Every deletion there is an operation, so delays add up along a chain; and reads have an ample quota.
            Some(Dialect::Google) => Cadence { share: 0.1, longest: Duration::from_secs(1) },
            _ => Cadence { share: 0.5, longest: Duration::from_millis(1250) },
        }
    }

    async fn list(&self) -> Listing {
        self.list_sharing(&Arc::default()).await
    }

    async fn delete(&self, items: Vec<Arc<Item>>) -> Answers {
        self.owner(items.first())?.delete(&self.name, items).await
    }

    async fn poll(&self, watches: Vec<Watch>) -> Answers {
        self.owner(watches.first().map(|watch| &watch.item))?.poll(&self.name, watches).await
    }
}
