//! `khost why`: what holds a network or a part of one, and how to free it.

use std::collections::BTreeMap;

use anyhow::Result;
use khost_engine::listing::{self, Outline, State};
use serde_json::{Value, json};

use crate::cli::{Global, Safety, Why};
use crate::exit::{Exit, bad_input};
use crate::job::{Job, advice, cluster_name, holders, surroundings};
use crate::plan::file::Origin;
use crate::report::table::{self, Page};
use crate::report::{self, Advice, shell_line};
use crate::sandbox::{Subject, Thing};
use crate::{stop, text};

/// The holders that are one cluster's, or none's.
struct Group<'a> {
    cluster: Option<&'a str>,
    outline: Outline,
    holders: Vec<&'a Thing>,
    advice: Vec<Advice>,
}

pub async fn run(global: &Global, args: Why) -> Result<Exit> {
    let stop = stop::watch(args.cloud.timeout)?;
    let job = Job::new(stop, global, &args.plugins, &args.cloud, &Safety::default()).await?;
    let session = job.connect(args.region.as_deref(), "").await?;
    let (origin, ids) = (session.cluster("").origin(), [args.id.trim().to_owned()]);
    let (told, context) = surroundings::alongside(&job, &session, holders::explain(&job, &session, &ids)).await?;
    let (_, told) = told?;
    let (warnings, problems): (Vec<_>, Vec<_>) = told.gaps.iter().cloned().partition(|gap| gap.tolerated);
    let (warnings, problems) = (listing::describe(&warnings), listing::describe(&problems));
    let Some(subject) = told.subjects.iter().find(|subject| subject.id == ids[0]) else {
        anyhow::ensure!(problems.is_empty(), "{}", problems.join("\n"));
        return Err(bad_input!("there is no {}{}. Check the id and the region", ids[0], context.place(&origin)));
    };

    let mut by_cluster: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for holder in &subject.holders {
        by_cluster.entry((holder.cluster.is_none(), holder.cluster.as_deref())).or_default().push(holder);
    }
    let mut groups = Vec::new();
    for ((_, cluster), holders) in by_cluster {
        let outline = cluster.and_then(|name| told.outlines.get(name)).cloned().unwrap_or_default();
        // A name comes from a tag, which anyone can write.
        let origin =
            cluster.and_then(|name| cluster_name::parse(name).ok()).map(|cluster| Origin { cluster, ..origin.clone() });
        let advice =
            origin.map(|origin| ways_to_free(&advice::run_on(&global.typed, &origin), &outline.state, &holders));
        groups.push(Group { cluster, outline, holders, advice: advice.unwrap_or_default() });
    }

    let document = json!({
        "version": 1,
        "account": origin.account, "project": origin.project, "region": origin.region,
        "kind": subject.thing.key.kind, "id": subject.thing.key.id, "cluster": subject.thing.cluster, "what": subject.thing.what,
        "holders": Value::from_iter(subject.holders.iter().map(holder_json)),
        "clusters": Value::from_iter(groups.iter().filter_map(cluster_json)),
        "warnings": warnings, "problems": problems,
    });
    report::print(args.output, &document, page(subject, &context.place(&origin), &groups, told.gaps.is_empty()))?;
    warnings.iter().for_each(|warning| text::note(format_args!("warning: {warning}")));
    problems.iter().for_each(|problem| text::note(format_args!("error: {problem}")));
    Ok(Exit::done_if(problems.is_empty()))
}

/// Only the leftovers of a cluster that is gone are deleted without a question.
fn ways_to_free(run: &[String], state: &State, holders: &[&Thing]) -> Vec<Advice> {
    let with = |text, flags: &[&str]| {
        let words = run.iter().map(String::as_str).chain(flags.iter().copied());
        Advice { text, commands: shell_line(words).into_iter().collect() }
    };
    let leftovers = holders.iter().any(|holder| holder.leftover).then(|| match state {
        State::Gone => with("To delete what its controllers left:", &["--leftovers", "--yes"]),
        _ => with(
            "To delete what its controllers made, though it may be using that:",
            &["--leftovers", "--live", "--confirm"],
        ),
    });
    let whole = || with("To delete the whole cluster, unless Terraform or another tool is to:", &["--confirm"]);
    leftovers.into_iter().chain(holders.iter().any(|holder| !holder.leftover).then(whole)).collect()
}

fn holder_json(Thing { key, what, cluster, leftover }: &Thing) -> Value {
    json!({"kind": key.kind, "id": key.id, "cluster": cluster, "what": what, "leftover": leftover})
}

fn cluster_json(Group { cluster, outline, advice, .. }: &Group) -> Option<Value> {
    let commands = Vec::from_iter(advice.iter().flat_map(|advice| &advice.commands));
    Some(
        json!({"name": (*cluster)?, "state": outline.state.word(), "networks": outline.networks, "commands": commands}),
    )
}

fn page(Subject { thing, holders, .. }: &Subject, place: &str, groups: &[Group], is_whole: bool) -> String {
    let mut page = Page::new(table::width());
    let whose = thing.cluster.as_ref().map(|name| format!(", of the cluster {name}")).unwrap_or_default();
    page.line(0, &format!("{}{whose}{place}", thing.key));
    page.line(
        0,
        &match (holders.len(), is_whole) {
            (0, true) => "Nothing that khost reads holds it.".into(),
            (0, false) => "Nothing holds it, as far as the account could be read.".into(),
            (count, _) => format!("It is held by {}.", text::count(count, "resource")),
        },
    );
    for Group { cluster, outline, holders, advice } in groups {
        page.gap();
        page.line(
            0,
            &match (cluster, &outline.state) {
                (None, _) => "Of no cluster, and so not khost's to free:".into(),
                (Some(name), State::Gone) => format!("Of the cluster {name}, which is gone:"),
                (Some(name), State::Running(_)) => format!("Of the cluster {name}, which is running:"),
                (Some(name), State::Unknown) => format!("Of the cluster {name}, whose state is unknown:"),
            },
        );
        holders.iter().for_each(|holder| page.line(2, &format!("{} ({})", holder.what, holder.key)));
        page.advice(advice);
    }
    page.finish().replace("\n\n\n", "\n\n")
}
