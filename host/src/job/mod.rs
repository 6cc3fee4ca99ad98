//! A command's flags, resolved once into what it works with.

pub mod advice;
pub mod cluster_name;
mod context_name;
pub mod holders;
pub mod safety;
pub mod surroundings;

use anyhow::Result;

use crate::cli::{CloudOptions, Global, Safety};
use crate::plan::Policy;
use crate::session::{Host, Session};
use crate::stop::Stop;

pub struct Job {
    pub stop: Stop,
    pub host: Host,
    pub policy: Policy,
}

impl Job {
    /// Loads the plugins and the rules. No request is made yet.
    pub async fn new(
        stop: Stop,
        global: &Global,
        plugins: &[String],
        cloud: &CloudOptions,
        safety: &Safety,
    ) -> Result<Self> {
        let host = stop.or(Host::load(global, plugins, cloud, &stop)).await??;
        Ok(Self { policy: safety::policy(&host, safety)?, stop, host })
    }

    /// Signs in to one region, whose listings then follow the policy. `cluster` only heads a recording.
    pub async fn connect(&self, region: Option<&str>, cluster: &str) -> Result<Session> {
        let mut session = self.stop.or(self.host.connect(region, cluster)).await??;
        session.follow(&self.policy);
        Ok(session)
    }
}
