//! Loaded plugins joined to their providers: what every command that reaches a cloud starts from.

mod cluster;
mod region;
mod role;
mod turns;

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::Result;
use futures::future::try_join_all;
use tokio::sync::Semaphore;

pub use self::cluster::Cluster;
pub use self::region::{Blind, Session, failure};
pub use self::role::Role;
use crate::cli::{CloudOptions, Global};
use crate::config::Config;
use crate::exit::{BadInput, bad_input};
pub use crate::gateway::Wire;
use crate::gateway::recording::{Recorder, Replay};
use crate::gateway::{Audit, Caller, Gateway, Logs, Transport};
use crate::item::Settings;
use crate::manifest::{Manifest, Setting};
use crate::plugin::source::Grants;
use crate::plugin::{Connected, Plugin};
use crate::provider::Setup;
pub use crate::scope::Accounts;
use crate::scope::{Choice, tidy};
use crate::stop::Stop;
use crate::{provider, text};

/// Settings that the host fills in, and that `--set` may therefore not.
pub const HOST_SETTINGS: [&str; 4] = ["account", "partition", "project", "region"];

/// Calls into plugins that one of many accounts may have under way: a quarter of the sandbox's. Otherwise a throttled
/// account would fill it, and hold up the others.
const CALLS_IN_ACCOUNT: usize = 32;

/// The part of a run that is the same in every region.
pub struct Host {
    pub config: Arc<Config>,
    pub plugins: Vec<Arc<Plugin>>,
    pub logs: Arc<Logs>,
    pub wire: Wire,
    pub accounts: Arc<Accounts>,
    pub role: Option<Arc<Role>>,
    /// The account to assume it in, where `--account` does not tell.
    member: Option<String>,
    choice: Choice,
    chosen: Settings,
    calls: Arc<Semaphore>,
}

fn any_region(plugin: &Plugin) -> Option<&'static str> {
    provider::vendor(&plugin.manifest.provider).any_region
}

