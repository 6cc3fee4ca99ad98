//! The DNS records that kOps and its controllers publish. Hosted zones stay.

use std::collections::{BTreeMap, BTreeSet};

use khost_aws_client::route53::types::{Change, ChangeAction, ChangeBatch, ResourceRecordSet, RrType};
use khost_aws_client::{Answer, AwsError, AwsResult, each_page, route53};
use khost_sdk::{Claim, Evidence, Item, Operation, Permit, Progress, Value, json, try_join_all};

use crate::kind::{Kind, Seen};
use crate::listing::Listing;
use crate::reading::{text, unless_gone};
use crate::writing::refused;

pub const NAME: &str = "route53-record";
const HOSTS: [&str; 4] = ["api", "api.internal", "bastion", "kops-controller.internal"];
const RECORDS: &str = "/2013-04-01/hostedzone/{zone}/rrset";
const RECORD: &str = "ChangeBatch.Changes.*.ResourceRecordSet";
/// Route 53's limits on one change.
const VALUES_A_BATCH: usize = 1000;
const CHARACTERS_A_BATCH: usize = 32_000;

pub const KIND: Kind = Kind {
    name: NAME,
    needs: &[],
    max_batch: 1000,
    reads: || {
        vec![
            Operation::new("route53", "GET /2013-04-01/hostedzone").needing(&["route53:ListHostedZones"]),
            Operation::new("route53", &format!("GET {RECORDS}")).needing(&["route53:ListResourceRecordSets"]),
        ]
    },
    permits: || vec![permit(), permit().bind(&format!("{RECORD}.SetIdentifier"), "set")],
    list: |listing| Box::pin(list(listing)),
    look: |items| Box::pin(look(items)),
    delete: |items| Box::pin(delete(items)),
};

fn permit() -> Permit {
    let free = [
        "AliasTarget",
        "CidrRoutingConfig",
        "Failover",
        "GeoLocation",
        "GeoProximityLocation",
        "HealthCheckId",
        "MultiValueAnswer",
        "Region",
        "ResourceRecords",
        "TTL",
        "Weight",
    ];
    let permit = Operation::new("route53", &format!("POST {RECORDS}"))
        .needing(&["route53:ChangeResourceRecordSets"])
        .bind("zone", "zone")
        .bind(&format!("{RECORD}.Name"), "name")
        .bind(&format!("{RECORD}.Type"), "type")
        .fix("ChangeBatch.Changes.*.Action", "DELETE");
    free.iter().fold(permit, |permit, field| permit.allow(&[&format!("{RECORD}.{field}")]))
}

/// What comes before `domain` in `name`, with its dot. Empty if they are the same.
fn under<'a>(name: &'a str, domain: &str) -> Option<&'a str> {
    let host = name.trim_end_matches('.').strip_suffix(domain.trim_end_matches('.'))?;
    (host.is_empty() || host.ends_with('.')).then_some(host)
}

fn is_published(record: &ResourceRecordSet, cluster: &str) -> bool {
    let Some(host) = under(record.name(), cluster).and_then(|host| host.strip_suffix('.')) else { return false };
    let host = match record.r#type() {
        RrType::A | RrType::Aaaa => host,
        // external-dns notes its ownership of an AAAA record under this prefix.
        RrType::Txt => host.strip_prefix("aaaa-").unwrap_or(host),
        _ => return false,
    };
    // With any further label, the record is that of a cluster under a subdomain.
    let etcd = host.starts_with("etcd-") && !host.strip_suffix(".internal").unwrap_or(host).contains('.');
    etcd || HOSTS.contains(&host)
}

