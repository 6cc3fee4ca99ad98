//! Into another account of an organisation, by a role that the caller may assume.

use std::collections::HashSet;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use futures::FutureExt;
use futures::future::BoxFuture;

use super::Transport;
use super::connection::Connection;
use super::transport::Repeat;
use crate::provider::organisation::{Entry, Member, Organisation};
use crate::provider::{Credential, Issued, Setup};
use crate::text;

/// The caller's connection renews its own credential, so asking again costs nothing.
const ASK_AGAIN: Duration = Duration::from_secs(20);

/// The user's own sign-in. One serves every account, so that its source is asked once.
pub struct Caller {
    connection: Connection,
    organisation: &'static dyn Organisation,
}

impl Caller {
    pub async fn open(
        transport: Arc<Transport>,
        setup: &Setup<'_>,
        organisation: &'static dyn Organisation,
    ) -> Result<Self> {
        Ok(Self { connection: Connection::open(transport, setup, None).await?, organisation })
    }

    pub fn region(&self) -> Option<&String> {
        self.connection.account.settings.get("region")
    }

    pub async fn members(&self) -> Result<Vec<Member>> {
        let (mut members, mut page, mut seen) = (Vec::new(), None::<String>, HashSet::new());
        loop {
            let answer = self.connection.send(&self.organisation.list(page.as_deref()), Repeat::Freely).await;
            let (more, next) =
                self.organisation.members(&answer.context("cannot list the organisation's accounts")?)?;
            members.extend(more);
            let Some(next) = next else { return Ok(members) };
            ensure!(seen.insert(next.clone()), "the list of the organisation's accounts goes round in a circle");
            page = Some(next);
        }
    }
}

/// The source of one account's credentials.
pub struct Entrance {
    pub account: String,
    role: String,
    caller: Arc<Caller>,
    /// Settled by the first attempt, so that a role which is withdrawn later is not replaced by something stronger.
    is_by_role: OnceLock<bool>,
}

impl Entrance {
    pub fn new(caller: Arc<Caller>, account: &str, role: &str) -> Self {
        Self { account: account.into(), role: role.into(), caller, is_by_role: OnceLock::new() }
    }

    /// Boxed, since one connection here sends through another.
    pub(super) fn fetch(&self) -> BoxFuture<'_, Result<Issued<Arc<Credential>>>> {
        let Self { account, role, .. } = self;
        self.enter().map(move |it| it.with_context(|| format!("cannot assume the role {role} in {account}"))).boxed()
    }

    async fn enter(&self) -> Result<Issued<Arc<Credential>>> {
        let Self { account, role, .. } = self;
        let Caller { connection, organisation } = &*self.caller;
        if self.is_by_role.get() != Some(&false) {
            let answer =
                connection.send(&organisation.enter(&connection.account, account, role), Repeat::Freely).await?;
            match organisation.entry(&answer)? {
                Entry::Granted(issued) => {
                    self.is_by_role.get_or_init(|| true);
                    return Ok(issued);
                }
                // An organisation gives its management account no such role.
                Entry::Denied(_)
                    if connection.account.names.contains(account) && self.is_by_role.set(false).is_ok() =>
                {
                    text::note(format_args!(
                        "note: account {account} is yours and refuses {role}, so your own sign-in is used"
                    ));
                }
                Entry::Denied(cause) => {
                    bail!("{cause}. Check that the role exists and trusts you, and that you may assume it")
                }
            }
        }
        let value = connection.checked().await.map_err(|cause| anyhow!(cause))?;
        Ok(Issued { value, lasts: Some(ASK_AGAIN) })
    }
}
