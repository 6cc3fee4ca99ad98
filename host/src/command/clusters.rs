//! `khost clusters`: every cluster that has anything left.

use anyhow::Result;
use serde_json::json;

use super::census::{self, Summary};
use super::regions;
use crate::cli::{Clusters, Format, Global};
use crate::exit::Exit;
use crate::plan::Policy;
use crate::report::{self, table};
use crate::session::Host;
use crate::{stop, text};

pub async fn run(global: &Global, args: Clusters) -> Result<Exit> {
    let stop = stop::watch(args.cloud.timeout)?;
    let host = stop.or(Host::load(global, &args.area.plugins, &args.cloud, &stop)).await??;
    let skip_kinds = args.skip_kinds.iter().map(|kind| host.kind(kind)).collect::<Result<_>>()?;
    let policy = Policy { skip_kinds, ..Policy::default() };
    let regions = stop.or(regions::connect(&host, &args.area, &policy)).await??;
    let (found, unread) = census::take(&regions, &policy, &stop, |_| true).await?;
    let clusters = Vec::from_iter(found.iter().map(|it| it.summary(jiff::Timestamp::now())));
    let document = json!({"version": 1, "clusters": clusters, "problems": unread});
    text::print(match args.output {
        Format::Json => report::json(&document)?,
        Format::Yaml => report::yaml(&document)?,
        Format::Table if clusters.is_empty() && !unread.is_empty() => {
            "No cluster was found in the regions that could be read.\n".into()
        }
        Format::Table if clusters.is_empty() => "No cluster has anything left.\n".into(),
        Format::Table => table::columns(
            ["NAME", "REGION", "INSTALLER", "AGE", "IDLE", "RESOURCES", "MOSTLY"],
            clusters.iter().map(row),
        ),
    })?;
    for cluster in &clusters {
        cluster.problems.iter().for_each(|problem| text::note(format_args!("error: {}: {problem}", cluster.name)));
    }
    unread.iter().for_each(|problem| text::note(format_args!("error: {problem}")));
    Ok(Exit::done_if(unread.is_empty() && clusters.iter().all(|cluster| cluster.problems.is_empty())))
}

fn row(cluster: &Summary) -> [String; 7] {
    let mut kinds = Vec::from_iter(&cluster.kinds);
    kinds.sort_by_key(|(_, count)| std::cmp::Reverse(**count));
    [
        cluster.name.clone(),
        cluster.region.clone().unwrap_or_default(),
        Vec::from_iter(cluster.installers.iter().map(String::as_str)).join(","),
        text::age(cluster.age_seconds),
        text::age(cluster.idle_seconds),
        cluster.resources.to_string(),
        Vec::from_iter(kinds.iter().take(3).map(|(kind, count)| format!("{count} {kind}"))).join(", "),
    ]
}
