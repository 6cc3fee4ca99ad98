//! Service accounts.

use crate::rules::{Fact, kind};
use khost_sdk::v0_2::{Description, Item, Progress, Result, Value};

use crate::api::{self, Api, Failure, IAM};
use crate::collection::BATCH;
use crate::resource::{Handle, Resource};

pub fn describe(manifest: Description) -> Description {
    let delete = IAM.operation("DELETE", "serviceAccounts/{account}", &["iam.serviceAccounts.delete"]);
    manifest
        .read(IAM.operation("GET", "serviceAccounts", &["iam.serviceAccounts.list"]))
        .read(IAM.operation("GET", "serviceAccounts/{account}", &["iam.serviceAccounts.get"]))
        .kind(kind::SERVICE_ACCOUNT, BATCH, vec![delete.subject("account", "id")])
}

pub async fn list(api: &Api<'_>) -> Result<Vec<Resource>, Failure> {
    let request = api.request(IAM, "GET", "serviceAccounts").query("pageSize", "100");
    let request = request.query("fields", "nextPageToken,accounts(email,uniqueId,displayName)");
    api::list(request, "accounts", |account| resource(&account).map(Some)).await
}

fn resource(account: &Value) -> Result<Resource> {
    let email = api::required(account, "email")?;
    let mut fact = Fact::new(kind::SERVICE_ACCOUNT, email).named(email.split('@').next().unwrap_or(email));
    fact.global = true;
    fact.detail.description = account["displayName"].as_str().unwrap_or_default().into();
    let mut handle = Handle { incarnation: account["uniqueId"].as_str().map(Into::into), ..Handle::default() };
    handle.select("id", email);
    handle.project_number = email.strip_suffix("-compute@developer.gserviceaccount.com").map(Into::into);
    Ok(Resource { fact, handle })
}

/// What has the item's name now.
pub async fn read(api: &Api<'_>, item: &Item) -> Result<Option<Value>> {
    api::call_if_exists(api.request(IAM, "GET", &format!("serviceAccounts/{}", item.key.id))).await
}

pub async fn delete(api: &Api<'_>, item: &Item) -> Result<Progress> {
    api::call_if_exists(api.request(IAM, "DELETE", &format!("serviceAccounts/{}", item.key.id))).await?;
    Ok(Progress::Gone)
}

pub async fn poll(api: &Api<'_>, item: &Item) -> Result<Progress> {
    let found = read(api, item).await?.as_ref().map(resource).transpose()?;
    Ok(Resource::progress(found.as_ref(), item))
}
