//! A provider with its credential, and the account that this belongs to.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use anyhow::Result;
use futures::FutureExt;

use super::transport::{GivenUp, Keys, Repeat};
use super::{Answer, SendError, Transport};
use crate::exit::bad_input;
use crate::provider::{self, Account, Call, Credential, Issued, Provider, Setup};
use crate::scope::Place;
use crate::text::clean;

pub const ACCOUNT_READ: &str = "asking for the account";

pub struct Connection {
    pub transport: Arc<Transport>,
    pub provider: Box<dyn Provider>,
    pub keys: Arc<Keys>,
    pub account: Account,
    pub place: Place,
    /// The operations that have succeeded.
    pub accepted: Mutex<HashSet<(String, String)>>,
    /// The last credential that is known to be the account's.
    checked: tokio::sync::Mutex<Arc<Credential>>,
}

impl Connection {
    pub async fn open(transport: Arc<Transport>, setup: &Setup<'_>) -> Result<Self> {
        let provider = (provider::vendor(setup.name).open)(setup).await?;
        let (keys, account) = (transport.keys(setup.name, setup.choice), Account::default());
        let (accepted, checked) = Default::default();
        let mut connection =
            Self { transport, provider, keys, place: account.place(setup.name), account, accepted, checked };
        connection.fetch().await.map_err(|error| bad_input!("{}", clean(&format!("{error:#}"))))?;
        let (account, credential) = connection.identify().await?;
        (connection.place, connection.checked) = (account.place(setup.name), credential.into());
        Ok(Self { account, ..connection })
    }

    pub async fn send(&self, call: &Call, repeat: Repeat) -> Answer {
        match self.persist(call, repeat, &|| self.checked().boxed()).await {
            Ok((received, _)) => {
                let mut response = received.response;
                self.provider.withhold_secrets(call, &mut response);
                Ok(response)
            }
            Err(GivenUp::Failed(error)) => Err(error),
            Err(GivenUp::Rejected(cause, _)) => {
                self.halt(&cause);
                Err(SendError::Unanswered(cause))
            }
        }
    }

    /// Ends the run for a cause that is no one kind's, and that every further request would meet.
    pub fn halt(&self, cause: &str) {
        self.transport.stop.fire(cause.into());
    }

    /// Asks whose the present credential is, and returns that credential too.
    async fn identify(&self) -> Result<(Account, Arc<Credential>)> {
        let Some(request) = self.provider.account_request() else {
            return Ok((self.provider.account(None)?, self.fetch().await?));
        };
        let call = Call::read(ACCOUNT_READ, request);
        self.provider.route(&call)?;
        match self.persist(&call, Repeat::Freely, &|| self.current().boxed()).await {
            Ok((received, credential)) => Ok((self.provider.account(Some(&received))?, credential)),
            // The provider words its refusal best.
            Err(GivenUp::Rejected(cause, received)) => {
                let worded = received.and_then(|received| self.provider.account(Some(&received)).err());
                Err(worded.unwrap_or_else(|| bad_input!("{cause}")))
            }
            Err(GivenUp::Failed(error)) => Err(error.into()),
        }
    }

    /// The present credential, once it is known to be the account's. Its source may have moved on to another.
    async fn checked(&self) -> Result<Arc<Credential>, String> {
        let current = self.current().await?;
        let mut checked = self.checked.lock().await;
        if *checked == current {
            return Ok(current);
        }
        let cause = match self.identify().await {
            Ok((account, credential)) if account.names == self.account.names => {
                *checked = credential.clone();
                return Ok(credential);
            }
            Ok((other, _)) => format!(
                "the credentials changed during the run, from the account {} to {}. Nothing was done there. Switch back, \
                 and run again",
                self.place.account,
                other.place("").account
            ),
            Err(error) => format!("the credentials changed during the run, and their account is not known: {error:#}"),
        };
        self.halt(&clean(&cause));
        Err(cause)
    }

    async fn fetch(&self) -> Result<Arc<Credential>> {
        let fresh = async {
            let Issued { value, lasts } = self.provider.fetch().await?;
            self.keys.note(&value);
            Ok(Issued { value: Arc::new(value), lasts })
        };
        self.keys.credential.get(fresh).await
    }

    async fn current(&self) -> Result<Arc<Credential>, String> {
        self.fetch().await.map_err(|error| {
            clean(&format!("the credentials have expired, and cannot be renewed ({error:#}). Sign in, and run again"))
        })
    }
}
