//! Compute Engine's long-running operations. An operation's path is the ticket of its item.

use std::collections::BTreeMap;

use khost_sdk::{Description, Error, Item, Progress, Result, Value, Watch, try_join_all};

use crate::api::{self, Api, COMPUTE, Cause, Failure};
use crate::collection::Collection;
use crate::kinds::instance;
use crate::link::{Level, Link, Place};
use crate::names::Stem;
use crate::record::Record;

/// The ticket of an instance that its manager is deleting, for which there is no operation to watch.
pub const LEAVING: &str = "leaving its group";
const FIELDS: &str = "nextPageToken,items(selfLink,status,operationType,error,httpErrorStatusCode)";

pub fn describe(manifest: Description) -> Description {
    let levels = [(Level::Global, "global"), (Level::Regional, "region"), (Level::Zonal, "zone")];
    levels.iter().fold(manifest, |manifest, (level, iam)| {
        let path = format!("{}/operations", level.template());
        manifest.read(COMPUTE.operation("GET", &path, &[&format!("compute.{iam}Operations.list")]))
    })
}

/// What an operation says of its item.
pub fn progress(operation: &Value) -> Progress {
    if operation["status"] != "DONE" {
        return match ticket(operation) {
            Some(ticket) => Progress::Pending(ticket),
            None => Progress::Failed(Error::Other("Compute Engine answered without an operation".into())),
        };
    }
    if operation["error"].is_null() {
        // A manager's `deleteInstances` is done as soon as the instances are marked.
        return if operation["operationType"] == "delete" { Progress::Gone } else { Progress::Pending(LEAVING.into()) };
    }
    let errors = operation["error"]["errors"].as_array().into_iter().flatten();
    let texts = |field: &str| errors.clone().filter_map(|error| error[field].as_str()).collect::<Vec<_>>().join("; ");
    let (code, message) = (texts("code"), texts("message"));
    match code.split(';').next().unwrap_or_default() {
        "RESOURCE_NOT_FOUND" if operation["operationType"] == "delete" => Progress::Gone,
        "RESOURCE_NOT_FOUND" | "RESOURCE_IN_USE_BY_ANOTHER_RESOURCE" | "RESOURCE_NOT_READY" => {
            Progress::Blocked(message)
        }
        "RESOURCE_OPERATION_RATE_EXCEEDED" | "RATE_LIMIT_EXCEEDED" => Progress::Failed(Error::Transient(message)),
        _ if operation["httpErrorStatusCode"] == 403 => Progress::Failed(Error::Denied(format!("{code}: {message}"))),
        _ => Progress::Failed(Error::Other(format!("the operation failed with {code}: {message}"))),
    }
}

fn ticket(operation: &Value) -> Option<String> {
    Some(Link::parse(operation["selfLink"].as_str()?)?.url())
}

/// What a refused deletion says of its item.
pub async fn after_refusal(api: &Api<'_>, place: Place<'_>, item: &Item, failure: Failure) -> Result<Progress> {
    match (failure.cause, &item.incarnation) {
        (Cause::NotFound, _) => Ok(Progress::Gone),
        // A lost reply or an earlier run may have started the deletion: watch that one.
        (Cause::NotReady, Some(id)) => {
            let operations = list(api, place, format!("targetId = \"{id}\"")).await?;
            let running = operations.iter().find(|it| it["operationType"] == "delete" && it["status"] != "DONE");
            Ok(running.map_or_else(|| Progress::Blocked(failure.message().into()), progress))
        }
        (Cause::InUse | Cause::NotReady, _) => Ok(Progress::Blocked(failure.message().into())),
        _ => Err(failure.error),
    }
}

async fn list(api: &Api<'_>, place: Place<'_>, filter: String) -> Result<Vec<Value>> {
    let request = api.request(COMPUTE, "GET", &format!("{}/operations", place.path()));
    Ok(api::list(request.query("fields", FIELDS).query("filter", &filter), "items", |_| true).await?)
}

/// Reads the operations of each zone or region in one call, then looks up the items that have none.
pub async fn poll(api: &Api<'_>, collection: &Collection, watches: &[Watch]) -> Result<Vec<Progress>> {
    let tickets: Vec<_> = watches.iter().filter_map(|watch| Link::parse(watch.ticket.as_ref()?)).collect();
    let lists = api::name_filters(&tickets).into_iter().map(|(place, filter)| list(api, place, filter));
    let operations = try_join_all(lists).await?;
    let told: BTreeMap<_, _> = operations.iter().flatten().filter_map(|it| Some((ticket(it)?, progress(it)))).collect();

    let leaving = Progress::Pending(LEAVING.into());
    let mut answers: Vec<Option<Progress>> = watches
        .iter()
        .map(|watch| match watch.ticket.as_deref()? {
            LEAVING => Some(leaving.clone()),
            ticket => told.get(ticket).cloned(),
        })
        .collect();
    let open: Vec<_> = (0..watches.len()).filter(|&at| answers[at].as_ref().is_none_or(|it| *it == leaving)).collect();
    let items: Vec<_> = open.iter().map(|&at| &watches[at].item).collect();
    let mut unmoved = Vec::new();
    for (&at, record) in open.iter().zip(collection.look_up(api, &items).await?) {
        answers[at] = Some(match (record, answers[at].take()) {
            (None, _) => Progress::Gone,
            (Some(record), None) => still_there(api, &watches[at].item, &record),
            (Some(record), Some(leaving)) => {
                unmoved.extend((record.text("status") != "STOPPING").then_some(at));
                leaving
            }
        });
    }
    // Such an instance may be draining, or its manager may have given up.
    let items: Vec<_> = unmoved.iter().map(|&at| &watches[at].item).collect();
    for (at, is_leaving) in unmoved.into_iter().zip(instance::are_leaving(api, &items).await?) {
        if !is_leaving {
            answers[at] = Some(Progress::Blocked("its group is not deleting it".into()));
        }
    }
    Ok(answers.into_iter().flatten().collect())
}

fn still_there(api: &Api, item: &Item, record: &Record) -> Progress {
    match record.cluster_label() {
        Some(label) if !Stem::of(api.cluster).is(label) => {
            Progress::Failed(Error::Protected(format!("{} now has the label of the cluster {label}", item.label)))
        }
        _ => Progress::Blocked("it still exists".into()),
    }
}
