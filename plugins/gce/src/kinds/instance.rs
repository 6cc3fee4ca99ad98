//! Instances. One in a managed group is deleted through its manager, which would otherwise replace it.

use std::collections::{BTreeMap, BTreeSet};

use crate::rules::kind;
use khost_judge::{Protection, Relation};
use khost_sdk::v0_2::{Description, Error, Item, Progress, Result, Value, join_all, json, try_join, try_join_all};

use crate::api::{self, Api, COMPUTE, Cause};
use crate::collection::{Collection, Home, reachable};
use crate::link::{Level, Link};
use crate::operation::{self, LEAVING};
use crate::record::{Record, refer};
use crate::resource::Resource;

const PUBLIC: [&str; 2] = ["networkInterfaces/accessConfigs/natIP", "networkInterfaces/ipv6AccessConfigs/externalIpv6"];
const PRIVATE: [&str; 2] = ["networkInterfaces/networkIP", "networkInterfaces/ipv6Address"];

pub const COLLECTION: Collection = Collection {
    kind: kind::INSTANCE,
    path: "instances",
    homes: &[Home::zonal("instances")],
    holds: &["networkInterfaces/network", "networkInterfaces/subnetwork"],
    fields: &[
        "deletionProtection",
        "disks/autoDelete",
        "disks/source",
        "labels",
        "metadata/items",
        "serviceAccounts/email",
        "status",
        "tags/items",
        PUBLIC[0],
        PUBLIC[1],
        PRIVATE[0],
        PRIVATE[1],
    ],
    read,
};

fn read(record: &Record, resource: &mut Resource) {
    let Resource { fact, handle } = resource;
    record.read_machine(fact, "", Relation::Uses);
    record.read_addresses(fact, &[PUBLIC, PRIVATE].concat());
    for disk in record.values("disks") {
        let relation = if disk["autoDelete"] == true { Relation::Contains } else { Relation::Uses };
        let source = disk["source"].as_str().and_then(Link::parse);
        refer(fact, relation, source.filter(|source| source.project == record.link().project));
    }
    if record.flag("deletionProtection") {
        fact.protection = Some(Protection { reason: "deletion protection is on".into(), liftable: false });
    }
    // Compute Engine writes these two links with the project's number.
    let origin = |key: &str| Link::parse(record.metadata("", key)?.trim());
    refer(fact, Relation::Names, origin("instance-template"));
    if let Some(manager) = origin("created-by").filter(|it| it.collection == "instanceGroupManagers") {
        refer(fact, Relation::PartOf, [manager]);
        // It is deleted through its manager, together with the rest of that group.
        handle.batch = Some(manager.path());
        handle.project_number = Some(manager.project.to_owned()).filter(|it| it.parse::<u64>().is_ok());
        handle.select("manager", manager.name);
        handle.select("member", record.link().path());
    }
}

/// Its public addresses, and its private ones.
pub fn addresses(record: &Record) -> [Vec<&str>; 2] {
    [PUBLIC, PRIVATE].map(|paths| paths.map(|path| record.texts(path)).concat())
}

pub fn describe(mut manifest: Description) -> Description {
    let mut permits = Vec::new();
    for level in [Level::Zonal, Level::Regional] {
        let manager = format!("{}/instanceGroupManagers/{{manager}}", level.template());
        let operation =
            |verb: &str, permission: &str| COMPUTE.operation("POST", &format!("{manager}/{verb}"), &[permission]);
        manifest = manifest.read(operation("listManagedInstances", "compute.instanceGroupManagers.get"));
        let permit = operation("deleteInstances", "compute.instanceGroupManagers.update")
            .subject("instances.*", "member")
            .parent("manager", "manager")
            .allow(&["skipInstancesOnValidationError"]);
        permits.push(if level == Level::Zonal { permit.parent("zone", "zone") } else { permit });
    }
    // `deleteInstances` takes 1,000.
    COLLECTION.describe(manifest, permits, 1000)
}

