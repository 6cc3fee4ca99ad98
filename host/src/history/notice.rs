//! What a cluster's owner is told, as docs/janitor.md describes it.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use super::line::{Address, Resource};
use super::{address, to_the_second};
use crate::fleet::Found;
use crate::item::{Claim, Item};
use crate::plan::Plan;
use crate::report::shell_line;

const VERSION: u32 = 1;
/// How much longer than the grace the notice's command keeps a cluster.
const REPRIEVE: SignedDuration = SignedDuration::from_hours(7 * 24);

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Notice<'a> {
    version: u32,
    #[serde(flatten)]
    cluster: Address,
    owner: Option<&'a str>,
    state: &'static str,
    delete_after: String,
    resources: Vec<Doomed<'a>>,
    /// None if nothing of the cluster takes a tag.
    keep_command: Option<String>,
    keep_until: Option<String>,
}

#[derive(Serialize)]
struct Doomed<'a> {
    #[serde(flatten)]
    resource: Resource,
    name: &'a str,
    /// Whether it is users' data.
    data: bool,
}

impl<'a> Notice<'a> {
    pub async fn new(found: &'a Found<'_>, delete_after: Timestamp) -> Self {
        let Found { cluster, plan, .. } = found;
        let day = delete_after.checked_add(REPRIEVE).unwrap_or(Timestamp::MAX).strftime("%Y-%m-%d").to_string();
        let keep_command = keep_command(found, &day).await;
        let doomed = |item: &'a Item| Doomed { resource: item.into(), name: &item.name, data: item.data.is_some() };
        Self {
            version: VERSION,
            cluster: address(cluster),
            owner: plan.owner.as_deref(),
            state: plan.outline.state.word(),
            delete_after: to_the_second(delete_after),
            resources: plan.deletions().map(|item| doomed(item)).collect(),
            keep_until: keep_command.is_some().then_some(day),
            keep_command,
        }
    }
}

/// `keep-until` on any one resource keeps the whole cluster.
async fn keep_command(found: &Found<'_>, day: &str) -> Option<String> {
    let (cluster, plan) = (&found.cluster, found.whole());
    // The owner will paste it into a shell, outside any sandbox.
    for plugin in cluster.session.plugins.iter().filter(|plugin| plugin.author.built_in) {
        let own = most_lasting_first(plan).filter(|item| item.author == plugin.author);
        let commands = plugin.keep_commands(&cluster.name, own.collect(), Some(day)).await.unwrap_or_default();
        if let Some(line) = commands.iter().find_map(|words| shell_line(words.iter().map(String::as_str))) {
            return Some(line);
        }
    }
    None
}

/// A tag on a node would go when the node is replaced.
fn most_lasting_first(plan: &Plan) -> impl Iterator<Item = Arc<Item>> {
    let mut own = Vec::from_iter(plan.entries.iter().enumerate().filter(|(_, it)| it.item.claim == Claim::Owned));
    own.sort_by_key(|&(at, entry)| {
        let (item, is_part) = (&entry.item, !plan.graph.takers[at].is_empty());
        // What has many users, as a network has, outlasts them.
        let users = std::cmp::Reverse(plan.graph.earlier[at].len());
        (!item.traits.control_plane, is_part, item.traits.leftover, item.traits.global, item.tags.is_empty(), users)
    });
    own.into_iter().map(|(_, entry)| entry.item.clone())
}
