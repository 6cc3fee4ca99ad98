//! The record sets of Cloud DNS. An id is `ZONE/NAME` for an A record, and `ZONE/NAME/TYPE` for any other.

use crate::rules::{Fact, kind};
use khost_judge::{Record, RecordType, Relation};
use khost_sdk::v0_2::cloud::Request;
use khost_sdk::v0_2::{Description, Item, Progress, Result, Value};

use crate::api::{self, Api, DNS, Failure};
use crate::collection::BATCH;
use crate::resource::{Handle, Resource};

pub fn describe(manifest: Description) -> Description {
    const RECORDS: &str = "managedZones/{managedZone}/rrsets";
    let permissions = ["dns.changes.create", "dns.resourceRecordSets.delete"];
    let delete = |sort: &str, selector: &str| {
        let operation = DNS.operation("DELETE", &format!("{RECORDS}/{{name}}/{sort}"), &permissions);
        operation.subject("name", selector).parent("managedZone", "managed-zone")
    };
    // The first release's plans and journals have A records only, with no type in their selectors.
    let permits = vec![delete("A", "name"), delete("{type}", "typed-name").subject("type", "type")];
    let list = DNS.operation("GET", RECORDS, &["dns.resourceRecordSets.list"]);
    manifest.read(list).kind(kind::DNS_RECORD, BATCH, permits)
}

fn listing(api: &Api, zone: &str) -> Request {
    api.request(DNS, "GET", &format!("managedZones/{zone}/rrsets"))
}

/// A zone's records, but for its own NS and SOA. What `keep` does not want is dropped page by page.
pub async fn list(api: &Api<'_>, zone: &Fact, keep: impl Fn(&Fact) -> bool) -> Result<Vec<Resource>, Failure> {
    let is_own = |record: &Record| record.sort == RecordType::Authority && record.name == zone.detail.domain;
    let is_kept = |resource: &Resource| !resource.fact.record.as_deref().is_some_and(is_own) && keep(&resource.fact);
    let request = listing(api, &zone.name).query("fields", "nextPageToken,rrsets(name,type,rrdatas,routingPolicy)");
    api::list_if_exists(request, "rrsets", |entry| Ok(Some(resource(&zone.name, &entry)?).filter(is_kept))).await
}

fn resource(zone: &str, entry: &Value) -> Result<Resource> {
    let (name, sort) = (api::required(entry, "name")?, api::required(entry, "type")?);
    let mut values = Vec::new();
    gather_values(entry, &mut values);
    values.sort_unstable();
    // A record has no id, but one that leads elsewhere is no longer the record that was judged.
    let mut handle = Handle { label: Some(name.into()), incarnation: Some(values.join(" ")), ..Handle::default() };
    handle.select("managed-zone", zone);
    let id = if sort == "A" {
        handle.select("name", name);
        format!("{zone}/{name}")
    } else {
        handle.select("typed-name", name);
        handle.select("type", sort);
        format!("{zone}/{name}/{sort}")
    };
    let fact = Fact::new(kind::DNS_RECORD, id).publishing(Record::new(zone, name, sort, values));
    Ok(Resource { fact: fact.refer(Relation::Uses, kind::DNS_ZONE, [zone]), handle })
}

/// A routing policy nests its values, and the addresses of its load balancers, at several depths.
fn gather_values<'v>(value: &'v Value, found: &mut Vec<&'v str>) {
    for (name, field) in value.as_object().into_iter().flatten() {
        let entries = field.as_array().map_or(std::slice::from_ref(field), Vec::as_slice);
        match name.as_str() {
            "rrdatas" | "ipAddress" | "externalEndpoints" => found.extend(entries.iter().filter_map(Value::as_str)),
            _ => entries.iter().for_each(|entry| gather_values(entry, found)),
        }
    }
}

/// Its zone, name and type.
fn place(item: &Item) -> (&str, &str, &str) {
    let name = item.selected("name").or(item.selected("typed-name")).unwrap_or_default();
    (item.selected("managed-zone").unwrap_or_default(), name, item.selected("type").unwrap_or("A"))
}

/// What has the item's name and type now.
pub async fn read(api: &Api<'_>, item: &Item) -> Result<Option<Value>> {
    let (zone, name, sort) = place(item);
    let request = listing(api, zone).query("name", name).query("type", sort);
    let is_it = |entry: &Value| entry["name"] == name && entry["type"] == sort;
    Ok(api::list_if_exists(request, "rrsets", |entry| Ok(Some(entry).filter(is_it))).await?.pop())
}

pub async fn delete(api: &Api<'_>, item: &Item) -> Result<Progress> {
    let (zone, name, sort) = place(item);
    api::call_if_exists(api.request(DNS, "DELETE", &format!("managedZones/{zone}/rrsets/{name}/{sort}"))).await?;
    Ok(Progress::Gone)
}

pub async fn poll(api: &Api<'_>, item: &Item) -> Result<Progress> {
    let found = read(api, item).await?.map(|entry| resource(place(item).0, &entry)).transpose()?;
    Ok(Resource::progress(found.as_ref(), item))
}
