//! `--role`: which accounts it leads to, and the sign-in that assumes it.

use std::sync::Arc;

use anyhow::Result;
use tokio::sync::OnceCell;

use crate::exit::bad_input;
use crate::gateway::{Caller, Entrance, Transport};
use crate::plugin::Plugin;
use crate::provider::organisation::Organisation;
use crate::provider::{self, Setup};
use crate::scope::Accounts;

pub struct Role {
    pub name: String,
    /// The provider that has it. Any other of the run signs in as usual.
    pub provider: String,
    organisation: &'static dyn Organisation,
    /// The caller's own. A replay has none.
    transport: Option<Arc<Transport>>,
    caller: OnceCell<Arc<Caller>>,
}

impl Role {
    pub fn new(name: &str, plugins: &[Plugin], transport: Option<Arc<Transport>>) -> Result<Self> {
        let mut providers = plugins.iter().map(|plugin| &plugin.manifest.provider);
        let (provider, organisation) =
            providers.find_map(|name| Some((name.clone(), provider::vendor(name).organisation?))).ok_or_else(|| {
                bad_input!("--role: this plugin's provider has no roles. For several projects, repeat --project")
            })?;
        organisation.check_role(name.trim())?;
        Ok(Self { name: name.trim().into(), provider, organisation, transport, caller: OnceCell::new() })
    }

    /// The accounts that `--account` names. With `is_alone` there is no other provider whose ids it could hold.
    pub fn named(&self, accounts: &Accounts, is_alone: bool) -> Result<Vec<String>> {
        let (own, other): (Vec<_>, Vec<_>) = accounts.named().cloned().partition(|id| self.organisation.is_account(id));
        match other.first().filter(|_| is_alone) {
            Some(id) => Err(bad_input!("--account {id} is not an account's id. Check it for a lost digit")),
            None => Ok(own),
        }
    }

    pub async fn sign_in(&self, setup: &Setup<'_>) -> Result<Arc<Caller>> {
        let transport = self.transport.clone().ok_or_else(|| bad_input!("a replay has no organisation"))?;
        Caller::open(transport, setup, self.organisation).await.map(Arc::new)
    }

    /// Makes this the sign-in that enters every account. Without one, the first entrance signs in where it is.
    pub fn adopt(&self, caller: Arc<Caller>) -> Arc<Caller> {
        let _ = self.caller.set(caller.clone());
        caller
    }

    pub async fn entrance(&self, account: &str, setup: &Setup<'_>) -> Result<Arc<Entrance>> {
        // An account that the lists bar is not even entered.
        setup.accounts.admit(&self.provider, &[account.to_owned()])?;
        let caller = self.caller.get_or_try_init(|| self.sign_in(setup)).await?;
        Ok(Arc::new(Entrance::new(caller.clone(), account, &self.name)))
    }

    /// Where the caller signed in, if it has.
    pub fn region(&self) -> Option<String> {
        self.caller.get()?.region().cloned()
    }
}
