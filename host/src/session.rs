//! Loaded plugins joined to their providers: what every command that reaches a cloud starts from.

mod accounts;
mod cluster;
mod region;
mod turns;

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::Result;
use futures::future::try_join_all;
use khost_guard::Dialect;

pub use self::accounts::Accounts;
pub use self::cluster::Cluster;
pub use self::region::{Blind, Session, failure};
use crate::cli::{CloudOptions, Global};
use crate::config::Config;
use crate::exit::bad_input;
use crate::gateway::provider::Place;
use crate::gateway::recording::{Recorder, Replay};
use crate::gateway::{Audit, Gateway, Logs, Transport, Upstream};
use crate::item::Settings;
use crate::plugin::source::Grants;
use crate::plugin::{Connected, Plugin};
use crate::stop::Stop;
use crate::text;

/// Settings that the host fills in, and that `--set` may therefore not.
pub const HOST_SETTINGS: [&str; 4] = ["account", "partition", "project", "region"];

/// The part of a run that is the same in every region.
pub struct Host {
    pub config: Config,
    pub plugins: Vec<Arc<Plugin>>,
    pub logs: Arc<Logs>,
    pub wire: Wire,
    accounts: Accounts,
    project: Option<String>,
    profile: Option<String>,
    chosen: Settings,
}

pub enum Wire {
    Live(Arc<Transport>),
    Replay(Arc<Replay>),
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
        let lock =
            if options.replay.is_some() { Grants::Optional(&global.lock) } else { Grants::Required(&global.lock) };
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
        if let Some(path) = &options.replay {
            text::note(format_args!("Replaying {}. Nothing reaches a cloud.", path.display()));
        }
        let audit = options.audit.as_deref().map(Audit::open).transpose()?;
        let recorder = options.record.as_deref().map(Recorder::create).transpose()?;
        Ok(Self {
            accounts: Accounts::new(&options.accounts, &config),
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
        // A plugin file may read the region without declaring it.
        let has_no_regions = |plugin: &Arc<Plugin>| {
            plugin.is_built_in() && plugin.manifest.settings.iter().all(|it| it.name != "region")
        };
        if let Some(region) = region.as_ref().filter(|_| self.plugins.iter().all(has_no_regions)) {
            return Err(bad_input!("--region {region}: this plugin covers all locations at once. Leave the flag out"));
        }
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
            plugins.push(Connected::new(plugin.clone(), gateway, settings));
        }
        self.accounts.check_plugins(&plugins)?;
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
