//! The project itself: its name, its number and its regions.

use khost_sdk::v0_2::{Description, Error, Result, Value};

use crate::api::{self, Api, COMPUTE, Cause, RESOURCE_MANAGER};

pub fn describe(manifest: Description) -> Description {
    manifest
        .read(COMPUTE.operation("GET", "regions", &["compute.regions.list"]))
        .read(COMPUTE.operation("GET", "regions/{region}", &["compute.regions.get"]))
        .read(RESOURCE_MANAGER.operation("GET", "", &["resourcemanager.projects.get"]))
}

/// Names a wrong project or region, of which other calls' errors say little.
pub async fn check_region(api: &Api<'_>) -> Result<()> {
    let request = api.request(COMPUTE, "GET", &format!("regions/{}", api.region)).query("fields", "name");
    let Err(failure) = api::call(request).await else { return Ok(()) };
    let (project, region, message) = (api.project, api.region, failure.message());
    Err(match failure.cause {
        Cause::NotFound | Cause::BadRequest if message.contains("regions/") || message.contains("'region'") => {
            Error::Invalid(format!("the project {project} has no region {region}; check --region: {message}"))
        }
        Cause::NotFound | Cause::BadRequest => {
            Error::Invalid(format!("there is no project {project}; check --project: {message}"))
        }
        _ => failure.error,
    })
}

pub async fn regions(api: &Api<'_>) -> Result<Vec<String>> {
    let request = api.request(COMPUTE, "GET", "regions").query("fields", "nextPageToken,items/name");
    Ok(api::list(request, "items", |region| Ok(Some(api::required(&region, "name")?.to_owned()))).await?)
}

/// Nothing depends on it, so a role or a project that does not allow the call is no error.
async fn details(api: &Api<'_>) -> Option<Value> {
    api::call(api.request(RESOURCE_MANAGER, "GET", "").query("fields", "name,projectNumber")).await.ok()
}

/// The name that the console shows, unless it only repeats the id.
pub async fn display_name(api: &Api<'_>) -> Option<String> {
    details(api).await?["name"].as_str().filter(|&name| name != api.project).map(String::from)
}

pub async fn number(api: &Api<'_>) -> Option<String> {
    details(api).await?["projectNumber"].as_str().map(String::from)
}
