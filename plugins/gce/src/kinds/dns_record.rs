//! The record sets of Cloud DNS. An id is `ZONE/NAME` for an A record, and `ZONE/NAME/TYPE` for any other.

use khost_kit::judge::{Record, RecordType, Relation};
use khost_kit::rest::{self, Failure};
use khost_kit::sdk::cloud::Request;
use khost_kit::sdk::{Description, Item, Progress, Result, Scope, Value, try_join_all};
use khost_kit::{Kind, Task, each};

use crate::api::{self, Api, BATCH, DNS};
use crate::record::Resource;
use crate::rules::{Detail, Fact, kind};

pub struct Records;

impl Kind<Detail> for Records {
    fn name(&self) -> &'static str {
        kind::DNS_RECORD
    }

    fn describe(&self, manifest: Description) -> Description {
        const RECORDS: &str = "managedZones/{managedZone}/rrsets";
        let permissions = ["dns.changes.create", "dns.resourceRecordSets.delete"];
        let delete = DNS.operation("DELETE", &format!("{RECORDS}/{{name}}/{{type}}"), &permissions);
        let permit = delete.subject("name", "typed-name").subject("type", "type").parent("managedZone", "managed-zone");
        let list = DNS.operation("GET", RECORDS, &["dns.resourceRecordSets.list"]);
        manifest.read(list).kind(kind::DNS_RECORD, BATCH, vec![permit])
    }

    fn look<'a>(&'a self, scope: &'a Scope, items: &'a [&'a Item]) -> Task<'a, Result<Vec<Resource>>> {
        let one = async move |item: &&Item| -> Result<_> {
            let [zone, name, sort] = place(item);
            let request = listing(&Api::new(scope)?, zone).query("name", name).query("type", sort);
            Ok(api::list_if_exists(request, "rrsets", |entry| Ok(Some(resource(zone, &entry)?.raw(entry.0)))).await?)
        };
        Box::pin(async move { Ok(try_join_all(items.iter().map(one)).await?.concat()) })
    }

    fn delete<'a>(&'a self, scope: &'a Scope, items: &'a [Item]) -> Task<'a, Result<Vec<Progress>>> {
        each(items, async move |item| {
            let [zone, name, sort] = place(item);
            let request = Api::new(scope)?.request(DNS, "DELETE", &format!("managedZones/{zone}/rrsets/{name}/{sort}"));
            Ok(api::call(request).await.map_or_else(Failure::progress, |_| Progress::Gone))
        })
    }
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

fn resource(zone: &str, entry: &rest::Record) -> Result<Resource> {
    let (name, sort) = (entry.required("name")?, entry.required("type")?);
    let mut values = Vec::new();
    gather_values(&entry.0, &mut values);
    values.sort_unstable();
    let id = if sort == "A" { format!("{zone}/{name}") } else { format!("{zone}/{name}/{sort}") };
    let fact = Fact::new(kind::DNS_RECORD, id).publishing(Record::new(zone, &name, &sort, &values));
    let mut resource = Resource::of(fact).labelled(&name).refer(Relation::Uses, kind::DNS_ZONE, [zone]);
    // A record has no id, but one that leads elsewhere is no longer the record that was judged.
    resource.handle.incarnation = Some(values.join(" "));
    Ok(resource.select("managed-zone", [zone]).select("typed-name", [name]).select("type", [sort]))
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
fn place(item: &Item) -> [&str; 3] {
    let (zone, rest) = item.key.id.split_once('/').unwrap_or_default();
    [zone, &item.label, rest.strip_prefix(&format!("{}/", item.label)).unwrap_or("A")]
}
