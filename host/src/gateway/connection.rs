//! A provider with its credential, and the account that this belongs to.

use std::sync::Arc;

use anyhow::Result;
use futures::FutureExt;

use super::renewal::Renewing;
use super::retry::{GivenUp, Repeat};
use super::{Answer, SendError, Transport};
use crate::exit::bad_input;
use crate::provider::{self, Account, Call, Credential, Issued, Provider, Setup};
use crate::scope::Place;
use crate::text::clean;

pub struct Connection {
    pub transport: Arc<Transport>,
    pub provider: Box<dyn Provider>,
    pub credential: Arc<Renewing<Arc<Credential>>>,
    pub account: Account,
    pub place: Place,
}

impl Connection {
    pub async fn open(transport: Arc<Transport>, setup: &Setup<'_>) -> Result<Self> {
        let Setup { name, choice, .. } = *setup;
        let provider = (provider::vendor(name).open)(setup).await?;
        let (credential, account) = (transport.credential(name, choice), Account::default());
        let mut connection = Self { transport, provider, credential, place: account.place(name), account };
        connection.fetch().await.map_err(|error| bad_input!("{}", clean(&format!("{error:#}"))))?;
        connection.account = connection.identify().await?;
        connection.place = connection.account.place(name);
        Ok(connection)
    }

    pub async fn send(&self, call: &Call, repeat: Repeat) -> Answer {
        match self.persist(call, repeat, &|| self.current().boxed()).await {
            Ok(received) => {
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

    async fn identify(&self) -> Result<Account> {
        let Some(request) = self.provider.account_request() else { return self.provider.account(None) };
        let call = Call::read("asking for the account", request);
        self.provider.route(&call)?;
        match self.persist(&call, Repeat::Freely, &|| self.current().boxed()).await {
            Ok(received) => self.provider.account(Some(&received)),
            Err(GivenUp::Rejected(_, Some(received))) => self.provider.account(Some(&received)),
            Err(GivenUp::Rejected(cause, None)) => Err(bad_input!("{cause}")),
            Err(GivenUp::Failed(error)) => Err(error.into()),
        }
    }

    async fn fetch(&self) -> Result<Arc<Credential>> {
        let fresh = async {
            let Issued { value, lasts } = self.provider.fetch().await?;
            Ok(Issued { value: Arc::new(value), lasts })
        };
        self.credential.get(fresh).await
    }

    async fn current(&self) -> Result<Arc<Credential>, String> {
        self.fetch().await.map_err(|error| {
            clean(&format!("the credentials have expired, and cannot be renewed ({error:#}). Sign in, and run again"))
        })
    }
}
