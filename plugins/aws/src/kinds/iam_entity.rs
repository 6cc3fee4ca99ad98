//! What IAM's roles and users have in common.

use super::prelude::*;

/// `ListRoles` and `ListUsers` leave out tags and policies, which would then take three calls for each.
pub const SURVEY: &str = "GetAccountAuthorizationDetails";

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct Policy {
    pub policy_name: String,
    pub policy_arn: String,
}

/// Lists every `Role` or `User`.
pub fn survey(sort: &str) -> Call {
    IAM.call(SURVEY).with("Filter.member.1", sort).with("MaxItems", 1000)
}

/// Sends `action` for each of the parts of a role or user. One that is gone already is no error.
pub async fn remove_parts<'a>(
    (owner_field, owner): (&str, &Item),
    (action, part_field): (&'static str, &str),
    parts: impl IntoIterator<Item = &'a str>,
) -> AwsResult<()> {
    let call = IAM.call(action).with(owner_field, owner.key.id.as_str());
    each_found(parts, async |part| call.clone().with(part_field, part).send().await).await.map(drop)
}
