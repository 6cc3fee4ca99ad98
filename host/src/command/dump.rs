//! `khost dump`: the plugins' own records of a cluster, joined into one document.

use std::sync::Arc;

use anyhow::Result;
use futures::future::try_join_all;
use serde_json::{Map, Value};

use crate::cli::{DataFormat, Dump, Global, Safety};
use crate::exit::Exit;
use crate::item::{Claim, Item};
use crate::job::{Job, cluster_name};
use crate::plugin::Connected;
use crate::session::{Cluster, failure};
use crate::{report, stop, text};

pub async fn run(global: &Global, mut args: Dump) -> Result<Exit> {
    let (stop, named) = (stop::watch(args.cloud.timeout)?, cluster_name::typed(&mut args.target, &mut args.cloud)?);
    let job = Job::new(stop, global, &args.target.plugins, &args.cloud, &Safety::default()).await?;
    let session = named.connect(&job, args.target.region.as_deref()).await?;
    let document = job.stop.or(dump(&session.cluster(&named.name))).await??;
    text::print(if args.output == DataFormat::Json { report::json(&document) } else { report::yaml(&document) }?)?;
    Ok(Exit::Done)
}

async fn dump(cluster: &Cluster<'_>) -> Result<Map<String, Value>> {
    cluster_name::check_capitals(cluster).await?;
    let reads = Arc::default();
    let mut listing = cluster.list_sharing(&reads).await;
    if let Some(gap) = listing.gaps.iter().find(|gap| !gap.tolerated) {
        let what = if gap.kinds.is_empty() { "the cluster".into() } else { gap.kinds.join(",") };
        return Err(failure(&format!("cannot list {what}"), &gap.fault));
    }
    for warning in khost_engine::listing::describe(&listing.gaps) {
        text::note(format_args!("warning: {warning}"));
    }
    listing.items.retain(|item| matches!(item.claim, Claim::Owned | Claim::Shared));
    if listing.items.is_empty() {
        cluster_name::explain_absence(cluster, false).await?;
    }
    let part = |plugin: &'_ Arc<Connected>| {
        let own = |item: &&Arc<Item>| plugin.owns(&item.key.kind);
        let (plugin, items, reads) = (plugin.clone(), listing.items.iter().filter(own).cloned().collect(), &reads);
        async move { plugin.dump(&cluster.name, items, reads).await }
    };
    let parts = try_join_all(cluster.session.plugins.iter().map(part)).await;
    let mut document = Map::from_iter([("resources".into(), Value::Array(Vec::new()))]);
    for (name, value) in parts.map_err(|fault| failure("cannot dump the cluster", &fault))?.into_iter().flatten() {
        match (document.entry(name).or_insert(Value::Null), value) {
            (Value::Array(joined), Value::Array(more)) => joined.extend(more),
            (slot @ Value::Null, value) => *slot = value,
            _ => {}
        }
    }
    Ok(document)
}
