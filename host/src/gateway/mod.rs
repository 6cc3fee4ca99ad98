//! A plugin's only way to a cloud: guard, audit, pace, sign, send, retry.

mod audit;
mod connection;
mod entrance;
mod logs;
mod pace;
mod port;
pub mod recording;
mod renewal;
mod shared;
mod transport;
mod wait;
mod whole;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::Result;
use khost_guard::Guard;

pub use self::audit::Audit;
use self::connection::Connection;
pub use self::entrance::{Caller, Entrance};
pub use self::logs::Logs;
pub use self::port::{Access, Port};
use self::recording::Replay;
pub use self::shared::SharedReads;
pub use self::transport::Transport;
use crate::exit::bad_input;
use crate::item::Settings;
use crate::manifest::Manifest;
pub use crate::provider::Response;
use crate::provider::{self, Account, Setup};
use crate::scope::Place;
use crate::stop::Stop;
use crate::teardown::Cadence;

#[derive(Clone, Debug, thiserror::Error)]
pub enum SendError {
    #[error("{0}")]
    Refused(String),
    #[error("{0}")]
    Unanswered(String),
}

pub type Answer = Result<Response, SendError>;

/// What a run's requests go over.
pub enum Wire {
    Live(Arc<Transport>),
    Replay(Arc<Replay>),
}

impl Wire {
    /// The same way to the cloud for another account, which `stop` alone ends.
    pub fn apart(&self, stop: Stop) -> Self {
        match self {
            Self::Live(transport) => Self::Live(Arc::new(transport.apart(stop))),
            Self::Replay(replay) => Self::Replay(replay.clone()),
        }
    }
}

enum Upstream {
    Live(Box<Connection>),
    Replay(Arc<Replay>),
}

/// One provider in one place.
pub struct Gateway {
    upstream: Upstream,
    guard: Guard,
    account: Account,
    place: Place,
    logs: Arc<Logs>,
}

impl Gateway {
    /// Signs in to the provider that `manifest` names, or takes the account from the recording.
    pub async fn open(
        wire: &Wire,
        manifest: &Manifest,
        setup: &Setup<'_>,
        entrance: Option<Arc<Entrance>>,
        logs: Arc<Logs>,
    ) -> Result<Self> {
        let Setup { name, config, .. } = *setup;
        let (upstream, account) = match wire {
            Wire::Replay(replay) => (Upstream::Replay(replay.clone()), replay.account(&manifest.name)?),
            Wire::Live(transport) => {
                let connection = Connection::open(transport.clone(), setup, entrance).await?;
                let account = connection.account.clone();
                (Upstream::Live(Box::new(connection)), account)
            }
        };
        let (services, settings) = ((provider::vendor(name).declare)(config)?, account.settings.clone());
        let guard = Guard { profile: manifest.profile(), services, colons: config.colons, settings };
        Ok(Self { upstream, guard, place: account.place(name), account, logs })
    }

    /// Checks that every service which a plugin calls is built in or declared.
    pub fn admit(&self, manifest: &Manifest) -> Result<()> {
        let mut services = manifest.operations().map(|operation| &operation.service);
        services
            .try_for_each(|service| self.guard.service(service).map(drop))
            .map_err(|refusal| bad_input!("the plugin {} cannot run: {refusal}", manifest.name))
    }

    pub fn place(&self) -> &Place {
        &self.place
    }

    /// What plugins are told of where they are.
    pub fn settings(&self) -> &Settings {
        &self.account.settings
    }

    /// Whose credentials these are, where the provider tells: an ARN, or a service account's address.
    pub fn identity(&self) -> Option<&str> {
        self.account.caller.as_deref()
    }

    /// All that the account is known by.
    pub fn account_names(&self) -> &[String] {
        &self.account.names
    }

    /// Whether the scope tells this account from any other. If not, its `account` is only the endpoint.
    pub fn names_account(&self) -> bool {
        !self.account.names.is_empty()
    }

    /// How often to ask this provider whether a deletion has ended.
    pub fn cadence(&self) -> Cadence {
        provider::vendor(&self.place.provider).cadence
    }

    /// Stops the run if a log could not be written, and returns why.
    fn halt_if_unlogged(&self) -> Option<&str> {
        let cause = self.logs.broken.get()?;
        if let Upstream::Live(connection) = &self.upstream {
            connection.halt(cause);
        }
        Some(cause)
    }
}

/// No lock here is held across anything that could leave its data half changed.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
