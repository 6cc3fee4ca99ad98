//! The command that runs on one cluster again, in any shell and with no saved plan.

use crate::cli::{self, Typed};
use crate::item::Key;
use crate::plan::file::Origin;
use crate::plan::protect::Rule;
use crate::plan::{DataRule, Policy};
use crate::report::Advice;
use crate::session::HOST_SETTINGS;
use crate::teardown::ledger::{Ledger, Record, Status};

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

/// How to delete or keep the data that stays.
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
