//! The project itself: its name, its number and its regions.

use khost_kit::rest::Record;
use khost_kit::sdk::cloud::Request;
use khost_kit::sdk::{Description, Error, Result};

use crate::api::{self, Api, COMPUTE, RESOURCE_MANAGER};
use crate::link::is_number;

pub fn describe(manifest: Description) -> Description {
    manifest
        .read(COMPUTE.operation("GET", "regions", &["compute.regions.list"]))
        .read(COMPUTE.operation("GET", "regions/{region}", &["compute.regions.get"]))
        .read(RESOURCE_MANAGER.operation("GET", "", &["resourcemanager.projects.get"]))
}

/// Names a wrong project or region, of which other calls' errors say little.
pub async fn check_region(api: &Api<'_>) -> Result<()> {
    let Err(failure) = api::call(region(api).query("fields", "name")).await else { return Ok(()) };
    let (project, region, message) = (api.project, api.region, failure.error.message());
    Err(match failure.status {
        _ if failure.body.text("error/message").is_empty() => failure.error,
        400 | 404 if message.contains("regions/") || message.contains("'region'") => {
            Error::Invalid(format!("the project {project} has no region {region}; check --region: {message}"))
        }
        400 | 404 => Error::Invalid(format!("there is no project {project}; check --project: {message}")),
        _ => failure.error,
    })
}

/// Links name a project by its id, whichever way the user named it.
pub async fn id(api: &Api<'_>) -> String {
    let region = async || api::call(region(api).query("fields", "selfLink")).await.ok();
    let region = if is_number(api.project) { region().await.unwrap_or_default() } else { Record::default() };
    let id = region.text("selfLink").split_once("projects/").and_then(|(_, rest)| rest.split('/').next());
    id.unwrap_or(api.project).into()
}

fn region(api: &Api) -> Request {
    api.request(COMPUTE, "GET", &format!("regions/{}", api.region))
}

pub async fn regions(api: &Api<'_>) -> Result<Vec<String>> {
    let request = api.request(COMPUTE, "GET", "regions").query("fields", "nextPageToken,items/name");
    Ok(api::pages(request, api::items, |region| region.required("name").map(Some)).await?)
}

/// Nothing depends on it, so a role or a project that does not allow the call is no error.
async fn details(api: &Api<'_>) -> Option<Record> {
    api::call(api.request(RESOURCE_MANAGER, "GET", "").query("fields", "name,projectNumber")).await.ok()
}

/// The name that the console shows, unless it only repeats the id.
pub async fn display_name(api: &Api<'_>) -> Option<String> {
    details(api).await?.ids("name").pop().filter(|name| name != api.project)
}

/// Whether `other`, a number or an id, is this project, if that can be told. `number` is its own, if known.
pub async fn is(api: &Api<'_>, other: Option<&str>, number: Option<&str>) -> Option<bool> {
    let other = other?;
    match number {
        _ if is_number(other) == is_number(api.project) => Some(other == api.project),
        _ if !is_number(other) => None,
        Some(number) => Some(other == number),
        None => Some(other == details(api).await?.ids("projectNumber").pop()?),
    }
}
