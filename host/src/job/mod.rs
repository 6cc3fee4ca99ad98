//! A command's flags, resolved once into what it works with.

pub mod advice;
pub mod cluster_name;
pub mod holders;
pub mod safety;
pub mod surroundings;

use std::cell::RefCell;
use std::collections::HashSet;
use std::rc::Rc;

use anyhow::Result;

use crate::cli::{CloudOptions, Global, Safety};
use crate::exit::bad_input;
use crate::plan::Policy;
use crate::session::{Host, Session};
use crate::stop::Stop;
use crate::text;

pub struct Job {
    pub stop: Stop,
    pub host: Host,
    pub policy: Policy,
    /// Which of many accounts or projects it is for.
    pub account: Option<String>,
    warned: Rc<RefCell<HashSet<String>>>,
}

impl Job {
    /// Loads the plugins and the rules for one account. No request is made yet.
    pub async fn new(
        stop: Stop,
        global: &Global,
        plugins: &[String],
        cloud: &CloudOptions,
        safety: &Safety,
    ) -> Result<Self> {
        if cloud.projects.len() > 1 {
            return Err(bad_input!("--project is given several times, which only `clusters` and `sweep` take"));
        }
        Self::for_fleet(stop, global, plugins, cloud, safety).await
    }

    /// The same for any number of accounts.
    pub async fn for_fleet(
        stop: Stop,
        global: &Global,
        plugins: &[String],
        cloud: &CloudOptions,
        safety: &Safety,
    ) -> Result<Self> {
        let host = stop.or(Host::load(global, plugins, cloud, &stop)).await??;
        Ok(Self { policy: safety::policy(&host, safety)?, stop, host, account: None, warned: Rc::default() })
    }

    /// The part of this job that is in one account. What stops that stops no other.
    pub fn in_account(&self, id: &str) -> Self {
        let (stop, warned) = (self.stop.child(), self.warned.clone());
        Self {
            host: self.host.in_account(id, &stop),
            policy: self.policy.clone(),
            stop,
            account: Some(id.into()),
            warned,
        }
    }

    /// `line`, with its account if there are many.
    pub fn placed(&self, line: &str) -> String {
        self.account.as_ref().map_or_else(|| line.into(), |id| format!("account {id}: {line}"))
    }

    /// Says it once for each place.
    pub fn warn(&self, session: &Session, warning: &str) {
        let place = self.account.as_ref().map(|_| format!("{}: ", session.label())).unwrap_or_default();
        let line = format!("warning: {place}{warning}");
        if self.warned.borrow_mut().insert(line.clone()) {
            text::note(line);
        }
    }

    /// Signs in to one region, whose listings then follow the policy. `cluster` only heads a recording.
    pub async fn connect(&self, region: Option<&str>, cluster: &str) -> Result<Session> {
        let mut session = self.stop.or(self.host.connect(region, cluster)).await??;
        session.follow(&self.policy);
        Ok(session)
    }
}
