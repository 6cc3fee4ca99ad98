//! Route 53's zones and record sets, as it lists them.

use std::collections::BTreeSet;

use khost_judge::Record;
use khost_judge::record::domain;

use super::prelude::*;

pub const LIST_ZONES: Route = ROUTE53.route("GET /2013-04-01/hostedzone", "ListHostedZones");
pub const LIST_RECORDS: Route = ROUTE53.route("GET /2013-04-01/hostedzone/{zone}/rrset", "ListResourceRecordSets");
/// The most records that Route 53 gives at once.
pub const PAGE_SIZE: usize = 300;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct Zone {
    id: String,
    pub name: String,
    pub resource_record_set_count: Option<u64>,
    pub config: ZoneConfig,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct ZoneConfig {
    pub private_zone: bool,
}

impl Zone {
    pub fn id(&self) -> &str {
        self.id.trim_start_matches("/hostedzone/")
    }
}

pub async fn zones() -> AwsResult<Vec<Zone>> {
    let paging = Paging { records: "HostedZones", told: "NextMarker", asked: "marker" };
    LIST_ZONES.call(&[]).xml_list(paging, &Some).await
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct RecordSet {
    name: String,
    r#type: String,
    set_identifier: Option<String>,
    #[serde(rename = "TTL")]
    ttl: Option<u64>,
    #[serde(default)]
    resource_records: Vec<Entry>,
    alias_target: Option<Alias>,
    /// All of it, since a deletion must repeat the record exactly.
    #[serde(skip)]
    pub element: Element,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Entry {
    value: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Alias {
    hosted_zone_id: String,
    #[serde(rename = "DNSName")]
    host: String,
}

impl RecordSet {
    pub fn id(&self, zone: &str) -> String {
        let parts = [zone, &self.r#type, &self.name].into_iter().chain(self.set_identifier.as_deref());
        parts.collect::<Vec<_>>().join("/")
    }

    pub fn domain(&self) -> String {
        domain(&self.name)
    }

    pub fn values(&self) -> impl Iterator<Item = &str> {
        self.resource_records.iter().map(|entry| entry.value.as_str())
    }

    /// Whether it is the SOA or NS at the top of a zone of this name, which goes with the zone.
    pub fn is_apex_of(&self, zone_name: &str) -> bool {
        matches!(self.r#type.as_str(), "SOA" | "NS") && self.domain() == domain(zone_name)
    }

    /// As the judge sees it.
    pub fn record(&self, zone: &str) -> Record {
        let targets = self.values().chain(self.alias_target.as_ref().map(|alias| alias.host.as_str()));
        Record { set: self.set_identifier.clone(), ..Record::new(zone, &self.name, &self.r#type, targets) }
    }

    /// Where it leads. A record that is pointed elsewhere is another one.
    pub fn incarnation(&self, zone: &str) -> String {
        let mut values = self.record(zone).values;
        values.sort();
        values.join(" ")
    }

    pub fn resource(&self, zone: &str) -> Resource {
        Resource::new(RECORD, &self.id(zone))
            .and(|fact| fact.publishing(self.record(zone)))
            .labelled(&self.name)
            .unique(&self.incarnation(zone))
            .refer(Uses, ZONE, [zone])
            .select("zone", [zone])
            .select("name", [&self.name])
            .select("type", [&self.r#type])
            .select("set", &self.set_identifier)
            // Records with a set identifier come under another permit, so they cannot share a call with the rest.
            .batched(format!("{zone}/{}", self.set_identifier.is_some()))
    }

    pub fn raw(&self) -> Value {
        let alias = self.alias_target.as_ref();
        json!({
            "Name": self.name,
            "Type": self.r#type,
            "SetIdentifier": self.set_identifier,
            "TTL": self.ttl,
            "ResourceRecords": self.values().map(|value| json!({"Value": value})).collect::<Value>(),
            "AliasTarget": alias.map(|alias| json!({"DNSName": alias.host, "HostedZoneId": alias.hosted_zone_id})),
        })
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Page {
    is_truncated: bool,
    next_record_name: Option<String>,
    next_record_type: Option<String>,
    next_record_identifier: Option<String>,
}

/// A zone's records from one name on. Route 53 sorts by labels from the right, so all under a name come together.
pub struct Cursor<'a> {
    zone: &'a str,
    /// The name at which the next page starts, with its call.
    next: Option<(String, Call)>,
    tokens: Tokens,
}

impl<'a> Cursor<'a> {
    /// An empty name stands for the zone's start.
    pub fn new(zone: &'a str, name: &str) -> Self {
        let call = LIST_RECORDS.call(&[zone]);
        let call = if name.is_empty() { call } else { call.with("name", format!("{name}.")) };
        Self { zone, next: Some((name.into(), call)), tokens: Tokens::default() }
    }

    pub fn next_name(&self) -> Option<&str> {
        self.next.as_ref().map(|(name, _)| name.as_str())
    }

    /// A zone that is gone has no records.
    pub async fn page(&mut self) -> AwsResult<Vec<RecordSet>> {
        let Some((_, call)) = self.next.take() else { return Ok(Vec::new()) };
        let Some(mut answer) = unless_gone(call.element().await)? else { return Ok(Vec::new()) };
        let page: Page = call.read(&answer)?;
        if page.is_truncated {
            let name =
                page.next_record_name.ok_or_else(|| call.damaged(&"it says that more follows, and not where"))?;
            let (sort, set) = (page.next_record_type, page.next_record_identifier);
            self.tokens.note(&call, format!("{name} {sort:?} {set:?}"))?;
            let start = [("name", Some(name.clone())), ("type", sort), ("identifier", set)];
            let given = start.into_iter().filter_map(|(parameter, value)| Some((parameter, value?)));
            let call =
                given.fold(LIST_RECORDS.call(&[self.zone]), |call, (parameter, value)| call.with(parameter, value));
            self.next = Some((domain(&name), call));
        }
        let records = answer.take("ResourceRecordSets").unwrap_or_default().children.into_iter();
        records.map(|element| call.read(&element).map(|record| RecordSet { element, ..record })).collect()
    }
}

fn is_under(name: &str, parent: &str) -> bool {
    name.strip_suffix(parent).is_some_and(|host| host.is_empty() || parent.is_empty() || host.ends_with('.'))
}

/// The longest domain that all these names are in.
fn common_parent(names: &BTreeSet<String>) -> &str {
    let mut parent = names.first().map_or("", String::as_str);
    while !names.iter().all(|name| is_under(name, parent)) {
        parent = parent.split_once('.').map_or("", |(_, rest)| rest);
    }
    parent
}

/// The records that have these names. One page mostly holds them all; otherwise each name takes a call.
pub async fn named(zone: &str, names: &BTreeSet<String>) -> AwsResult<Vec<RecordSet>> {
    if names.is_empty() {
        return Ok(Vec::new());
    }
    let parent = common_parent(names);
    let mut cursor = Cursor::new(zone, parent);
    let mut found = cursor.page().await?;
    found.retain(|record| names.contains(&record.domain()));
    let Some(next) = cursor.next_name().filter(|next| is_under(next, parent)) else { return Ok(found) };
    found.retain(|record| record.domain() != next);
    let seen: BTreeSet<_> = found.iter().map(RecordSet::domain).collect();
    let rest = all(names.difference(&seen).map(|name| of_name(zone, name))).await?;
    Ok(found.into_iter().chain(rest.into_iter().flatten()).collect())
}

async fn of_name(zone: &str, name: &str) -> AwsResult<Vec<RecordSet>> {
    let (mut found, mut cursor) = (Vec::new(), Cursor::new(zone, name));
    while cursor.next_name() == Some(name) {
        found.extend(cursor.page().await?.into_iter().filter(|record| record.domain() == name));
    }
    Ok(found)
}
