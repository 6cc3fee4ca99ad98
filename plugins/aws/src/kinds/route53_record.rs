//! DNS records. Every zone is read, since a controller may have published in any.

use std::collections::{BTreeMap, BTreeSet};

use khost_judge::record::domain;

use super::prelude::*;
use super::record_set::{self, Cursor, PAGE_SIZE, RecordSet, Zone};
use crate::memo::ZoneMemo;

const CHANGE: Route = ROUTE53.route("POST /2013-04-01/hostedzone/{zone}/rrset", "ChangeResourceRecordSets");
const LIST_PROTECTIONS: Route =
    ROUTE53.route("GET /2013-04-01/hostedzone/{zone}/rrsetprotection", "ListResourceRecordSetProtections");
const NAMESPACE: &str = "https://route53.amazonaws.com/doc/2013-04-01/";
const CHANGED: &str = "ChangeBatch.Changes.*.ResourceRecordSet";
/// Route 53's limits on one change.
const VALUES_A_BATCH: usize = 1000;
const CHARACTERS_A_BATCH: usize = 32_000;

pub const KIND: Kind = Kind {
    name: RECORD,
    reads: || {
        vec![record_set::LIST_ZONES.operation(), record_set::LIST_RECORDS.operation(), LIST_PROTECTIONS.operation()]
    },
    permits: || vec![permit(), permit().subject(&format!("{CHANGED}.SetIdentifier"), "set")],
    max_batch: 1000,
    list: |reading| Box::pin(list(reading)),
    is_listed_whole: true,
    follow: |wave| Box::pin(follow(wave)),
    details: |reading, records| Box::pin(protections(reading, records)),
    // A journal that does not have its targets cannot show that it is the same record.
    standing: |watch, usual, _| if watch.item.incarnation.is_some() { usual } else { Progress::Gone },
    look: |ids| Box::pin(look(ids)),
    delete: |items| Box::pin(delete(items)),
    ..BASE
};

