//! Application Default Credentials.

use std::path::Path;

use anyhow::{Result, bail};
use google_cloud_auth::credentials::service_account::AccessSpecifier;
use google_cloud_auth::credentials::{
    self, Builder, CacheableResource, external_account, external_account_authorized_user, impersonated, mds,
    service_account, user_account,
};
use http::HeaderMap;

use crate::text::variable;

const SCOPES: [&str; 1] = ["https://www.googleapis.com/auth/cloud-platform"];

pub struct Credentials(credentials::Credentials);

impl Credentials {
    pub fn find() -> Result<Self> {
        Ok(Self(match variable("CLOUDSDK_CONFIG").filter(|_| variable("GOOGLE_APPLICATION_CREDENTIALS").is_none()) {
            Some(folder) => from_gcloud_folder(Path::new(&folder))?,
            None => Builder::default().with_scopes(SCOPES).build()?,
        }))
    }

    pub async fn headers(&self) -> Result<HeaderMap> {
        let CacheableResource::New { data, .. } = self.0.headers(http::Extensions::new()).await? else {
            bail!("no token")
        };
        Ok(data)
    }
}

/// The library knows only gcloud's usual folder, whose credentials may be someone else's than the ones meant.
fn from_gcloud_folder(folder: &Path) -> Result<credentials::Credentials> {
    let path = folder.join("application_default_credentials.json");
    if !path.exists() {
        return Ok(mds::Builder::default().with_scopes(SCOPES).build()?);
    }
    let key = super::read_key(&path)?;
    let kind = key["type"].as_str().unwrap_or_default().to_owned();
    Ok(match kind.as_str() {
        "authorized_user" => user_account::Builder::new(key).with_scopes(SCOPES).build()?,
        "service_account" => {
            service_account::Builder::new(key).with_access_specifier(AccessSpecifier::from_scopes(SCOPES)).build()?
        }
        "impersonated_service_account" => impersonated::Builder::new(key).with_scopes(SCOPES).build()?,
        "external_account" => external_account::Builder::new(key).with_scopes(SCOPES).build()?,
        "external_account_authorized_user" => external_account_authorized_user::Builder::new(key).build()?,
        _ => bail!("{} holds credentials of an unknown type", path.display()),
    })
}
