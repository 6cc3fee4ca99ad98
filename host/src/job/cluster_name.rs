//! From the name that was typed to the cluster that was meant, or a refusal.

use std::sync::Arc;

use anyhow::Result;

use super::Job;
use crate::cli::{self, CloudOptions, Target};
use crate::exit::bad_input;
use crate::item::Claim;
use crate::plugin::source::built_in;
use crate::provider::context_name;
use crate::session::{Cluster, Session};
use crate::text;

/// The longest DNS name.
const LONGEST: usize = 253;

/// The cluster that the user named.
pub struct Named {
    pub name: String,
    /// The account that its ARN gave.
    account: Option<String>,
}

/// From `--cluster`, or else kOps' variable. A context's name fills in the flags that it implies.
pub fn typed(target: &mut Target, cloud: &mut CloudOptions) -> Result<Named> {
    let typed = target.cluster.clone().or_else(|| text::variable("KOPS_CLUSTER_NAME"));
    let Some((own, place)) = typed.as_deref().and_then(|typed| context_name::parse(typed.trim())) else {
        if target.plugins.is_empty() {
            return Err(bad_input!("no plugin is named. Give --plugin with {}", cli::plugin_choices()));
        }
        let absent = || bad_input!("no cluster is named. Give --cluster NAME; `khost clusters` lists them");
        return Ok(Named { name: parse(&typed.ok_or_else(absent)?)?, account: None });
    };
    let is_rival = |name: &&String| {
        context_name::all().any(|known| known.plugin != own && known.plugin.eq_ignore_ascii_case(name))
    };
    let mut plugin = target.plugins.iter().find(is_rival).cloned();
    let mut project = cloud.projects.pop();
    for (name, flag, implied) in [
        ("--plugin", &mut plugin, Some(own)),
        ("--region", &mut target.region, Some(place.region)),
        ("--project", &mut project, place.project),
    ] {
        let Some(implied) = implied else { continue };
        let given = flag.get_or_insert_with(|| implied.into());
        if !given.trim().eq_ignore_ascii_case(implied) {
            return Err(bad_input!("--cluster implies {name} {implied}, and not `{given}`. Leave {name} out"));
        }
    }
    cloud.projects.extend(project);
    cloud.member = place.account.map(String::from).or(cloud.member.take());
    // A file or an address may stand in for the built-in plugin.
    if target.plugins.iter().all(|name| built_in(name).is_ok()) {
        target.plugins.insert(0, own.into());
    }
    Ok(Named { name: parse(place.cluster)?, account: place.account.map(String::from) })
}

impl Named {
    /// Signs in, unless the name is a resource's id or the credentials are another account's.
    pub async fn connect(&self, job: &Job, region: Option<&str>) -> Result<Session> {
        let Self { name, account } = self;
        for plugin in &job.host.plugins {
            // A plugin that fails here fails its listing too, which says more.
            if let Ok(Some(kind)) = job.stop.or(plugin.component.kind_of(name.clone())).await? {
                let plugin = &plugin.source;
                return Err(bad_input!(
                    "`{name}` is the id of a {kind}, and not a cluster's name. `khost why {name} --plugin {plugin}` \
                     says what holds it"
                ));
            }
        }
        let session = job.connect(region, name).await?;
        match account.as_ref().zip(session.setting("account")) {
            Some((meant, own)) if *meant != own => {
                Err(bad_input!("this is the account {own}, and the cluster is in {meant}. Check your credentials"))
            }
            _ => Ok(session),
        }
    }
}

/// Whether a cluster's name may hold it.
pub fn is_allowed(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || "-_.".contains(letter)
}

pub fn parse(typed: &str) -> Result<String> {
    // With or without the root's dot, it is the same DNS name.
    let name = typed.trim().trim_end_matches('.');
    let cause = if name.is_empty() {
        "is empty. Give its full name; `khost clusters` lists them"
    } else if name.contains(['*', '?', '[']) {
        "holds a wildcard. Give one cluster's full name, or use `khost sweep --match`"
    } else if name.len() > LONGEST {
        "is over the limit of 253 characters"
    } else if name.starts_with('.') || !name.chars().all(is_allowed) {
        "is not one of letters, digits, hyphens, underscores and dots. `khost clusters` lists the names, and `khost why` \
         takes a resource's id"
    } else {
        return Ok(name.into());
    };
    Err(bad_input!("the cluster name `{}` {cause}", text::clean(typed)))
}

/// Tags tell `Prod` from `prod`, while DNS and IAM do not. So a name in the wrong case would find a
/// part of the cluster or none of it; and folding it could delete a cluster that was not meant.
pub async fn check_capitals(cluster: &Cluster<'_>) -> Result<()> {
    let lower = cluster.name.to_lowercase();
    if lower == cluster.name {
        return Ok(());
    }
    let names = cluster.session.cluster_names(&Arc::default()).await?;
    if names.contains(&cluster.name) {
        return Ok(());
    }
    // The oldest clusters' leftovers have no tag to be listed by.
    let folded = cluster.session.cluster(&lower);
    let untagged = async || folded.list_sharing(&Arc::default()).await.items.iter().any(|it| it.claim == Claim::Owned);
    match names.iter().find(|name| name.eq_ignore_ascii_case(&lower)) {
        Some(meant) => Err(wrong_case(&cluster.name, meant)),
        None if untagged().await => Err(wrong_case(&cluster.name, &lower)),
        None => Ok(()),
    }
}

/// After a listing that found nothing.
pub async fn explain_absence(cluster: &Cluster<'_>, leftovers: bool) -> Result<()> {
    // Only a hint hangs on this, and the listing itself was complete.
    let names = cluster.session.cluster_names(&Arc::default()).await.unwrap_or_default();
    let others = || names.iter().map(String::as_str).filter(|name| *name != cluster.name);
    if let Some(meant) = others().find(|name| name.eq_ignore_ascii_case(&cluster.name)) {
        return Err(wrong_case(&cluster.name, meant));
    }
    let sought = if leftovers { "no leftovers" } else { "nothing" };
    let hint = if leftovers && names.contains(&cluster.name) {
        String::new()
    } else {
        text::suggest_several(&cluster.name, others())
    };
    text::note(format_args!("Found {sought} of {}.{hint}", cluster.name));
    Ok(())
}

fn wrong_case(typed: &str, meant: &str) -> anyhow::Error {
    bad_input!("there is no cluster `{typed}`, but there is `{meant}`. Letter case matters: give --cluster {meant}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_trimmed_or_refused() {
        assert_eq!(parse(" dev.example.com.\r").unwrap(), "dev.example.com");
        for name in ["", ".", " ", "*", "dev-?", "a b", "a,b", ".example.com", "a/b", &"a".repeat(254)] {
            assert!(parse(name).is_err(), "{name}");
        }
    }
}