fn id_of(zone: &str, record: &ResourceRecordSet) -> String {
    let parts = [zone, record.r#type().as_str(), record.name()].into_iter().chain(record.set_identifier());
    parts.collect::<Vec<_>>().join("/")
}

/// The cluster's records in one zone, by id.
/// Route 53 sorts by labels from the right, so all under one name come together.
async fn records(zone: &str, cluster: &str) -> AwsResult<BTreeMap<String, ResourceRecordSet>> {
    let mut found = BTreeMap::new();
    let mut start = (format!("{cluster}."), None, None);
    loop {
        let (name, sort, identifier) = start.clone();
        let request = route53().list_resource_record_sets().hosted_zone_id(zone).start_record_name(name);
        let request = request.set_start_record_type(sort).set_start_record_identifier(identifier);
        let Some(page) = unless_gone(request.send().await.aws())? else { return Ok(found) };
        let published = page.resource_record_sets.into_iter().filter(|record| is_published(record, cluster));
        found.extend(published.map(|record| (id_of(zone, &record), record)));
        let Some(name) = page.next_record_name.filter(|name| page.is_truncated && under(name, cluster).is_some())
        else {
            return Ok(found);
        };
        let next = (name, page.next_record_type, page.next_record_identifier);
        if next == start {
            return Err(AwsError::other(format!("Route 53 gave the same page of zone {zone} twice")));
        }
        start = next;
    }
}

async fn list(listing: &Listing<'_>) -> AwsResult<Vec<Item>> {
    let cluster = listing.cluster;
    // A gossip cluster publishes nothing, so a record with its name is somebody else's.
    if listing.is_census() || cluster.ends_with(".k8s.local") {
        return Ok(Vec::new());
    }
    let mut zones = Vec::new();
    each_page(async |token| {
        let page = route53().list_hosted_zones().set_marker(token).send().await?;
        let enclosing = page.hosted_zones().iter().filter(|zone| under(cluster, zone.name()).is_some());
        zones.extend(enclosing.map(|zone| zone.id().trim_start_matches("/hostedzone/").to_owned()));
        Ok(page.next_marker.filter(|_| page.is_truncated))
    })
    .await?;
    let found = try_join_all(zones.iter().map(|zone| records(zone, cluster))).await?;
    let items = zones
        .iter()
        .zip(found)
        .flat_map(|(zone, records)| records.into_values().map(|record| item(zone, cluster, &record)));
    Ok(items.collect())
}

fn item(zone: &str, cluster: &str, record: &ResourceRecordSet) -> Item {
    let rule = format!("{}<cluster>", text(under(record.name(), cluster)));
    let mut item = Item::new(NAME, id_of(zone, record), Claim::Owned, Evidence::Name(rule))
        .labelled(record.name())
        .select("zone", zone)
        .select("cluster", cluster)
        .select("name", record.name())
        .select("type", record.r#type().as_str());
    // Records with a set identifier come under another permit, so they cannot share a call with those without.
    item.batch = Some(format!("{zone}/{}", record.set_identifier().is_some()));
    record.set_identifier().into_iter().fold(item, |item, identifier| item.select("set", identifier))
}

fn place(item: &Item) -> (&str, &str) {
    (text(item.selected("zone")), text(item.selected("cluster")))
}

async fn look(items: &[&Item]) -> AwsResult<Vec<Seen>> {
    let places: BTreeSet<_> = items.iter().map(|item| place(item)).collect();
    let found = try_join_all(places.into_iter().map(|(zone, cluster)| records(zone, cluster))).await?;
    let seen = |(id, record): (&String, &ResourceRecordSet)| {
        let values: Value = record.resource_records().iter().map(|value| json!({"Value": value.value()})).collect();
        let alias = record
            .alias_target()
            .map(|alias| json!({"DNSName": alias.dns_name(), "HostedZoneId": alias.hosted_zone_id()}));
        let raw = json!({
            "Name": record.name(),
            "Type": record.r#type().as_str(),
            "SetIdentifier": record.set_identifier(),
            "TTL": record.ttl(),
            "ResourceRecords": values,
            "AliasTarget": alias,
        });
        Seen::new(id.as_str(), Vec::new(), raw)
    };
    Ok(found.iter().flatten().map(seen).collect())
}

/// A deletion must repeat the record exactly, and a live cluster keeps changing its records.
/// So they are read again here.
async fn delete(items: &[Item]) -> AwsResult<Vec<Progress>> {
    let Some((zone, cluster)) = items.first().map(place) else { return Ok(Vec::new()) };
    let mut current = records(zone, cluster).await?;
    let present = items.iter().enumerate().filter_map(|(index, item)| Some((index, current.remove(&item.key.id)?)));
    let mut answers = vec![Progress::Gone; items.len()];
    // One after another, since Route 53 refuses changes to a zone that overlap.
    for batch in batches(present) {
        let (indexes, records): (Vec<_>, Vec<_>) = batch.into_iter().unzip();
        let progress = match change(zone, records).await {
            Ok(()) => Progress::Gone,
            // One has changed or gone since it was read. The next try reads it again.
            Err(error) if error.is(&["InvalidChangeBatch"]) => Progress::Blocked(error.message),
            Err(error) => refused(error),
        };
        for index in indexes {
            answers[index] = progress.clone();
        }
    }
    Ok(answers)
}

fn batches(records: impl Iterator<Item = (usize, ResourceRecordSet)>) -> Vec<Vec<(usize, ResourceRecordSet)>> {
    let mut batches: Vec<Vec<_>> = Vec::new();
    let (mut values, mut characters) = (0, 0);
    for (index, record) in records {
        let count = record.resource_records().len().max(1);
        let length: usize = record.resource_records().iter().map(|value| value.value().len()).sum();
        (values, characters) = (values + count, characters + length);
        match batches.last_mut() {
            Some(batch) if values <= VALUES_A_BATCH && characters <= CHARACTERS_A_BATCH => batch.push((index, record)),
            _ => {
                (values, characters) = (count, length);
                batches.push(vec![(index, record)]);
            }
        }
    }
    batches
}

async fn change(zone: &str, records: Vec<ResourceRecordSet>) -> AwsResult<()> {
    let deletion = |mut record: ResourceRecordSet| {
        // An alias may be listed with an empty list of values, which a change may not have.
        record.resource_records.take_if(|values| values.is_empty());
        Change::builder().action(ChangeAction::Delete).resource_record_set(record).build()
    };
    let changes = records.into_iter().map(deletion).collect::<Result<_, _>>()?;
    let batch = ChangeBatch::builder().set_changes(Some(changes)).build()?;
    route53().change_resource_record_sets().hosted_zone_id(zone).change_batch(batch).send().await?;
    Ok(())
}
