//! `khost clusters`: every cluster that has anything left.

use anyhow::Result;
use serde_json::json;

use crate::cli::{Clusters, Global, Safety};
use crate::exit::Exit;
use crate::fleet::{self, Regions};
use crate::job::Job;
use crate::report::sweep::Summary;
use crate::report::{self, table};
use crate::{stop, text};

pub async fn run(global: &Global, args: Clusters) -> Result<Exit> {
    let stop = stop::watch(args.cloud.timeout)?;
    let safety = Safety { skip_kinds: args.skip_kinds, ..Safety::default() };
    let job = Job::new(stop, global, &args.area.plugins, &args.cloud, &safety).await?;
    let regions = Regions::connect(&job, &args.area).await?;
    let (found, unread) = fleet::take(&job, &regions, |_| true).await?;
    let clusters = Vec::from_iter(found.iter().map(|it| it.summary(jiff::Timestamp::now())));
    let header = ["NAME", "REGION", "STATE", "OWNER", "INSTALLER", "AGE", "IDLE", "RESOURCES", "NETWORKS", "MOSTLY"];
    let table = match (clusters.is_empty(), unread.is_empty()) {
        (true, false) => "No cluster was found in the regions that could be read.\n".into(),
        (true, true) => "No cluster has anything left.\n".into(),
        (false, _) => table::columns(header, clusters.iter().map(row)),
    };
    report::print(args.output, &json!({"version": 1, "clusters": clusters, "problems": unread}), table)?;
    for cluster in &clusters {
        cluster.problems.iter().for_each(|problem| text::note(format_args!("error: {}: {problem}", cluster.name)));
    }
    unread.iter().for_each(|problem| text::note(format_args!("error: {problem}")));
    Ok(Exit::done_if(unread.is_empty() && clusters.iter().all(|cluster| cluster.problems.is_empty())))
}

fn row(cluster: &Summary) -> [String; 10] {
    let mut kinds = Vec::from_iter(&cluster.kinds);
    kinds.sort_by_key(|(_, count)| std::cmp::Reverse(**count));
    [
        cluster.name.clone(),
        cluster.region.clone().unwrap_or_default(),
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
