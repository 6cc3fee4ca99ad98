//! The commands that turn a `--protect` rule, which lasts for one run, into the tag that lasts.

use std::sync::Arc;

use crate::config::Config;
use crate::item::{Claim, Item};
use crate::plan::protect::Rule;
use crate::plan::{KEEP_TAG, Policy};
use crate::report::{Advice, shell_line};
use crate::session::Cluster;
use crate::teardown::ledger::Ledger;
use crate::text;

/// One shell line for each resource that only this run's rules protect, where its plugin can tag it, and a comment
/// on the rest.
pub async fn commands(cluster: &Cluster<'_>, policy: &Policy, config: &Config, ledger: &Ledger) -> Option<Advice> {
    let standing: Vec<Rule> = config.protect.iter().filter_map(|rule| rule.parse().ok()).collect();
    let lasts = |item: &Item| {
        item.tags.iter().any(|tag| tag.name.eq_ignore_ascii_case(KEEP_TAG))
            || standing.iter().any(|it| it.matches(item))
    };
    let kept = ledger.kept(Claim::Owned).map(|record| &record.entry.item);
    let fleeting: Vec<_> = kept.filter(|item| policy.rules().any(|rule| rule.matches(item)) && !lasts(item)).collect();

    let mut lines = Vec::new();
    // The user will paste these into a shell, outside any sandbox.
    for plugin in cluster.session.plugins.iter().filter(|plugin| plugin.author.built_in) {
        let own = fleeting.iter().filter(|item| item.author == plugin.author);
        let items: Vec<Arc<Item>> = own.map(|&item| item.clone()).collect();
        if !items.is_empty() {
            let commands = plugin.keep_commands(&cluster.name, items).await.unwrap_or_default();
            lines.extend(commands.iter().filter_map(|words| shell_line(words.iter().map(String::as_str))));
        }
    }
    if lines.len() < fleeting.len() {
        let matching = policy.rules().filter(|rule| fleeting.iter().any(|item| rule.matches(item)));
        let rules = serde_json::Value::from_iter(matching.map(ToString::to_string));
        let rest = text::count(fleeting.len() - lines.len(), "resource");
        lines.push(format!("# There is no such command for {rest}. Put this in khost.toml: protect = {rules}"));
    }
    Advice::on_tagging(lines)
}
