//! The commands that a report offers as the next step.

use std::collections::{BTreeSet, HashSet};

use super::Job;
use crate::cli::{self, Typed};
use crate::item::{Claim, Item, Key};
use crate::plan::file::Origin;
use crate::plan::protect::Rule;
use crate::plan::{DataRule, KEEP_TAG, Policy};
use crate::report::{Advice, shell_line};
use crate::session::{Cluster, HOST_SETTINGS};
use crate::teardown::ledger::{Ledger, Record, Status};
use crate::text;

/// Flags that are for one command only, and those that a variable or a saved plan can stand in for.
const NOT_REPEATED: &str = "ID --yes --confirm --plan --output --out --report --record --keep-data \
    --match --exclude --older-than --all-regions --exclude-region --org --role --state --tag \
    --ledger --grace --notify-command --kubeconfig --context \
    --plugin --cluster --region --project --set --protect --skip-kind --unprotect --also --leftovers --live";
const WITNESS: [&str; 2] = ["--kubeconfig", "--context"];

/// The words of a `khost run` on this cluster that works in any shell, and signs in as this command did.
pub fn run_on(typed: &Typed, origin: &Origin) -> Vec<String> {
    let settings = origin.plugins.iter().flat_map(|plugin| &plugin.settings);
    let chosen = settings.filter(|(name, _)| !HOST_SETTINGS.contains(&name.as_str()));
    // With a role, --account says where to assume it.
    let accounts = origin.plugins.iter().filter_map(|plugin| plugin.settings.get("account"));
    let accounts: BTreeSet<_> = accounts.filter(|_| origin.role.is_some()).collect();
    let is_replaced = |name: &str| name == "--account" && !accounts.is_empty();
    let place = [
        each("--plugin", origin.plugins.iter().map(|plugin| &plugin.source)),
        each("--cluster", [&origin.cluster]),
        each("--region", &origin.region),
        each("--project", &origin.project),
        each("--account", &accounts),
        each("--role", &origin.role),
        each("--set", chosen.map(|(name, value)| format!("{name}={value}"))),
    ];
    let others = typed.words(|name| !is_replaced(name) && !NOT_REPEATED.split_whitespace().any(|it| it == name));
    [vec!["khost".into(), "run".into()], place.concat(), others].concat()
}

/// How to delete or keep the data that stays. It takes no sweep, since data alone may not name its cluster.
pub fn on_data(typed: &Typed, origin: &Origin, policy: &Policy, ledger: &Ledger) -> Vec<Advice> {
    if ledger.kept_data().next().is_none() {
        return Vec::new();
    }
    let is_left = |record: &&Record| record.status != Status::Gone;
    // A rule on the command line must match something.
    let matches = |rule: &&Rule| ledger.records.values().filter(is_left).any(|it| rule.reaches(&it.entry.item));
    let rules = policy.rules().filter(|rule| rule.state_file().is_some() || matches(rule)).map(ToString::to_string);
    // The next run may not hear the witnesses of this one.
    let items = ledger.records.values().filter(is_left).map(|record| &record.entry.item);
    let witnessed = items.filter(|item| item.claim == Claim::Owned && is_retained(policy, item));
    let exists = |key: &&Key| ledger.records.get(*key).filter(is_left).is_some();
    // Nothing else proves what only a witness called the cluster's.
    let said: HashSet<_> = policy.testimony.for_plugins().iter().flat_map(|it| it.evidence.clone()).collect();
    let data = ledger.kept_data().map(|record| &record.entry.item);
    let vouched = data.filter(|item| item.evidence.iter().any(|it| said.contains(it))).map(|item| &item.key);
    let switches = [("--leftovers", policy.leftovers), ("--live", policy.live)];
    let command = [
        run_on(typed, origin),
        // A cluster that is gone no longer answers.
        if ledger.is_preview() || policy.live { typed.words(|name| WITNESS.contains(&name)) } else { Vec::new() },
        each("--protect", rules.chain(witnessed.map(|item| item.key.to_string()))),
        each("--skip-kind", &policy.skip_kinds),
        each("--unprotect", &policy.unprotect),
        each("--also", policy.also.iter().filter(exists).chain(vouched)),
        switches.into_iter().filter(|(_, is_on)| *is_on).map(|(name, _)| name.into()).collect(),
    ];
    // Without the saved plan or the sweep, --yes would also delete what that held back.
    let held_back = (policy.approved.is_some() || policy.age.is_some()) && !ledger.is_clear();
    Advice::on_data(&command.concat(), policy.data == DataRule::Keep, !ledger.is_preview() && !held_back)
}

fn each(flag: &str, values: impl IntoIterator<Item = impl ToString>) -> Vec<String> {
    values.into_iter().flat_map(|value| cli::words(flag, Some(&value.to_string()))).collect()
}

/// Data that a witness keeps. Once the cluster is gone, nothing else says that it must stay.
fn is_retained(policy: &Policy, item: &Item) -> bool {
    item.data.is_some() && policy.testimony.keeps(item).is_some()
}

/// One shell line for each resource that only this run's rules protect, where its plugin can tag it, and a comment
/// on the rest.
pub async fn on_tagging(Job { host, policy, .. }: &Job, cluster: &Cluster<'_>, ledger: &Ledger) -> Option<Advice> {
    let standing: Vec<Rule> = host.config.protect.iter().filter_map(|rule| rule.parse().ok()).collect();
    let lasts = |item: &Item| {
        item.tags.iter().any(|tag| tag.name.eq_ignore_ascii_case(KEEP_TAG))
            || standing.iter().any(|it| it.matches(item))
    };
    let kept = ledger.kept(Claim::Owned).map(|record| &record.entry.item);
    let is_protected = |item: &Item| policy.rules().any(|rule| rule.matches(item)) || is_retained(policy, item);
    let fleeting: Vec<_> = kept.filter(|item| is_protected(item) && !lasts(item)).collect();

    let mut lines = Vec::new();
    // The user will paste these into a shell, outside any sandbox. That shell has not assumed the role, and they
    // would tag the namesakes in its own account.
    for plugin in cluster.session.plugins.iter().filter(|plugin| plugin.author.built_in && host.role.is_none()) {
        let own = fleeting.iter().filter(|item| item.author == plugin.author);
        let items: Vec<_> = own.map(|&item| item.clone()).collect();
        if !items.is_empty() {
            let commands = plugin.keep_commands(&cluster.name, items, None).await.unwrap_or_default();
            lines.extend(commands.iter().filter_map(|words| shell_line(words.iter().map(String::as_str))));
        }
    }
    if lines.len() < fleeting.len() {
        let matching = policy.rules().filter(|rule| fleeting.iter().any(|item| rule.matches(item)));
        let retained = fleeting.iter().filter(|item| is_retained(policy, item)).map(|item| item.key.to_string());
        let rules = serde_json::Value::from_iter(matching.map(ToString::to_string).chain(retained));
        let rest = text::count(fleeting.len() - lines.len(), "resource");
        lines.push(format!("# There is no such command for {rest}. Put this in khost.toml: protect = {rules}"));
    }
    Advice::on_tagging(lines)
}
