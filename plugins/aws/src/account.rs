//! What is asked about the account as a whole.

use khost_sdk::Operation;
use serde::Deserialize;

use crate::api::ec2::{List, everything};
use crate::api::{AwsResult, IAM, Paging};

/// Unless told otherwise, it lists only the regions that are enabled.
const REGIONS: List = List::new("DescribeRegions", "regionInfo");
const LIST_ALIASES: &str = "ListAccountAliases";

pub fn reads() -> [Operation; 2] {
    [REGIONS.operation(), IAM.operation(LIST_ALIASES)]
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Region {
    region_name: String,
}

pub async fn regions() -> AwsResult<Vec<String>> {
    let mut names = REGIONS.select(everything(), &|region: Region| Some(region.region_name)).await?;
    names.sort();
    Ok(names)
}

/// None if it may not be read.
pub async fn alias() -> AwsResult<Option<String>> {
    match IAM.call(LIST_ALIASES).xml_list(Paging::by("Marker", "AccountAliases"), &Some).await {
        Err(error) if error.is_denied() => Ok(None),
        answer => Ok(answer?.pop()),
    }
}
