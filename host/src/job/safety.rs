//! From the safety options and the configuration to the engine's policy.

use std::sync::Arc;

use anyhow::Result;
use khost_guard::Purpose;

use crate::cli::Safety;
use crate::config::Config;
use crate::exit::bad_input;
use crate::plan::{DataRule, Policy};
use crate::session::Host;
use crate::text;
use crate::witness::terraform;

pub fn policy(host: &Host, safety: &Safety) -> Result<Policy> {
    let policy = policy_with(&host.config, safety, |typed| host.kind(typed))?;
    let kinds = || host.plugins.iter().flat_map(|plugin| &plugin.manifest.kinds);
    for rule in &policy.standing {
        warn_of_typo(&format!("the standing rule `{rule}`"), rule.kind(), kinds().map(|kind| kind.name.as_str()));
    }
    let liftable = kinds().filter(|kind| kind.permits.iter().any(|permit| permit.purpose == Purpose::Unprotect));
    let liftable: Vec<_> = liftable.map(|kind| kind.name.as_str()).collect();
    if let Some(kind) = policy.unprotect.iter().find(|kind| !liftable.contains(&kind.as_str())) {
        let others = if liftable.is_empty() { String::new() } else { format!(" It can for {}.", liftable.join(", ")) };
        return Err(bad_input!(
            "--unprotect {kind}: khost cannot lift that kind's protection.{others} Lift it yourself"
        ));
    }
    Ok(policy)
}

/// An unknown kind may be another plugin's, so only a near miss is worth a word.
pub fn warn_of_typo<'a>(source: &str, typed: Option<&str>, known: impl Iterator<Item = &'a str> + Clone) {
    let unknown = typed.filter(|typed| !known.clone().any(|kind| kind.eq_ignore_ascii_case(typed)));
    if let Some(hint) = unknown.map(|typed| text::suggest(typed, known)).filter(|hint| !hint.is_empty()) {
        text::note(format_args!("warning: {source} names no kind of this run, and keeps nothing.{hint}"));
    }
}

/// `kind` gives the kind that the user means, in its own spelling.
pub fn policy_with(config: &Config, safety: &Safety, kind: impl Fn(&str) -> Result<String>) -> Result<Policy> {
    let standing = config.protect.iter().map(|rule| rule.parse().map_err(|error| bad_input!("protect: {error}")));
    let mut policy = Policy {
        protect: safety.protect.clone(),
        standing: standing.collect::<Result<_>>()?,
        skip_kinds: safety.skip_kinds.iter().map(|typed| kind(typed)).collect::<Result<_>>()?,
        unprotect: safety.unprotect.iter().map(|typed| kind(typed)).collect::<Result<_>>()?,
        data: match (safety.delete_data, safety.keep_data) {
            (true, _) => DataRule::Delete,
            (_, true) => DataRule::Keep,
            _ => DataRule::Undecided,
        },
        owner_tags: [&config.owner_tags[..], &["owner".into()]].concat(),
        max_deletes: safety.max_deletes,
        ..Policy::default()
    };
    for path in policy.standing.iter().chain(&policy.protect).filter_map(|rule| rule.state_file()) {
        Arc::make_mut(&mut policy.testimony).extend(terraform::hear(path)?);
    }
    Ok(policy)
}
