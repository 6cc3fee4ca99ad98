//! The Tagging API. It lists only what has ever had a tag, and it lags.

use serde::Deserialize;

use crate::api::{Call, Paging, TAGGING, Tag};

pub const ACTION: &str = "GetResources";
pub const PAGING: Paging = Paging::by("PaginationToken", "ResourceTagMappingList");

#[derive(Deserialize)]
pub struct Entry {
    #[serde(rename = "ResourceARN")]
    pub arn: String,
    #[serde(default, rename = "Tags")]
    pub tags: Vec<Tag>,
}

impl Entry {
    pub fn service(&self) -> &str {
        self.arn.split(':').nth(2).unwrap_or_default()
    }

    /// What follows the account in its ARN.
    pub fn resource(&self) -> &str {
        self.arn.splitn(6, ':').nth(5).unwrap_or_default()
    }
}

pub fn call() -> Call {
    TAGGING.call(ACTION).with("ResourcesPerPage", 100)
}