/// The items share a batch: they have one manager, or none.
pub async fn delete(api: &Api<'_>, items: &[Item]) -> Result<Vec<Result<Progress>>> {
    let urls = items.iter().map(Item::state).collect::<Result<Vec<String>>>()?;
    let links = urls.iter().map(|url| reachable(api, url)).collect::<Result<Vec<_>>>()?;
    let manager = items.first().and_then(|item| item.batch.as_deref()).unwrap_or_default();
    let all: Vec<&Item> = items.iter().collect();
    let (records, members) = try_join!(COLLECTION.look_up(api, &all), members(api, manager))?;
    let steps: Vec<Step> =
        links.iter().zip(&records).map(|(link, record)| step(*link, record.as_ref(), &members)).collect();

    let flagged = links.iter().zip(&steps).filter(|(_, step)| matches!(step, Step::Dismiss));
    let dismissed = dismiss(api, manager, flagged.map(|(link, _)| link.path()).collect()).await;
    let answers = items.iter().zip(steps).map(async |(item, step)| match step {
        Step::Answer(progress) => Ok(progress),
        Step::Dismiss => dismissed.clone(),
        Step::Delete => operation::delete(api, item).await,
    });
    Ok(join_all(answers).await)
}

enum Step {
    Answer(Progress),
    Dismiss,
    Delete,
}

fn step(link: Link, record: Option<&Record>, members: &Members) -> Step {
    let Some(record) = record else { return Step::Answer(Progress::Gone) };
    if record.flag("deletionProtection") {
        let advice = format!("{} has deletion protection; turn it off yourself to have it deleted", link.name);
        return Step::Answer(Progress::Failed(Error::Protected(advice)));
    }
    match members.get(&link.id()) {
        Some(true) => Step::Answer(Progress::Pending(LEAVING.into())),
        Some(false) => Step::Dismiss,
        // Its metadata may still name a group that has abandoned it.
        None => Step::Delete,
    }
}

/// The id of each instance of a group, and whether the manager is deleting it.
type Members = BTreeMap<String, bool>;

async fn members(api: &Api<'_>, manager: &str) -> Result<Members> {
    if manager.is_empty() {
        return Ok(Members::new());
    }
    let request = api.request(COMPUTE, "POST", &format!("{manager}/listManagedInstances")).json(&json!({}));
    let request = request.query("fields", "nextPageToken,managedInstances(instance,currentAction)");
    // An instance that is still to be made has no link.
    let read = |member: Value| {
        let link = member["instance"].as_str().and_then(Link::parse);
        Ok(link.map(|link| (link.id(), member["currentAction"] == "DELETING")))
    };
    Ok(api::list_if_exists(request, "managedInstances", read).await?.into_iter().collect())
}

/// For each item, whether its manager is deleting it.
pub async fn are_leaving(api: &Api<'_>, items: &[&Item]) -> Result<Vec<bool>> {
    let managers: BTreeSet<_> = items.iter().filter_map(|item| item.batch.as_deref()).collect();
    let groups = try_join_all(managers.into_iter().map(|manager| members(api, manager))).await?;
    Ok(items.iter().map(|item| groups.iter().any(|group| group.get(&item.key.id) == Some(&true))).collect())
}

/// Deletes the instances and shrinks their group to match.
async fn dismiss(api: &Api<'_>, manager: &str, instances: Vec<String>) -> Result<Progress> {
    if instances.is_empty() {
        return Ok(Progress::Gone);
    }
    // Without the flag, a request that is repeated after it took effect would fail.
    let body = json!({"instances": instances, "skipInstancesOnValidationError": true});
    match api::call(api.request(COMPUTE, "POST", &format!("{manager}/deleteInstances")).json(&body)).await {
        Ok(started) => Ok(operation::progress(&started)),
        Err(failure) if matches!(failure.cause, Cause::NotFound | Cause::NotReady | Cause::InUse) => {
            Ok(Progress::Blocked(failure.message().into()))
        }
        Err(failure) => Err(failure.error),
    }
}