impl Host {
    /// Loads and vets every plugin. No request is made yet.
    pub async fn load(global: &Global, sources: &[String], options: &CloudOptions, stop: &Stop) -> Result<Self> {
        let config = Config::load(global.config.as_deref())?;
        let (replay, request_time, halt) = (options.replay.clone(), config.limits.request_time(), stop.clone());
        let wire = tokio::task::spawn_blocking(move || match replay {
            Some(path) => Ok(Wire::Replay(Arc::new(Replay::load(&path)?))),
            None => Transport::new(request_time, halt).map(|transport| Wire::Live(Arc::new(transport))),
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
        // Before any provider is signed in to, or any file is written.
        for plugin in plugins.iter().filter(|_| options.replay.is_none()) {
            config.check_trusted(&plugin.manifest.provider)?;
        }
        let wire = wire.await??;
        if let Some(path) = &options.replay {
            text::note(format_args!("Replaying {}. Nothing reaches a cloud.", path.display()));
        }
        let audit = options.audit.as_deref().map(Audit::open).transpose()?;
        let recorder = options.record.as_deref().map(Recorder::create).transpose()?;
        // The caller's credentials may fail while those that it has obtained are still good.
        let own = if let Wire::Live(transport) = &wire { Some(Arc::new(transport.apart(stop.child()))) } else { None };
        let role = options.role.as_deref().map(|name| Role::new(name, &plugins, own)).transpose()?;
        Ok(Self {
            accounts: Arc::new(Accounts::new(&options.accounts, &config)),
            role: role.map(Arc::new),
            member: options.member.clone(),
            config: Arc::new(config),
            plugins: plugins.into_iter().map(Arc::new).collect(),
            logs: Arc::new(Logs::new(audit, recorder)),
            wire,
            choice: Choice {
                region: None,
                project: options.projects.first().map(|project| tidy(project)),
                profile: options.profile.as_deref().map(|profile| profile.trim().into()),
            },
            chosen: options.settings.iter().cloned().collect(),
            calls: Arc::new(Semaphore::new(Semaphore::MAX_PERMITS)),
        })
    }

    /// The same in one of many accounts or projects. It shares nothing that is read, paced or signed with.
    pub fn in_account(&self, id: &str, stop: &Stop) -> Self {
        let choice = match &self.role {
            Some(role) => Choice { region: role.region(), ..self.choice.clone() },
            None => Choice { project: Some(id.into()), ..self.choice.clone() },
        };
        Self {
            config: self.config.clone(),
            plugins: self.plugins.clone(),
            logs: self.logs.clone(),
            wire: self.wire.apart(stop.clone()),
            accounts: self.accounts.clone(),
            role: self.role.clone(),
            member: Some(id.into()),
            choice,
            chosen: self.chosen.clone(),
            calls: Arc::new(Semaphore::new(CALLS_IN_ACCOUNT)),
        }
    }

    /// Signs in as the user, in order to assume the role. The lists of accounts do not apply, since nothing is deleted so.
    pub async fn caller(&self, role: &Role, region: Option<&str>) -> Result<Arc<Caller>> {
        let (name, choice) = (&role.provider, &Choice { region: region.map(tidy), ..self.choice.clone() });
        let config = &self.config.provider(name, self.is_live());
        role.sign_in(&Setup { name, choice, config, accounts: &self.accounts }).await
    }

    /// The one account that the role is assumed in.
    fn member(&self, role: &Role) -> Result<String> {
        let is_alone = self.plugins.iter().all(|plugin| plugin.manifest.provider == role.provider);
        match (&self.member, &role.named(&self.accounts, is_alone)?[..]) {
            (Some(id), _) | (None, [id]) => Ok(id.clone()),
            _ => Err(bad_input!("--role needs to know where. Name one account with --account")),
        }
    }

    /// Finds each provider's credentials. `cluster` only heads a recording.
    pub async fn connect(&self, region: Option<&str>, cluster: &str) -> Result<Session> {
        let region = region.map(tidy);
        // A plugin file may read the region without declaring it.
        let has_no_regions = |plugin: &Arc<Plugin>| {
            plugin.is_built_in() && plugin.manifest.settings.iter().all(|it| it.name != "region")
        };
        if let Some(region) = region.as_ref().filter(|_| self.plugins.iter().all(has_no_regions)) {
            return Err(bad_input!("--region {region}: this plugin covers all locations at once. Leave the flag out"));
        }
        let mut choice = Choice { region: region.or(self.choice.region.clone()), ..self.choice.clone() };
        let mut gateways: HashMap<&str, Arc<Gateway>> = HashMap::new();
        let mut plugins = Vec::new();
        // Those with regions of their own first: one that they find by their conventions then holds for the others.
        let mut ordered: Vec<_> = self.plugins.iter().collect();
        ordered.sort_by_key(|plugin| any_region(plugin).is_none());
        for plugin in ordered {
            let manifest = &plugin.manifest;
            let gateway = match gateways.get(&*manifest.provider) {
                Some(known) => known.clone(),
                None => self.gateway(manifest, &choice).await?,
            };
            gateway.admit(manifest).map_err(|error| self.with_hint(manifest, error))?;
            gateways.insert(&manifest.provider, gateway.clone());
            let settings = self.settings(manifest, gateway.settings().clone())?;
            choice.region = choice.region.or_else(|| settings.get("region").cloned());
            plugins.push(Connected::new(plugin.clone(), gateway, settings, self.calls.clone()));
        }
        if let Some(recorder) = &self.logs.recorder {
            let settings = plugins.iter().map(|it| (it.plugin.manifest.name.clone(), it.settings.clone()));
            recorder.begin(cluster, settings.collect())?;
        }
        Session::new(plugins, self.is_live(), self.role.as_ref().map(|role| role.name.clone()))
    }

    async fn gateway(&self, manifest: &Manifest, choice: &Choice) -> Result<Arc<Gateway>> {
        let name = &manifest.provider;
        let config = &self.config.provider(name, self.is_live());
        let setup = Setup { name, choice, config, accounts: &self.accounts };
        let entrance = match self.role.as_ref().filter(|role| role.provider == *name && self.is_live()) {
            Some(role) => Some(role.entrance(&self.member(role)?, &setup).await?),
            None => None,
        };
        let gateway = Gateway::open(&self.wire, manifest, &setup, entrance, self.logs.clone()).await;
        let gateway = gateway.map_err(|error| self.with_hint(manifest, error))?;
        self.accounts.admit(name, gateway.account_names())?;
        Ok(Arc::new(gateway))
    }

    fn is_live(&self) -> bool {
        matches!(self.wire, Wire::Live(_))
    }

    fn with_hint(&self, manifest: &Manifest, error: anyhow::Error) -> anyhow::Error {
        let hint = self.config.hint(&manifest.provider).filter(|_| error.is::<BadInput>());
        hint.map(|hint| bad_input!("{error:#}\n{hint}")).unwrap_or(error)
    }

    /// Adds a plugin's own settings to its provider's.
    fn settings(&self, manifest: &Manifest, mut settings: Settings) -> Result<Settings> {
        for Setting { name, help, required } in &manifest.settings {
            // A script that serves several clouds may pass an empty one to a plugin that has no projects.
            if name == "project" && self.choice.project.as_deref() == Some("") {
                return Err(bad_input!("--project is empty. Give the project, or leave the flag out"));
            }
            settings.extend(self.chosen.get(name).map(|value| (name.clone(), value.clone())));
            if *required && !settings.contains_key(name) {
                let is_flag = HOST_SETTINGS.contains(&name.as_str());
                let flag = if is_flag { format!("--{name}") } else { format!("--set {name}=VALUE") };
                return Err(bad_input!("the plugin {} needs {flag} ({})", manifest.name, text::clean(help)));
            }
        }
        Ok(settings)
    }

    /// A region that every account has, in which to ask for the others.
    pub fn usual_region(&self) -> Option<&'static str> {
        self.plugins.iter().find_map(|plugin| any_region(plugin))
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
