//! Service accounts.

use khost_kit::rest::Record;
use khost_kit::sdk::Result;

use crate::api::IAM;
use crate::entity::Entity;
use crate::record::Resource;
use crate::rules::kind;

pub const KIND: Entity = Entity {
    kind: kind::SERVICE_ACCOUNT,
    service: IAM,
    path: "serviceAccounts/{id}",
    iam: "iam.serviceAccounts",
    records: "accounts",
    envelope: "nextPageToken",
    fields: "email,uniqueId,displayName",
    page_size: Some("100"),
    read,
};

fn read(account: &Record, _: &str) -> Result<Resource> {
    let email = account.required("email")?;
    let mut resource = Resource::new(kind::SERVICE_ACCOUNT, &email).named(email.split('@').next().unwrap_or(&email));
    resource.fact.detail.description = account.text("displayName").into();
    resource.fact.detail.project_number = email.strip_suffix("-compute@developer.gserviceaccount.com").map(Into::into);
    Ok(resource.global().unique(account.text("uniqueId")))
}
