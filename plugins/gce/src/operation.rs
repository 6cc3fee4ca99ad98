//! Deleting in Compute Engine, which answers with a long-running operation. Its path is the ticket of its item.

use std::collections::BTreeMap;

use khost_sdk::v0_2::{Description, Error, Item, Progress, Result, Value, try_join_all};

use crate::api::{self, Api, COMPUTE, Cause};
use crate::collection::reachable;
use crate::link::{Level, Link, Place};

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

pub async fn delete(api: &Api<'_>, item: &Item) -> Result<Progress> {
    let url: String = item.state()?;
    let link = reachable(api, &url)?;
    let failure = match api::call(api.request(COMPUTE, "DELETE", &link.path())).await {
        Ok(started) => return Ok(progress(&started)),
        Err(failure) => failure,
    };
    match (&failure.cause, &item.incarnation) {
        (Cause::NotFound, _) => Ok(Progress::Gone),
        // A lost reply, an earlier run or a controller may have started the deletion: watch that one.
        (Cause::NotReady, Some(id)) => {
            let operations = list(api, link.place, format!("targetId = \"{id}\"")).await?;
            let running = operations.iter().find(|it| it["operationType"] == "delete" && it["status"] != "DONE");
            Ok(running.map_or_else(|| Progress::Blocked(failure.message().into()), progress))
        }
        (Cause::InUse | Cause::NotReady, _) => Ok(Progress::Blocked(failure.message().into())),
        _ => Err(failure.error),
    }
}

/// What an operation says of its item.
pub fn progress(operation: &Value) -> Progress {
    if operation["status"] != "DONE" {
        return match ticket(operation) {
            Some(ticket) => Progress::Pending(ticket),
            None => Progress::Failed(api::damaged("it has no operation")),
        };
    }
    if operation["error"].is_null() {
        // A manager's `deleteInstances` is done as soon as the instances are marked.
        return if operation["operationType"] == "delete" { Progress::Gone } else { Progress::Pending(LEAVING.into()) };
    }
    let errors = operation["error"]["errors"].as_array().into_iter().flatten();
    let texts = |field: &str| errors.clone().filter_map(|error| error[field].as_str()).collect::<Vec<_>>().join("; ");
    let (code, message) = (texts("code"), texts("message"));
    let failed = format!("the operation failed with {code}: {message}");
    match (code.split(';').next().unwrap_or_default(), operation["httpErrorStatusCode"].as_u64()) {
        ("RESOURCE_NOT_FOUND", _) if operation["operationType"] == "delete" => Progress::Gone,
        ("RESOURCE_NOT_FOUND" | "RESOURCE_IN_USE_BY_ANOTHER_RESOURCE" | "RESOURCE_NOT_READY", _) => {
            Progress::Blocked(message)
        }
        ("RESOURCE_OPERATION_RATE_EXCEEDED" | "RATE_LIMIT_EXCEEDED" | "INTERNAL_ERROR", _) | (_, Some(429 | 500..)) => {
            Progress::Failed(Error::Transient(failed))
        }
        (_, Some(403)) => Progress::Failed(Error::Denied(failed)),
        _ => Progress::Failed(Error::Other(failed)),
    }
}

fn ticket(operation: &Value) -> Option<String> {
    Some(Link::parse(operation["selfLink"].as_str()?)?.url())
}

async fn list(api: &Api<'_>, place: Place<'_>, filter: String) -> Result<Vec<Value>> {
    let request = api.request(COMPUTE, "GET", &format!("{}/operations", place.path()));
    Ok(api::list(request.query("fields", FIELDS).query("filter", &filter), "items", |it| Ok(Some(it))).await?)
}

/// What these tickets' operations say, with one call for each zone or region. Google forgets old operations.
pub async fn read(api: &Api<'_>, tickets: impl Iterator<Item = &str>) -> Result<BTreeMap<String, Progress>> {
    let links: Vec<_> = tickets.filter_map(Link::parse).collect();
    let lists = api::name_filters(&links).into_iter().map(|(place, filter)| list(api, place, filter));
    let operations = try_join_all(lists).await?;
    Ok(operations.iter().flatten().filter_map(|it| Some((ticket(it)?, progress(it)))).collect())
}
