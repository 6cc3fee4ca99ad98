//! Instances. One in a managed group is deleted through its manager, which would otherwise replace it.

use std::collections::{BTreeMap, BTreeSet};

use khost_kit::judge::{Protection, Relation};
use khost_kit::rest::{self, Cause};
use khost_kit::sdk::{
    Description, Error, Field, Item, Progress, Result, Scope, Watch, join_all, json, try_join, try_join_all,
};
use khost_kit::{Kind, Task};

use crate::api::{self, Api, COMPUTE};
use crate::collection::{Collection, Home};
use crate::link::{Level, Link};
use crate::operation::{self, LEAVING};
use crate::record::{Record, Resource, refer};
use crate::rules::{Detail, kind};

const PUBLIC: [&str; 2] = ["networkInterfaces/accessConfigs/natIP", "networkInterfaces/ipv6AccessConfigs/externalIpv6"];
const PRIVATE: [&str; 2] = ["networkInterfaces/networkIP", "networkInterfaces/ipv6Address"];

pub const COLLECTION: Collection = Collection {
    kind: kind::INSTANCE,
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
    stands: |watch, found| (is_dismissed(watch) && found.handle.raw["status"] == "STOPPING").then(leaving),
    ..Collection::PLAIN
};

fn read(record: &Record, resource: &mut Resource) {
    let Resource { fact, handle } = resource;
    record.read_machine(fact, "", Relation::Uses);
    record.read_addresses(fact, &[PUBLIC, PRIVATE].concat());
    fact.detail.is_internal = record.text(PUBLIC[0]).is_empty();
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
        fact.detail.project_number = Some(manager.project.to_owned()).filter(|it| it.parse::<u64>().is_ok());
        handle.selector.extend([Field::new("manager", manager.name), Field::new("member", record.link().path())]);
    }
}

/// Its public addresses, and its private ones.
pub fn addresses(record: &Record) -> [Vec<&str>; 2] {
    [PUBLIC, PRIVATE].map(|paths| paths.map(|path| record.texts(path)).concat())
}

fn is_dismissed(watch: &Watch) -> bool {
    watch.ticket.as_deref() == Some(LEAVING)
}

fn leaving() -> Progress {
    Progress::Pending(LEAVING.into())
}

pub struct Instances;

impl Kind<Detail> for Instances {
    fn name(&self) -> &'static str {
        kind::INSTANCE
    }

    fn describe(&self, mut manifest: Description) -> Description {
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
        COLLECTION.declare(manifest, permits, 1000)
    }

    fn look<'a>(&'a self, scope: &'a Scope, items: &'a [&'a Item]) -> Task<'a, Result<Vec<Resource>>> {
        COLLECTION.look(scope, items)
    }

    fn delete<'a>(&'a self, scope: &'a Scope, items: &'a [Item]) -> Task<'a, Result<Vec<Progress>>> {
        Box::pin(delete(scope, items))
    }

    fn poll<'a>(&'a self, scope: &'a Scope, watches: &'a [Watch]) -> Task<'a, Result<Vec<Progress>>> {
        Box::pin(poll(scope, watches))
    }
}

/// The items share a batch: they have one manager, or none.
async fn delete(scope: &Scope, items: &[Item]) -> Result<Vec<Progress>> {
    let (api, all) = (&Api::new(scope)?, Vec::from_iter(items));
    let manager = items.first().and_then(|item| item.batch.as_deref()).unwrap_or_default();
    let (found, members) = try_join!(COLLECTION.look(scope, &all), members(api, manager))?;
    let found: BTreeMap<_, _> = found.iter().map(|resource| (resource.id(), resource)).collect();
    let steps: Vec<_> = items.iter().map(|it| step(it, found.get(it.key.id.as_str()).copied(), &members)).collect();

    let flagged = items.iter().zip(&steps).filter(|(_, step)| matches!(step, Step::Dismiss));
    let dismissed = dismiss(api, manager, flagged.filter_map(|(item, _)| item.selected("member")).collect()).await;
    let answers = items.iter().zip(steps).map(async |(item, step)| match step {
        Step::Answer(progress) => progress,
        Step::Dismiss => dismissed.clone(),
        Step::Delete => operation::delete(api, item).await.into(),
    });
    Ok(join_all(answers).await)
}

enum Step {
    Answer(Progress),
    Dismiss,
    Delete,
}

fn step(item: &Item, found: Option<&Resource>, members: &Members) -> Step {
    let Some(found) = found.filter(|found| found.handle.is_of(item)) else { return Step::Answer(Progress::Gone) };
    if found.fact.protection.is_some() {
        let advice = format!("{} has deletion protection; turn it off yourself to have it deleted", item.label);
        return Step::Answer(Progress::Failed(Error::Protected(advice)));
    }
    match members.get(&item.key.id) {
        Some(true) => Step::Answer(leaving()),
        Some(false) => Step::Dismiss,
        // Its metadata may still name a group that has abandoned it.
        None => Step::Delete,
    }
}

/// One that was dismissed and is not stopping may be draining, or its manager may have given up.
async fn poll(scope: &Scope, watches: &[Watch]) -> Result<Vec<Progress>> {
    let (api, mut answers) = (&Api::new(scope)?, COLLECTION.poll(scope, watches).await?);
    let unmoved =
        watches.iter().zip(&mut answers).filter(|(it, is)| is_dismissed(it) && matches!(is, Progress::Blocked(_)));
    let unmoved: Vec<_> = unmoved.collect();
    let managers: BTreeSet<_> = unmoved.iter().filter_map(|(watch, _)| watch.item.batch.as_deref()).collect();
    let groups = try_join_all(managers.into_iter().map(|manager| members(api, manager))).await?;
    for (watch, answer) in unmoved {
        let is_leaving = groups.iter().any(|group| group.get(&watch.item.key.id) == Some(&true));
        *answer = if is_leaving { leaving() } else { Progress::Blocked("its group is not deleting it".into()) };
    }
    Ok(answers)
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
    let read = |member: rest::Record| {
        Ok(Link::parse(member.text("instance")).map(|link| (link.id(), member.text("currentAction") == "DELETING")))
    };
    Ok(api::list_if_exists(request, "managedInstances", read).await?.into_iter().collect())
}

/// Deletes the instances and shrinks their group to match.
async fn dismiss(api: &Api<'_>, manager: &str, instances: Vec<&str>) -> Progress {
    if instances.is_empty() {
        return Progress::Gone;
    }
    // Without the flag, a request that is repeated after it took effect would fail.
    let body = json!({"instances": instances, "skipInstancesOnValidationError": true});
    match api::call(api.request(COMPUTE, "POST", &format!("{manager}/deleteInstances")).json(&body)).await {
        Ok(started) => operation::progress(&started),
        // Only the manager has gone.
        Err(failure) if failure.cause == Cause::Gone => Progress::Blocked(failure.error.message().into()),
        Err(failure) => failure.progress(),
    }
}
