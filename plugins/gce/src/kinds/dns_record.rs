//! The A records that kOps publishes under the cluster's name.

use khost_sdk::cloud::Request;
use khost_sdk::{Claim, Description, Evidence, Item, Progress, Result, Value, try_join_all};

use crate::api::{self, Api, Cause, DNS};
use crate::names::GOSSIP;
use crate::survey::{Survey, kept};

pub const KIND: &str = "DNSRecord";
const CONTROLLER: &str = "kops-controller.internal";
const HOSTS: [&str; 4] = ["api", "api.internal", "bastion", CONTROLLER];

pub fn describe(manifest: Description) -> Description {
    const RECORDS: &str = "managedZones/{managedZone}/rrsets";
    let permissions = ["dns.changes.create", "dns.resourceRecordSets.delete"];
    let delete = DNS.operation("DELETE", &format!("{RECORDS}/{{name}}/A"), &permissions);
    manifest
        .read(DNS.operation("GET", "managedZones", &["dns.managedZones.list"]))
        .read(DNS.operation("GET", RECORDS, &["dns.resourceRecordSets.list"]))
        .source(KIND, &[], &[KIND])
        .kind(KIND, super::BATCH, vec![delete.bind("managedZone", "managed-zone").bind("name", "name")])
}

struct Zone {
    name: String,
    /// Without the last dot.
    domain: String,
}

/// A project whose DNS API is disabled has no zones.
async fn zones(api: &Api<'_>) -> Result<Vec<Zone>> {
    let request = api.request(DNS, "GET", "managedZones").query("fields", "nextPageToken,managedZones(name,dnsName)");
    let zones = match api::list(request, "managedZones", |_| true).await {
        Err(failure) if failure.cause == Cause::Disabled => Vec::new(),
        zones => zones?,
    };
    let zone = |zone: &Value| {
        Some(Zone { name: zone["name"].as_str()?.into(), domain: zone["dnsName"].as_str()?.strip_suffix('.')?.into() })
    };
    Ok(zones.iter().filter_map(zone).collect())
}

/// A zone that has just been deleted has no records.
async fn records(request: Request, keep: impl Fn(&Value) -> bool) -> Result<Vec<Value>> {
    match api::list(request, "rrsets", |record| record["type"] == "A" && keep(record)).await {
        Err(failure) if failure.cause == Cause::NotFound => Ok(Vec::new()),
        records => Ok(records?),
    }
}

fn listing(api: &Api, zone: &str) -> Request {
    api.request(DNS, "GET", &format!("managedZones/{zone}/rrsets"))
}

async fn find(api: &Api<'_>, zone: &str, name: &str) -> Result<Option<Value>> {
    let request = listing(api, zone).query("name", name).query("type", "A");
    Ok(records(request, |record| record["name"] == name).await?.pop())
}

pub async fn discover(api: &Api<'_>) -> Result<Vec<Item>> {
    let (survey, items) = Survey::with(api, published(api)).await?;
    let neighbours = survey.project.names();
    // `api.internal.C` is also the `api` of a cluster named `internal.C`.
    let rival = |item: &Item| {
        let mut owners = HOSTS.iter().filter_map(|host| cluster_of(&item.label, host));
        owners.find(|&owner| owner != api.cluster && neighbours.contains(owner)).map(str::to_owned)
    };
    let items = items.into_iter().map(|item| match rival(&item) {
        Some(cluster) => kept(item, format!("the cluster {cluster} publishes the same name")),
        None => survey.global(item),
    });
    Ok(items.collect())
}

async fn published(api: &Api<'_>) -> Result<Vec<Item>> {
    if api.cluster.ends_with(GOSSIP) {
        return Ok(Vec::new());
    }
    let mut zones = zones(api).await?;
    zones.retain(|zone| api.cluster == zone.domain || api.cluster.ends_with(&format!(".{}", zone.domain)));
    let places = zones.iter().flat_map(|zone| HOSTS.map(|host| (&zone.name, host, format!("{host}.{}.", api.cluster))));
    // Google refuses to look for a name that is longer than DNS allows.
    let lookups = places.filter(|(_, _, name)| name.len() <= 254).map(async |(zone, host, name)| -> Result<_> {
        let evidence = Evidence::Name(format!("{host}.<cluster>"));
        let item = Item::new(KIND, format!("{zone}/{name}"), Claim::Owned, evidence).labelled(&name);
        Ok(find(api, zone, &name).await?.map(|_| item.select("managed-zone", zone).select("name", &name)))
    });
    Ok(try_join_all(lookups).await?.into_iter().flatten().collect())
}

fn cluster_of<'a>(record: &'a str, host: &str) -> Option<&'a str> {
    record.strip_prefix(host)?.strip_prefix('.')?.strip_suffix('.')
}

/// What DNS says of the names of a project's clusters.
pub struct Traces {
    pub domains: Vec<String>,
    /// Names under which there is a record that only kOps makes.
    pub certain: Vec<String>,
    /// Names under which there is a record that anyone might make.
    pub possible: Vec<String>,
}

pub async fn traces(api: &Api<'_>) -> Result<Traces> {
    let zones = zones(api).await?;
    let has_host = |it: &Value| HOSTS.iter().any(|host| it["name"].as_str().is_some_and(|name| name.starts_with(host)));
    let request = |zone: &Zone| listing(api, &zone.name).query("fields", "nextPageToken,rrsets(name,type)");
    let lists = try_join_all(zones.iter().map(|zone| records(request(zone), has_host))).await?;
    let under = |host: &str| -> Vec<String> {
        lists.iter().flatten().filter_map(|record| cluster_of(record["name"].as_str()?, host)).map(Into::into).collect()
    };
    let (certain, possible) = (under(CONTROLLER), HOSTS.into_iter().flat_map(under).collect());
    Ok(Traces { domains: zones.into_iter().map(|zone| zone.domain).collect(), certain, possible })
}

fn place(item: &Item) -> (&str, &str) {
    (item.selected("managed-zone").unwrap_or_default(), item.selected("name").unwrap_or_default())
}

pub async fn read(api: &Api<'_>, item: &Item) -> Result<Option<Value>> {
    let (zone, name) = place(item);
    find(api, zone, name).await
}

/// By name, so that it works even if the control plane has just changed the addresses.
pub async fn delete(api: &Api<'_>, item: &Item) -> Result<Progress> {
    let (zone, name) = place(item);
    api::call_if_exists(api.request(DNS, "DELETE", &format!("managedZones/{zone}/rrsets/{name}/A"))).await?;
    Ok(Progress::Gone)
}

pub async fn poll(api: &Api<'_>, item: &Item) -> Result<Progress> {
    Ok(read(api, item).await?.map_or(Progress::Gone, |_| Progress::Blocked("it still exists".into())))
}
