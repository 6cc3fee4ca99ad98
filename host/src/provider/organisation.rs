//! A provider's way to list an organisation's accounts, and to enter one with the caller's credentials.

use std::sync::Arc;

use anyhow::Result;

use super::{Account, Call, Credential, Issued, Response};

/// One account of an organisation.
pub struct Member {
    pub id: String,
    /// Its state, in the provider's word, unless it is active.
    pub inactive: Option<String>,
}

/// The outcome of asking for a role.
pub enum Entry {
    Granted(Issued<Arc<Credential>>),
    /// The role is not there, or does not trust the caller. Holds the provider's words.
    Denied(String),
}

/// It writes requests and reads answers. The gateway sends them as the caller.
pub trait Organisation: Sync {
    /// Whether `id` is written as this provider's accounts are.
    fn is_account(&self, id: &str) -> bool;

    fn check_role(&self, role: &str) -> Result<()>;

    /// `page` is from the previous answer.
    fn list(&self, page: Option<&str>) -> Call;

    /// With the next page, if there is one.
    fn members(&self, answer: &Response) -> Result<(Vec<Member>, Option<String>)>;

    fn enter(&self, caller: &Account, account: &str, role: &str) -> Call;

    fn entry(&self, answer: &Response) -> Result<Entry>;
}
