//! A plugin's only way to a cloud: guard, audit, sign, pace, retry.

mod audit;
mod logs;
mod message;
mod pace;
mod port;
pub mod provider;
pub mod recording;
mod shared;
mod transport;
mod wait;
mod whole;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::Result;
pub use audit::Audit;
use khost_guard::{Guard, Profile};
pub use logs::Logs;
pub use message::{Answer, Response, SendError};
pub use port::{Access, Port};
pub use shared::SharedReads;
pub use transport::Transport;

use self::provider::Provider;
use self::recording::Replay;
use crate::config::ProviderConfig;
use crate::exit::bad_input;
use crate::item::Settings;
use crate::manifest::Manifest;

/// Where approved requests go.
pub enum Upstream {
    Live { provider: Provider, transport: Arc<Transport> },
    Replay(Arc<Replay>),
}

/// One provider in one region.
pub struct Gateway {
    upstream: Upstream,
    guard: Guard,
    region: String,
    logs: Arc<Logs>,
}

impl Gateway {
    pub fn new(
        provider: &str,
        config: &ProviderConfig,
        upstream: Upstream,
        settings: &Settings,
        logs: Arc<Logs>,
    ) -> Result<Self> {
        let (profile, services) = (Profile::of(provider), provider::declared(provider, config)?);
        let guard = Guard { profile, services, colons: config.colons, settings: settings.clone() };
        Ok(Self { upstream, guard, region: settings.get("region").cloned().unwrap_or_default(), logs })
    }

    /// Checks that every service which a plugin calls is built in or declared.
    pub fn admit(&self, manifest: &Manifest) -> Result<()> {
        let mut services = manifest.operations().map(|operation| &operation.service);
        services
            .try_for_each(|service| self.guard.vet_service(service))
            .map_err(|refusal| bad_input!("the plugin {} cannot run: {refusal}", manifest.name))
    }

    /// Whose credentials these are, where the provider tells: an ARN, or a service account's address.
    pub fn identity(&self) -> Option<&str> {
        match &self.upstream {
            Upstream::Live { provider, .. } => provider.identity(),
            Upstream::Replay(_) => None,
        }
    }

    /// Whether the scope tells this account from any other. If not, its `account` is only the endpoint.
    pub fn names_account(&self) -> bool {
        match &self.upstream {
            Upstream::Live { provider: Provider::Rest(rest), .. } => rest.names_account(),
            _ => true,
        }
    }

    fn region_of(&self, service: &str) -> &str {
        match &self.upstream {
            Upstream::Live { provider, .. } => provider.region_of(service),
            Upstream::Replay(_) => &self.region,
        }
    }

    /// Stops the run if a log could not be written, and returns why.
    fn halt_if_unlogged(&self) -> Option<&str> {
        let cause = self.logs.broken.get()?;
        if let Upstream::Live { transport, .. } = &self.upstream {
            transport.halt(cause);
        }
        Some(cause)
    }
}

/// No lock here is held across anything that could leave its data half changed.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