fn permit() -> Permit {
    let free = [
        "AZAffinity",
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
    let permit = CHANGE
        .operation()
        .subject(&format!("{CHANGED}.Name"), "name")
        .subject(&format!("{CHANGED}.Type"), "type")
        .parent("zone", "zone")
        .fix("ChangeBatch.Changes.*.Action", "DELETE");
    free.iter().fold(permit, |permit, field| permit.allow(&[&format!("{CHANGED}.{field}")]))
}

async fn list(reading: &Reading<'_>) -> Found {
    let zones = record_set::zones().await?;
    let read = async |zone: &Zone| match as_before(reading, zone).await? {
        Some(found) => Ok(found),
        None => read_whole(reading, zone).await,
    };
    Ok(all(zones.iter().map(read)).await?.into_iter().flatten().collect())
}

async fn read_whole(reading: &Reading<'_>, zone: &Zone) -> Found {
    let (mut kept, mut cursor) = (Vec::new(), Cursor::new(zone.id(), ""));
    let (mut names, mut unrelated) = (BTreeSet::new(), 0);
    while cursor.next_name().is_some() {
        let page = cursor.page().await?;
        let matter: Vec<_> = page.iter().filter_map(|record| reading.keep(record.resource(zone.id()))).collect();
        names.extend(matter.iter().map(|record| record.fact.name.clone()));
        unrelated += page.iter().filter(|record| !names.contains(&record.domain())).count();
        kept.extend(matter);
    }
    let memo = ZoneMemo { clusters: reading.clusters.clone(), names, unrelated };
    reading.memo.borrow_mut().zones.insert(zone.id().into(), memo);
    Ok(kept)
}

/// Reads only the names that mattered last time, and is done if the zone's count shows as many other records as then.
async fn as_before(reading: &Reading<'_>, zone: &Zone) -> AwsResult<Option<Vec<Resource>>> {
    let memo = reading.memo.borrow().zones.get(zone.id()).cloned();
    let (Some(memo), Some(count)) = (memo, zone.resource_record_set_count.map(|count| count as usize)) else {
        return Ok(None);
    };
    let was_read_for_these = match (&memo.clusters, &reading.clusters) {
        (Some(then), Some(now)) => now.is_subset(then),
        (then, _) => then.is_none(),
    };
    if !was_read_for_these || memo.names.len() > count / PAGE_SIZE {
        return Ok(None);
    }
    let records = record_set::named(zone.id(), &memo.names).await?;
    let kept = records.iter().filter_map(|record| reading.keep(record.resource(zone.id())));
    Ok((records.len() + memo.unrelated == count).then(|| kept.collect()))
}

/// The records of these zones and names, each with its zone.
async fn named<'a>(places: impl Iterator<Item = (&'a str, &'a str)>) -> AwsResult<Vec<(&'a str, RecordSet)>> {
    let mut by_zone = BTreeMap::<_, BTreeSet<_>>::new();
    for (zone, name) in places {
        by_zone.entry(zone).or_default().insert(domain(name));
    }
    let found = all(by_zone.iter().map(|(zone, names)| record_set::named(zone, names))).await?;
    let with_zone = |(zone, records): (&'a str, Vec<_>)| records.into_iter().map(move |record| (zone, record));
    Ok(by_zone.keys().copied().zip(found).flat_map(with_zone).collect())
}

async fn follow(wave: &Wave<'_>) -> Found {
    let records = named(wave.records.iter().map(|(zone, name)| (zone.as_str(), name.as_str()))).await?;
    Ok(records.iter().map(|(zone, record)| record.resource(zone)).collect())
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Protected {
    record_name: String,
    record_type: String,
}

/// This only foretells what Route 53 would refuse, and not every partition has the call. So a failure stops no run.
async fn protections(reading: &Reading<'_>, records: Vec<Resource>) -> Found {
    let zones: BTreeSet<_> = records.iter().filter_map(|record| record.handle.selected("zone")).collect();
    let of_zone = async |zone: &str| {
        let paging = Paging { records: "ResourceRecordSetProtections", told: "NextToken", asked: "nexttoken" };
        let pick = |it: Protected| Some(format!("{zone}/{}/{}", it.record_type, domain(&it.record_name)));
        let read = LIST_PROTECTIONS.call(&[zone]).xml_list(paging, &pick).await;
        Ok(reading.unless_denied(read).ok().flatten().unwrap_or_default())
    };
    let lists = all(zones.into_iter().filter(|_| !reading.brief).map(of_zone)).await?;
    let protected: BTreeSet<_> = lists.into_iter().flatten().collect();
    let completed = |record: Resource| {
        let [zone, sort] = ["zone", "type"].map(|name| record.handle.selected(name).unwrap_or_default());
        let is_on = protected.contains(&format!("{zone}/{sort}/{}", record.fact.name));
        record.protected_if(is_on, "Route 53's record protection is on")
    };
    Ok(records.into_iter().map(completed).collect())
}

/// The zone and name in an id, which is `zone/type/name` and perhaps `/set`.
fn place(id: &str) -> Option<(&str, &str)> {
    let mut parts = id.split('/');
    Some((parts.next()?, parts.nth(1)?))
}

async fn look(ids: &[&str]) -> Found {
    let records = named(ids.iter().filter_map(|id| place(id))).await?;
    Ok(records.iter().map(|(zone, record)| record.resource(zone).raw(record.raw())).collect())
}

/// A deletion must repeat the record exactly, and a live cluster keeps changing its records. So they are read again.
async fn delete(items: &[Item]) -> Outcomes {
    let records = named(items.iter().filter_map(|item| place(&item.key.id))).await?;
    let zone = records.first().map_or("", |(zone, _)| zone);
    let current: BTreeMap<_, _> = records.iter().map(|(zone, record)| (record.id(zone), record)).collect();
    let (mut outcomes, mut unchanged) = (vec![Ok(Progress::Gone); items.len()], Vec::new());
    for (index, item) in items.iter().enumerate() {
        match current.get(&item.key.id) {
            // The host then lists again, and it is judged by its new values.
            Some(record) if item.incarnation != Some(record.incarnation(zone)) => {
                outcomes[index] = Ok(Progress::Blocked("it has been pointed elsewhere since it was listed".into()));
            }
            record => unchanged.extend(record.map(|&record| (index, record))),
        }
    }
    // One after another, since Route 53 refuses changes to a zone that overlap.
    for batch in batches(unchanged.into_iter()) {
        let outcome = match change(zone, batch.iter().map(|&(_, record)| record)).await {
            // One record fails its whole batch.
            Err(error) if error.is(&["InvalidChangeBatch"]) && batch.len() > 1 => return Err(error),
            // It has changed or gone since it was read. The next try reads it again.
            Err(error) if ["not found", "not match"].iter().any(|words| error.message.contains(words)) => {
                Ok(Progress::Blocked(error.message))
            }
            outcome => outcome.map(|()| Progress::Gone),
        };
        for (index, _) in batch {
            outcomes[index] = outcome.clone();
        }
    }
    Ok(outcomes)
}

fn batches<'a>(records: impl Iterator<Item = (usize, &'a RecordSet)>) -> Vec<Vec<(usize, &'a RecordSet)>> {
    let mut batches: Vec<Vec<_>> = Vec::new();
    let (mut values, mut characters) = (0, 0);
    for (index, record) in records {
        let count = record.values().count().max(1);
        let length: usize = record.values().map(str::len).sum();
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

async fn change(zone: &str, records: impl Iterator<Item = &RecordSet>) -> AwsResult<()> {
    let deletion = |record: &RecordSet| format!("<Change><Action>DELETE</Action>{}</Change>", record.element.written());
    let changes: String = records.map(deletion).collect();
    let root = "ChangeResourceRecordSetsRequest";
    let body =
        format!("<{root} xmlns=\"{NAMESPACE}\"><ChangeBatch><Changes>{changes}</Changes></ChangeBatch></{root}>");
    CHANGE.call(&[zone]).xml_body(body).send().await.map(drop)
}
