//! GKE's clusters. An id is `LOCATION/NAME`, and a ticket the name of one of GKE's own operations.

use crate::rules::{Fact, kind, region_of};
use khost_judge::Relation;
use khost_sdk::v0_2::{Description, Error, Item, Progress, Result, Value, Watch};

use crate::api::{self, Api, CONTAINER, Cause, Failure};
use crate::collection::BATCH;
use crate::link::Link;
use crate::record::{self, refer};
use crate::resource::{Handle, Resource};

/// A whole cluster has its certificates and keys too.
const FIELDS: &str = "name,id,location,status,statusMessage,createTime,resourceLabels,networkConfig(network,subnetwork),nodePools/instanceGroupUrls";
/// The ticket of a deletion that someone else began.
const STOPPING: &str = "STOPPING";

pub fn describe(manifest: Description) -> Description {
    const CLUSTER: &str = "locations/{location}/clusters/{cluster}";
    let operation = "locations/{location}/operations/{operation}";
    let delete = CONTAINER.operation("DELETE", CLUSTER, &["container.clusters.delete"]);
    manifest
        .read(CONTAINER.operation("GET", "locations/{location}/clusters", &["container.clusters.list"]))
        .read(CONTAINER.operation("GET", CLUSTER, &["container.clusters.get"]))
        .read(CONTAINER.operation("GET", operation, &["container.operations.get"]))
        .kind(kind::GKE_CLUSTER, BATCH, vec![delete.subject("cluster", "name").parent("location", "location")])
}

/// Those of all locations, since a region's own list leaves out its zonal clusters.
pub async fn list(api: &Api<'_>) -> Result<Vec<Resource>, Failure> {
    let request = api.request(CONTAINER, "GET", "locations/-/clusters");
    let mut answer = api::call(request.query("fields", &format!("missingZones,clusters({FIELDS})"))).await?;
    let missing = api::take_list(&mut answer, "missingZones")?;
    if let Some(zone) = missing.iter().filter_map(Value::as_str).find(|zone| region_of(zone) == api.region) {
        return Err(Error::Transient(format!("Google could not list the GKE clusters of {zone}")).into());
    }
    Ok(api::take_list(&mut answer, "clusters")?.iter().map(|it| resource(api, it)).collect::<Result<_>>()?)
}

fn resource(api: &Api, cluster: &Value) -> Result<Resource> {
    let (name, location) = (api::required(cluster, "name")?, api::required(cluster, "location")?);
    let fact = Fact::new(kind::GKE_CLUSTER, format!("{location}/{name}")).named(name);
    let mut fact = fact.tagged(record::labels(&cluster["resourceLabels"]));
    fact.created = record::time(&cluster["createTime"]);
    fact.detail.region = region_of(location).into();
    fact.detail.cluster_id = cluster["id"].as_str().unwrap_or_default().into();
    let links = |path: &str| record::values(cluster, path).into_iter().filter_map(|url| Link::parse(url.as_str()?));
    refer(&mut fact, Relation::Contains, links("nodePools/instanceGroupUrls"));
    let places = links("networkConfig/network").chain(links("networkConfig/subnetwork"));
    let places: Vec<_> = places.filter(|place| place.project == api.project).collect();
    fact.network = places.first().filter(|place| place.collection == "networks").map(|network| network.id());
    refer(&mut fact, Relation::Uses, places);
    let mut handle = Handle { incarnation: cluster["id"].as_str().map(Into::into), ..Handle::default() };
    handle.select("name", name);
    handle.select("location", location);
    Ok(Resource { fact, handle })
}

fn location(item: &Item) -> String {
    format!("locations/{}", item.selected("location").unwrap_or_default())
}

fn path(item: &Item) -> String {
    format!("{}/clusters/{}", location(item), item.selected("name").unwrap_or_default())
}

/// What has the item's name now.
pub async fn read(api: &Api<'_>, item: &Item) -> Result<Option<Value>> {
    api::call_if_exists(api.request(CONTAINER, "GET", &path(item)).query("fields", FIELDS)).await
}

async fn look_up(api: &Api<'_>, item: &Item) -> Result<Progress> {
    let Some(cluster) = read(api, item).await? else { return Ok(Progress::Gone) };
    Ok(match Resource::progress(Some(&resource(api, &cluster)?), item) {
        Progress::Present(_) if cluster["status"] == STOPPING => Progress::Pending(STOPPING.into()),
        progress => progress,
    })
}

/// The wait for an upgrade can be long, so each attempt first checks that this is still the same cluster.
pub async fn delete(api: &Api<'_>, item: &Item) -> Result<Progress> {
    match look_up(api, item).await? {
        Progress::Present(_) => {}
        settled => return Ok(settled),
    }
    match api::call(api.request(CONTAINER, "DELETE", &path(item))).await {
        Ok(operation) => progress(&operation),
        Err(failure) if failure.cause == Cause::NotFound => Ok(Progress::Gone),
        Err(failure) if failure.cause == Cause::NotReady => Ok(Progress::Blocked(failure.message().into())),
        Err(failure) => Err(failure.error),
    }
}

pub async fn poll(api: &Api<'_>, watch: &Watch) -> Result<Progress> {
    let Watch { item, ticket } = watch;
    if let Some(name) = ticket.as_deref().filter(|&ticket| ticket != STOPPING) {
        let request = api.request(CONTAINER, "GET", &format!("{}/operations/{name}", location(item)));
        if let Some(operation) = api::call_if_exists(request).await? {
            return progress(&operation);
        }
    }
    Ok(match look_up(api, item).await? {
        Progress::Present(_) if ticket.is_some() => {
            Progress::Blocked("its deletion has ended, and it is still there".into())
        }
        progress => progress,
    })
}

/// An operation's error has one of gRPC's codes.
fn progress(operation: &Value) -> Result<Progress> {
    const PERMISSION_DENIED: u64 = 7;
    const PASSING: [u64; 4] = [4, 10, 13, 14];
    if api::required(operation, "status")? != "DONE" {
        return Ok(Progress::Pending(api::required(operation, "name")?.into()));
    }
    let error = &operation["error"];
    let Some(code) = error["code"].as_u64().filter(|&code| code != 0) else { return Ok(Progress::Gone) };
    let message = format!("GKE could not delete it: {}", error["message"].as_str().unwrap_or_default());
    Ok(Progress::Failed(match code {
        PERMISSION_DENIED => Error::Denied(message),
        _ if PASSING.contains(&code) => Error::Transient(message),
        _ => Error::Other(message),
    }))
}
