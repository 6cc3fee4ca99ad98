//! Finds out what a report says of the account and of the caller.

use std::pin::pin;
use std::time::Duration;

use anyhow::Result;
use futures::future::{Either, select};
use jiff::Timestamp;

use super::Job;
use crate::plan::file::Stamp;
use crate::report::Context;
use crate::session::Session;

/// How long finished work waits for the alias, which is only a courtesy.
const ALIAS_GRACE: Duration = Duration::from_secs(2);

/// Does `work`, and meanwhile reads the account's alias.
pub async fn alongside<T>(job: &Job, session: &Session, work: impl Future<Output = T>) -> Result<(T, Context)> {
    let (done, alias) = match select(pin!(job.stop.or(work)), pin!(alias(session))).await {
        Either::Left((done, alias)) => (done, tokio::time::timeout(ALIAS_GRACE, alias).await.ok().flatten()),
        Either::Right((alias, work)) => (work.await, alias),
    };
    let (configuration, leftovers) = (job.host.config.files.clone(), job.policy.leftovers);
    Ok((done?, Context { alias, configuration, leftovers, ..Context::default() }))
}

/// From a built-in plugin only, since any other could call production a sandbox.
async fn alias(session: &Session) -> Option<String> {
    let plugin = session.plugins.first().filter(|plugin| plugin.author.built_in)?;
    plugin.alias().await.ok().flatten()
}

/// For a plan that is saved now.
pub fn stamp(session: &Session, context: &Context) -> Stamp {
    Stamp {
        created: Some(format!("{:.0}", Timestamp::now())),
        identity: session.plugins.iter().find_map(|plugin| plugin.gateway.identity()).map(String::from),
        account_alias: context.alias.clone(),
    }
}
