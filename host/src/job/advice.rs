//! The commands that a report offers as the next step.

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

/// Flags that are for one run only.
const FLEETING: [&str; 7] = ["--yes", "--confirm", "--plan", "--output", "--report", "--record", "--keep-data"];
/// Flags that a variable or a saved plan can stand in for.
const RESOLVED: [&str; 11] = [
    "--plugin",
    "--cluster",
    "--region",
    "--project",
    "--set",
    "--protect",
    "--skip-kind",
    "--unprotect",
    "--also",
    "--leftovers",
    "--live",
];

/// How to delete or keep the data that stays, in any shell and with no saved plan.
pub fn on_data(typed: &Typed, origin: &Origin, policy: &Policy, ledger: &Ledger) -> Vec<Advice> {
    if ledger.kept_data().next().is_none() {
        return Vec::new();
    }
    let mut left_out = [&FLEETING[..], &RESOLVED].concat();
    left_out.extend((!ledger.is_preview()).then_some("--out"));
    let command = [vec!["khost".into(), "run".into()], resolved(origin, policy, ledger), typed.without(&left_out)];
    // Without the saved plan, --yes would also delete what that held back.
    let yes = !ledger.is_preview() && (policy.approved.is_none() || ledger.is_clear());
    Advice::on_data(&command.concat(), policy.data == DataRule::Keep, yes)
}

/// The same for a whole sweep.
pub fn on_swept_data(typed: &Typed, policy: &Policy, yes: bool) -> Vec<Advice> {
    let command = [vec!["khost".into(), "sweep".into()], typed.without(&FLEETING)].concat();
    Advice::on_data(&command, policy.data == DataRule::Keep, yes)
}

fn resolved(origin: &Origin, policy: &Policy, ledger: &Ledger) -> Vec<String> {
    let is_left = |record: &&Record| record.status != Status::Gone;
    // A rule on the command line must match something.
    let matches = |rule: &&Rule| ledger.records.values().filter(is_left).any(|it| rule.reaches(&it.entry.item));
    let exists = |key: &&Key| ledger.records.get(*key).filter(is_left).is_some();
    let settings = origin.plugins.iter().flat_map(|plugin| &plugin.settings);
    let chosen = settings.filter(|(name, _)| !HOST_SETTINGS.contains(&name.as_str()));
    let flags: [(&str, Vec<String>); 9] = [
        ("--plugin", origin.plugins.iter().map(|plugin| plugin.source.clone()).collect()),
        ("--cluster", vec![origin.cluster.clone()]),
        ("--region", origin.region.iter().cloned().collect()),
        ("--project", origin.project.iter().cloned().collect()),
        ("--set", chosen.map(|(name, value)| format!("{name}={value}")).collect()),
        ("--protect", policy.rules().filter(matches).map(ToString::to_string).collect()),
        ("--skip-kind", policy.skip_kinds.iter().cloned().collect()),
        ("--unprotect", policy.unprotect.iter().cloned().collect()),
        ("--also", policy.also.iter().filter(exists).map(ToString::to_string).collect()),
    ];
    let valued = flags.iter().flat_map(|(name, values)| values.iter().flat_map(|value| cli::words(name, Some(value))));
    let switches = [("--leftovers", policy.leftovers), ("--live", policy.live)];
    valued.chain(switches.into_iter().filter(|(_, is_on)| *is_on).map(|(name, _)| name.into())).collect()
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
    let fleeting: Vec<_> = kept.filter(|item| policy.rules().any(|rule| rule.matches(item)) && !lasts(item)).collect();

    let mut lines = Vec::new();
    // The user will paste these into a shell, outside any sandbox.
    for plugin in cluster.session.plugins.iter().filter(|plugin| plugin.author.built_in) {
        let own = fleeting.iter().filter(|item| item.author == plugin.author);
        let items: Vec<_> = own.map(|&item| item.clone()).collect();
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
