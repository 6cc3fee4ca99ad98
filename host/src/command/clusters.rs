//! `khost clusters`: every cluster that has anything left.

use anyhow::Result;
use jiff::Timestamp;
use serde_json::json;

use crate::cli::{Area, Clusters, Global, Safety};
use crate::exit::Exit;
use crate::fleet::{self, Fleet, Regions, Stock};
use crate::job::Job;
use crate::report::sweep::{Standing, Summary};
use crate::report::{self, table};
use crate::{stop, text};

const HEADER: [&str; 11] =
    ["NAME", "REGION", "ACCOUNT", "STATE", "OWNER", "INSTALLER", "AGE", "IDLE", "RESOURCES", "NETWORKS", "MOSTLY"];

pub async fn run(global: &Global, args: Clusters) -> Result<Exit> {
    let (stop, now) = (stop::watch(args.cloud.timeout)?, Timestamp::now());
    let safety = Safety { skip_kinds: args.skip_kinds, ..Safety::default() };
    let job = Job::for_fleet(stop, global, &args.area.plugins, &args.cloud, &safety).await?;
    let fleet = Fleet::gather(&job, &args.area, &args.cloud).await?;
    let visited = fleet.visit(&job, async |job, _turn| list(job, &args.area).await).await?;
    let (mut clusters, mut unread) = (Vec::new(), Standing::problems(&visited.standings));
    for (summaries, lines) in visited.results {
        clusters.extend(summaries);
        unread.extend(lines);
    }

    let table = match (clusters.is_empty(), unread.is_empty()) {
        (true, false) => "No cluster was found in the regions that could be read.\n".into(),
        (true, true) => "No cluster has anything left.\n".into(),
        (false, _) => table::columns(HEADER, clusters.iter().map(row)),
    };
    let (time, accounts) = (format!("{now:.0}"), &visited.standings);
    let document = json!({"version": 1, "time": time, "accounts": accounts, "clusters": clusters, "problems": unread});
    report::print(args.output, &document, table)?;
    Standing::omissions(accounts).iter().for_each(|line| text::note(format_args!("note: {line}")));
    for cluster in &clusters {
        let title = cluster.title(fleet.is_many());
        cluster.problems.iter().for_each(|problem| text::note(format_args!("error: {title}: {problem}")));
    }
    unread.iter().for_each(|problem| text::note(format_args!("error: {problem}")));
    Ok(Exit::done_if(unread.is_empty() && clusters.iter().all(|cluster| cluster.problems.is_empty())))
}

/// One account's clusters, and a line for each of its regions that could not be read.
async fn list(job: &Job, area: &Area) -> Result<(Vec<Summary>, Vec<String>)> {
    let regions = Regions::connect(job, area).await?;
    let Stock { found, unread, .. } = fleet::take(job, &regions, |_| true).await?;
    Ok((found.iter().map(|it| it.summary(Timestamp::now())).collect(), unread))
}

fn row(cluster: &Summary) -> [String; 11] {
    let mut kinds = Vec::from_iter(&cluster.kinds);
    kinds.sort_by_key(|(_, count)| std::cmp::Reverse(**count));
    [
        cluster.name.clone(),
        cluster.region.clone().unwrap_or_default(),
        cluster.account.clone().unwrap_or("-".into()),
        cluster.state.into(),
        cluster.owner.clone().unwrap_or("-".into()),
        text::join(&cluster.installers, ","),
        text::age(cluster.age_seconds),
        text::age(cluster.idle_seconds),
        cluster.resources.to_string(),
        text::join(&cluster.networks, ","),
        text::join(kinds.iter().take(3).map(|(kind, count)| text::count(**count, kind)), ", "),
    ]
}
