//! Instances. One in a managed group is deleted through its manager, which would otherwise replace it.

use std::collections::{BTreeMap, BTreeSet};

use khost_sdk::{
    Claim, Description, Error, Evidence, Field, Item, Key, Progress, Result, join_all, json, try_join, try_join_all,
};

use crate::api::{self, Api, COMPUTE, Cause};
use crate::collection::{Collection, reachable};
use crate::kinds::{instance_group_manager, instance_template, route, service_account};
use crate::link::{Level, Link, last_segment};
use crate::names::ROLE_PREFIX;
use crate::operation::{self, LEAVING};
use crate::record::Record;
use crate::survey::{Survey, note};

pub const KIND: &str = "Instance";

pub const COLLECTION: Collection = Collection {
    kind: KIND,
    path: "instances",
    levels: &[(Level::Zonal, "instances")],
    holds: &["disks/source", "networkInterfaces/network", "networkInterfaces/subnetwork"],
    fields: &["labels", "metadata/items", "disks/autoDelete", "deletionProtection", "status", "serviceAccounts/email"],
    filter: None,
};

pub fn describe(mut manifest: Description) -> Description {
    let mut permits = Vec::new();
    for level in [Level::Zonal, Level::Regional] {
        let manager = format!("{}/instanceGroupManagers/{{manager}}", level.template());
        let operation =
            |verb: &str, permission: &str| COMPUTE.operation("POST", &format!("{manager}/{verb}"), &[permission]);
        manifest = manifest.read(operation("listManagedInstances", "compute.instanceGroupManagers.get"));
        let permit = operation("deleteInstances", "compute.instanceGroupManagers.update")
            .bind("instances.*", "member")
            .bind("manager", "manager")
            .allow(&["skipInstancesOnValidationError"]);
        permits.push(if level == Level::Zonal { permit.bind("zone", "zone") } else { permit });
    }
    // `deleteInstances` takes 1,000.
    COLLECTION.describe(manifest, permits, 1000)
}

pub async fn discover(api: &Api<'_>) -> Result<Vec<Item>> {
    let (survey, ()) = Survey::with(api, async { Ok(()) }).await?;
    let mut items = Vec::new();
    for (instance, evidence) in owned(&survey) {
        let mut item = with_manager(survey.owned(&COLLECTION, instance, evidence), instance)
            .blocking(service_account::KIND, instance.texts("serviceAccounts/email"));
        if ["control-plane", "master"].iter().any(|role| item.tag(&format!("{ROLE_PREFIX}{role}")).is_some()) {
            item.recreates.push(Key::new(route::COLLECTION.kind, "*"));
        }
        if instance.flag("deletionProtection") {
            item.evidence.push(note("has deletion protection"));
        }
        items.push(item);
    }
    let half_marked = survey.project.instances.iter().filter(|instance| {
        let has_a_mark =
            instance.cluster_name().map_or(survey.labelled(instance).is_some(), |name| name == api.cluster);
        let is_another_clusters = instance.cluster_label().is_some_and(|label| !survey.stem.is(label));
        has_a_mark && !is_another_clusters && is_here(&survey, instance) && evidence(&survey, instance).is_none()
    });
    let why = "has only one of the cluster's two marks, the label and the metadata cluster-name";
    items.extend(half_marked.map(|it| with_manager(COLLECTION.item(it, Claim::Foreign, note(why)), it)));
    Ok(items)
}

/// The cluster's instances in the run's region.
pub fn owned<'a>(survey: &'a Survey) -> impl Iterator<Item = (&'a Record, Evidence)> {
    let here = survey.project.instances.iter().filter(|instance| is_here(survey, instance));
    here.filter_map(|instance| Some((instance, evidence(survey, instance)?)))
}

fn is_here(survey: &Survey, instance: &Record) -> bool {
    instance.link().place.is_within_reach(survey.api.region)
}

fn evidence(survey: &Survey, instance: &Record) -> Option<Evidence> {
    instance.cluster_name().filter(|&name| name == survey.api.cluster)?;
    if instance.cluster_label().is_some() {
        return survey.labelled(instance);
    }
    // Older kOps put no label on instances.
    let template = last_segment(instance.metadata("instance-template")?);
    let is_made_from_ours = instance_template::owned(survey).any(|it| it.name() == template);
    is_made_from_ours.then(|| Evidence::Tag(Field::new("cluster-name", survey.api.cluster)))
}

pub fn manager_of(instance: &Record) -> Option<Link<'_>> {
    Link::parse(instance.metadata("created-by")?).filter(|it| it.collection == instance_group_manager::COLLECTION.path)
}

/// Lets the item be deleted through the manager that made it, together with the rest of that group.
pub fn with_manager(mut item: Item, instance: &Record) -> Item {
    let Some(manager) = manager_of(instance) else { return item };
    item.batch = Some(manager.path());
    item.select("manager", manager.name)
        .select("member", instance.link().path())
        .blocking(instance_group_manager::COLLECTION.kind, [manager.id()])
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
        Step::Delete => COLLECTION.delete(api, item).await,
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
    let members = match api::list(request, "managedInstances", |_| true).await {
        Err(failure) if failure.cause == Cause::NotFound => Vec::new(),
        members => members?,
    };
    let entries = members.iter().filter_map(|member| {
        Some((Link::parse(member["instance"].as_str()?)?.id(), member["currentAction"] == "DELETING"))
    });
    Ok(entries.collect())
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
