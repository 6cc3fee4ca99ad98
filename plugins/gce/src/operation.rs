//! Deleting in Compute Engine, which answers with a long-running operation. Its path is the ticket of its item.

use std::collections::BTreeMap;

use khost_kit::rest::{Cause, Record, damaged};
use khost_kit::sdk::{Description, Error, Item, Progress, Result, try_join_all};

use crate::api::{self, Api, COMPUTE};
use crate::link::{Level, Link, name_filters, reachable};
use crate::refusal;

/// The ticket of an instance that its manager is deleting, for which there is no operation to watch.
pub const LEAVING: &str = "leaving its group";
const FIELDS: &str = "nextPageToken,items(selfLink,status,operationType,targetLink,error,httpErrorStatusCode)";

pub fn describe(manifest: Description) -> Description {
    let levels = [(Level::Global, "global"), (Level::Regional, "region"), (Level::Zonal, "zone")];
    levels.iter().fold(manifest, |manifest, (level, iam)| {
        let path = format!("{}/operations", level.template());
        manifest.read(COMPUTE.operation("GET", &path, &[&format!("compute.{iam}Operations.list")]))
    })
}

pub async fn delete(api: &Api<'_>, item: &Item) -> Result<Progress> {
    let url: String = item.state()?;
    let link = reachable(&url, api.region)?;
    let failure = match api::call(api.request(COMPUTE, "DELETE", &link.path())).await {
        Ok(started) => return Ok(progress(&started)),
        Err(failure) => failure,
    };
    // A lost reply, an earlier run or a controller may have started the deletion: watch that one.
    let is_busy = failure.cause == Cause::Blocked && !refusal::is_in_use(&failure);
    if let Some(id) = item.incarnation.as_ref().filter(|_| is_busy) {
        let operations = list(api, link.place.path(), format!("targetId = \"{id}\"")).await?;
        if let Some(running) = operations.iter().find(|it| is_deletion(it) && it.text("status") != "DONE") {
            return Ok(progress(running));
        }
    }
    Ok(failure.progress())
}

/// The type is `delete`, or for some kinds the method's whole name.
fn is_deletion(operation: &Record) -> bool {
    operation.text("operationType").rsplit('.').next() == Some("delete")
}

/// What an operation says of its item.
pub fn progress(operation: &Record) -> Progress {
    if operation.text("status") != "DONE" {
        return ticket(operation).map_or_else(|| Progress::Failed(damaged("it has no operation")), Progress::Pending);
    }
    if operation.0["error"].is_null() {
        // A manager's `deleteInstances` is done as soon as the instances are marked.
        return if is_deletion(operation) { Progress::Gone } else { Progress::Pending(LEAVING.into()) };
    }
    let [code, message] = ["error/errors/code", "error/errors/message"].map(|path| operation.texts(path).join("; "));
    let failed = format!("the operation failed with {code}: {message}");
    let target = operation.text("targetLink");
    if let Some(why) = refusal::unlisted_holder(&message, target) {
        return Progress::Failed(Error::Other(why));
    }
    match (operation.text("error/errors/code"), operation.number("httpErrorStatusCode")) {
        ("RESOURCE_NOT_FOUND", _) if is_deletion(operation) && !target.is_empty() => {
            if refusal::is_about(&message, target) { Progress::Gone } else { Progress::Failed(Error::Other(failed)) }
        }
        ("RESOURCE_NOT_FOUND" | "RESOURCE_IN_USE_BY_ANOTHER_RESOURCE" | "RESOURCE_NOT_READY", _) => {
            Progress::Blocked(message)
        }
        ("RESOURCE_OPERATION_RATE_EXCEEDED" | "RATE_LIMIT_EXCEEDED" | "INTERNAL_ERROR", _) | (_, Some(429 | 500..)) => {
            Progress::Failed(Error::Transient(failed))
        }
        (_, Some(403)) => Progress::Failed(Error::Denied(failed)),
        _ if refusal::says_busy(&message) => Progress::Blocked(message),
        _ => Progress::Failed(Error::Other(failed)),
    }
}

fn ticket(operation: &Record) -> Option<String> {
    Some(Link::parse(operation.text("selfLink"))?.url())
}

async fn list(api: &Api<'_>, place: String, filter: String) -> Result<Vec<Record>> {
    let request = api.request(COMPUTE, "GET", &format!("{place}/operations"));
    Ok(api::pages(request.query("fields", FIELDS).query("filter", &filter), api::items, |it| Ok(Some(it))).await?)
}

/// What these tickets' operations say. Google forgets old operations, and has a list for each zone.
///
/// Deletions of one kind take about equally long, so the other zones are asked only once something has ended in that
/// of the oldest. An operation's name starts with its time.
pub async fn read(api: &Api<'_>, tickets: &[&str]) -> Result<BTreeMap<String, Progress>> {
    let links: Vec<_> = tickets.iter().copied().filter_map(Link::parse).collect();
    let oldest = links.iter().min_by_key(|link| link.name).map(|link| link.place);
    let (first, rest): (Vec<_>, Vec<_>) = links.into_iter().partition(|link| Some(link.place) == oldest);
    let running = |link: &Link| (link.url(), Progress::Pending(link.url()));
    let mut told = ask(api, &first).await?;
    let has_news = told != first.iter().map(running).collect();
    told.extend(if has_news { ask(api, &rest).await? } else { rest.iter().map(running).collect() });
    Ok(told)
}

async fn ask(api: &Api<'_>, links: &[Link<'_>]) -> Result<BTreeMap<String, Progress>> {
    let filters = name_filters(links, |link| link.place.path());
    let operations = try_join_all(filters.into_iter().map(|(place, filter)| list(api, place, filter))).await?;
    Ok(operations.iter().flatten().filter_map(|it| Some((ticket(it)?, progress(it)))).collect())
}
