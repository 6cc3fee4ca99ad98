//! The managed zones of Cloud DNS. One can go once it has only its own NS and SOA.

use crate::rules::{Fact, kind};
use khost_sdk::v0_2::{Description, Item, Progress, Result, Value};

use crate::api::{self, Api, Cause, DNS, Failure};
use crate::collection::BATCH;
use crate::record;
use crate::resource::{Handle, Resource};

pub fn describe(manifest: Description) -> Description {
    const ZONE: &str = "managedZones/{managedZone}";
    let delete = DNS.operation("DELETE", ZONE, &["dns.managedZones.delete"]);
    manifest
        .read(DNS.operation("GET", "managedZones", &["dns.managedZones.list"]))
        .read(DNS.operation("GET", ZONE, &["dns.managedZones.get"]))
        .kind(kind::DNS_ZONE, BATCH, vec![delete.subject("managedZone", "id")])
}

pub async fn list(api: &Api<'_>) -> Result<Vec<Resource>, Failure> {
    let fields = "nextPageToken,managedZones(name,id,dnsName,visibility,labels,creationTime)";
    let request = api.request(DNS, "GET", "managedZones").query("fields", fields);
    api::list(request, "managedZones", |zone| resource(&zone).map(Some)).await
}

fn resource(zone: &Value) -> Result<Resource> {
    let name = api::required(zone, "name")?;
    let mut fact = Fact::new(kind::DNS_ZONE, name).tagged(record::labels(&zone["labels"]));
    fact.global = true;
    fact.created = record::time(&zone["creationTime"]);
    fact.detail.domain = api::required(zone, "dnsName")?.trim_end_matches('.').to_ascii_lowercase();
    fact.detail.is_internal = zone["visibility"] == "private";
    let mut handle = Handle { incarnation: zone["id"].as_str().map(Into::into), ..Handle::default() };
    handle.select("id", name);
    Ok(Resource { fact, handle })
}

/// What has the item's name now.
pub async fn read(api: &Api<'_>, item: &Item) -> Result<Option<Value>> {
    api::call_if_exists(api.request(DNS, "GET", &format!("managedZones/{}", item.key.id))).await
}

pub async fn delete(api: &Api<'_>, item: &Item) -> Result<Progress> {
    match api::call(api.request(DNS, "DELETE", &format!("managedZones/{}", item.key.id))).await {
        Err(failure) if failure.cause == Cause::InUse => Ok(Progress::Blocked(failure.message().into())),
        Err(failure) if failure.cause != Cause::NotFound => Err(failure.error),
        _ => Ok(Progress::Gone),
    }
}

pub async fn poll(api: &Api<'_>, item: &Item) -> Result<Progress> {
    let found = read(api, item).await?.as_ref().map(resource).transpose()?;
    Ok(Resource::progress(found.as_ref(), item))
}
