//! The Tagging API. It lists only what has ever had a tag, and it lags.

use khost_sdk::Error;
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

/// Whether an ARN is that of a stack's member with this physical id.
pub fn is_of(arn: &str, id: &str) -> bool {
    arn.strip_suffix(id.trim_start_matches('/')).is_some_and(|start| start.is_empty() || start.ends_with([':', '/']))
}

/// For a kind of which some were left to this API.
pub fn lagging() -> Error {
    Error::Other("there are too many to read the tags of each, and the Tagging API can lag".into())
}

pub fn call() -> Call {
    TAGGING.call(ACTION).with("ResourcesPerPage", 100)
}
