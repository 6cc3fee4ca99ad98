//! A provider with its credential, and the account that this belongs to.

use std::sync::Arc;

use anyhow::{Result, bail};
use futures::FutureExt;

use super::transport::{ACCOUNT_READ, GivenUp, Repeat, Sender};
use super::{Answer, Entrance, SendError, Transport};
use crate::exit::bad_input;
use crate::provider::{self, Account, Call, Credential, Issued, Received, Setup, Verdict};
use crate::text::{self, clean};

pub struct Connection {
    pub sender: Sender,
    pub account: Account,
    /// Where its credentials come from, if not from the provider.
    entrance: Option<Arc<Entrance>>,
    /// The last credential that is known to be the account's.
    checked: tokio::sync::Mutex<Arc<Credential>>,
}

impl Connection {
    pub async fn open(transport: Arc<Transport>, setup: &Setup<'_>, entrance: Option<Arc<Entrance>>) -> Result<Self> {
        let provider = (provider::vendor(setup.name).open)(setup).await?;
        let sender = Sender::new(transport, provider, setup.name, setup.choice);
        let mut connection = Self { sender, account: Account::default(), entrance, checked: Default::default() };
        connection.fetch().await.map_err(|error| bad_input!("{}", clean(&format!("{error:#}"))))?;
        let (account, credential) = connection.identify().await?;
        if let Some(meant) = connection.entrance.as_ref().map(|it| &it.account).filter(|it| !account.names.contains(it))
        {
            bail!(
                "the role led to the account {}, and not to {meant}. Nothing was done there",
                account.place("").account
            );
        }
        connection.sender.place = account.place(setup.name);
        Ok(Self { account, checked: credential.into(), ..connection })
    }

    pub async fn send(&self, call: &Call, repeat: Repeat) -> Answer {
        if let Some(response) = self.sender.provider.own_answer(call) {
            return Ok(response);
        }
        match self.exchange(call, repeat).await {
            Ok(received) => {
                let mut response = received.response;
                self.sender.provider.withhold_secrets(call, &mut response);
                Ok(response)
            }
            Err(GivenUp::Failed(error)) => Err(error),
            Err(GivenUp::Rejected(cause, _)) => {
                self.halt(&cause);
                Err(SendError::Unanswered(cause))
            }
        }
    }

    /// After a refusal that could be about the credential or about the call, finds out which.
    async fn exchange(&self, call: &Call, repeat: Repeat) -> Result<Received, GivenUp> {
        let (sender, signer) = (&self.sender, || self.checked().boxed());
        let (received, credential) = sender.persist(call, repeat, &signer).await?;
        let is_refusal = received.response.status >= 400 && call.region.is_none();
        let is_unclear = is_refusal && matches!(sender.provider.classify(call, &received), Some(Verdict::Denied(_)));
        let Some(proof) = sender.proof.get().filter(|_| is_unclear) else { return Ok(received) };
        let (_, accepted) = sender.persist(proof, Repeat::Freely, &signer).await?;
        Ok(if accepted == credential { received } else { sender.persist(call, repeat, &signer).await?.0 })
    }

    /// Ends the run for a cause that is no one kind's, and that every further request would meet.
    pub fn halt(&self, cause: &str) {
        self.sender.transport.stop.fire(cause.into());
    }

    /// Asks whose the present credential is, and returns that credential too.
    async fn identify(&self) -> Result<(Account, Arc<Credential>)> {
        let Some(request) = self.sender.provider.account_request() else {
            let credential = self.fetch().await?;
            return Ok((self.sender.provider.account(credential.grant.as_ref())?, credential));
        };
        let call = Call::read(ACCOUNT_READ, request);
        self.sender.provider.route(&call)?;
        match self.sender.persist(&call, Repeat::Freely, &|| self.current().boxed()).await {
            Ok((received, credential)) => Ok((self.sender.provider.account(Some(&received))?, credential)),
            // The provider words its refusal best.
            Err(GivenUp::Rejected(cause, received)) => {
                let worded = received.and_then(|received| self.sender.provider.account(Some(&received)).err());
                Err(worded.unwrap_or_else(|| bad_input!("{cause}")))
            }
            Err(GivenUp::Failed(error)) => Err(error.into()),
        }
    }

    /// The present credential, once it is known to be the account's. Its source may have moved on to another.
    pub async fn checked(&self) -> Result<Arc<Credential>, String> {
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
                self.sender.place.account,
                other.place("").account
            ),
            Err(error) => format!("the credentials changed during the run, and their account is not known: {error:#}"),
        };
        self.halt(&clean(&cause));
        Err(cause)
    }

    async fn fetch(&self) -> Result<Arc<Credential>> {
        let fresh = async {
            let issued = match &self.entrance {
                Some(entrance) => entrance.fetch().await?,
                None => self
                    .sender
                    .provider
                    .fetch()
                    .await
                    .map(|it| Issued { value: Arc::new(it.value), lasts: it.lasts })?,
            };
            self.sender.keys.note(&issued.value);
            Ok(issued)
        };
        self.sender.keys.credential.get(fresh).await
    }

    async fn current(&self) -> Result<Arc<Credential>, String> {
        self.fetch().await.map_err(|error| {
            // A command that fails may print any secret, and plugins get to see what is returned here.
            self.sender.keys.explained.get_or_init(|| {
                let cause = self.sender.keys.redact(format!("{error:#}").into());
                text::note(format_args!("warning: {}", clean(&String::from_utf8_lossy(&cause))));
            });
            "the credentials have expired, and cannot be renewed. Sign in, and run again".into()
        })
    }
}
