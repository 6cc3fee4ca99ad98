//! `khost sweep`: preview or delete many clusters at once.

use std::collections::HashMap;
use std::time::Duration;

use anyhow::Result;
use futures::future::join_all;
use jiff::{Timestamp, civil};
use serde::Serialize;
use serde_json::json;
use wildmatch::WildMatch;

use super::census::{self, Found, Summary};
use super::run;
use crate::cli::{Global, Sweep, SweepFormat};
use crate::exit::{Exit, bad_input};
use crate::report::progress::Progress;
use crate::report::{self, Report, markdown, table};
use crate::session::Host;
use crate::stop::Stop;
use crate::text;

/// Google's label keys cannot hold a slash.
const KEEP_TAGS: [&str; 3] = ["keep-until", "khost-keep-until", "khost/keep-until"];

#[derive(Serialize)]
struct Row {
    #[serde(flatten)]
    summary: Summary,
    /// `delete` or `keep`.
    action: &'static str,
    why: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    outcome: Option<&'static str>,
    /// "KIND/ID: reason" for each resource that is left.
    remaining: Vec<String>,
}

pub async fn run(global: &Global, args: Sweep) -> Result<Exit> {
    if args.patterns.iter().any(|pattern| pattern.trim().is_empty()) {
        return Err(bad_input!("--match is empty. Give a pattern such as 'e2e-*'"));
    }
    let patterns =
        Vec::from_iter(args.patterns.iter().map(|pattern| WildMatch::new(pattern.trim().trim_end_matches('.'))));
    let stop = Stop::watch(args.cloud.timeout)?;
    let host = stop.or(Host::load(global, &args.area.plugins, &args.cloud, &stop)).await??;
    let mut policy = run::policy(&host, &args.safety)?;
    let sessions = stop.or(census::connect(&host, &args.area)).await??;
    let found = stop.or(census::take(&sessions, &policy, |name| patterns.iter().any(|it| it.matches(name)))).await??;
    if !found.is_empty() && found.iter().all(|it| it.ledger.problems.is_empty()) {
        policy.check_matches(found.iter().flat_map(|it| it.plan.items()))?;
    }

    // IAM and DNS are global, so a reason to keep a name in one region keeps it in all.
    let now = Timestamp::now();
    let keep = |it: &Found| Some((it.cluster.name.clone(), reason_to_keep(it, args.older_than, now)?));
    let kept: HashMap<_, _> = found.iter().filter_map(keep).collect();
    let doomed = found.iter().filter(|it| !kept.contains_key(&it.cluster.name));
    let refusal = policy.over_limit(doomed.map(|it| it.plan.deletions().count()).sum());
    policy.max_deletes = None;

    let (progress, deleting) = (Progress::new(), args.yes && refusal.is_none());
    let settle = async |it: Found| {
        let mut summary = it.summary(now);
        let Found { cluster, plan, mut ledger } = it;
        if let Some(why) = kept.get(&cluster.name) {
            return Row { summary, action: "keep", why: why.clone(), outcome: None, remaining: Vec::new() };
        }
        if deleting {
            run::tear_down(&cluster, &policy, &stop, plan, &mut ledger, &progress).await;
            summary.problems.clone_from(&ledger.problems);
        }
        let why = format!("nothing was made in it for {}", census::age(summary.idle_seconds));
        let outcome = deleting.then(|| Report { origin: &cluster.origin(), ledger: &ledger }.outcome());
        Row {
            summary,
            action: "delete",
            why,
            outcome,
            remaining: if deleting { ledger.remaining() } else { Vec::new() },
        }
    };
    let rows = join_all(found.into_iter().map(settle)).await;
    progress.finish();

    text::print(render(&rows, args.output, args.yes)?)?;
    refusal.iter().for_each(|refusal| text::note(format_args!("error: {refusal}")));
    let fine = |row: &Row| row.summary.problems.is_empty() && row.outcome.is_none_or(|outcome| outcome == "done");
    Ok(Exit::done_if(refusal.is_none() && rows.iter().all(fine)))
}

fn reason_to_keep(found: &Found, older_than: Duration, now: Timestamp) -> Option<String> {
    if !found.ledger.problems.is_empty() {
        return Some("it could not be listed whole".into());
    }
    for item in found.owned() {
        for tag in item.tags.iter().filter(|tag| KEEP_TAGS.iter().any(|name| name.eq_ignore_ascii_case(&tag.name))) {
            match keep_until(&tag.value) {
                Some(end) if end <= now => {}
                Some(_) => return Some(format!("{} has {}={}", item.key, tag.name, tag.value)),
                None => return Some(format!("{} has {}={}, which is no date", item.key, tag.name, tag.value)),
            }
        }
    }
    match found.summary(now).idle_seconds {
        None => Some("its age is unknown".into()),
        Some(idle) if idle < older_than.as_secs() => {
            Some(format!("something in it is only {} old", census::age(Some(idle))))
        }
        Some(_) => None,
    }
}

/// A moment with an offset; or a date, which lasts until it has ended everywhere on earth.
fn keep_until(value: &str) -> Option<Timestamp> {
    let whole_day =
        || format!("{}T00:00-12:00", value.trim().parse::<civil::Date>().ok()?.tomorrow().ok()?).parse().ok();
    value.trim().parse().ok().or_else(whole_day)
}

fn render(rows: &[Row], format: SweepFormat, yes: bool) -> Result<String> {
    let header = ["CLUSTER", "REGION", "RESOURCES", "ACTION", "WHY"];
    let cells = rows.iter().map(|Row { summary, action, why, outcome, .. }| {
        let action = outcome.map_or(*action, |outcome| if outcome == "done" { "deleted" } else { outcome });
        let region = summary.region.clone().unwrap_or_default();
        [summary.name.clone(), region, summary.resources.to_string(), action.into(), why.clone()]
    });
    let lines = rows.iter().flat_map(|row| {
        row.summary.problems.iter().chain(&row.remaining).map(|line| format!("{}: {line}", row.summary.name))
    });
    let document = || json!({"version": 1, "clusters": rows});
    Ok(match format {
        SweepFormat::Json => report::json(&document())?,
        SweepFormat::Yaml => report::yaml(&document())?,
        _ if rows.is_empty() => "No cluster matches.\n".into(),
        SweepFormat::Markdown => markdown::table(header, cells) + &markdown::list(lines),
        SweepFormat::Table => {
            let hint = (!yes).then(|| "Nothing was changed. Add --yes to delete.".to_owned());
            table::columns(header, cells)
                + "\n"
                + &String::from_iter(lines.chain(hint).map(|line| text::clean(&line) + "\n"))
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_date_is_kept_through_its_last_hour_anywhere() {
        let end = |value| keep_until(value).map(|end| end.to_string());
        assert_eq!(end("2030-01-31").unwrap(), "2030-02-01T12:00:00Z");
        assert_eq!(end(" 2030-01-31T10:00:00+02:00").unwrap(), "2030-01-31T08:00:00Z");
        assert_eq!([end("forever"), end("01/02/2030"), end("")], [None, None, None]);
    }
}
