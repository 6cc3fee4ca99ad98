//! IAM roles. Inline policies go with a role; managed ones are detached and stay.

use percent_encoding::percent_decode_str;

use super::iam_entity::{self, Policy, remove_parts};
use super::prelude::*;

const NAME: &str = "RoleName";

pub const KIND: Kind = Kind {
    name: ROLE,
    reads: || IAM.operations(&[iam_entity::SURVEY, "GetRole"]),
    permits: || {
        vec![
            by_id(IAM, "DeleteRolePolicy", NAME).parent("PolicyName", "inline"),
            by_id(IAM, "DetachRolePolicy", NAME).parent("PolicyArn", "managed"),
            by_id(IAM, "DeleteRole", NAME),
        ]
    },
    list: |_| Box::pin(list()),
    is_listed_whole: true,
    look: |names| Box::pin(each_found(names, async |name: &&str| get(name).await)),
    delete: |items| each(items, delete),
    ..BASE
};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Role {
    role_name: String,
    role_id: String,
    arn: String,
    path: String,
    create_date: Time,
    /// JSON, percent-encoded.
    assume_role_policy_document: String,
    instance_profile_list: Vec<Profile>,
    role_policy_list: Vec<Policy>,
    attached_managed_policies: Vec<Policy>,
    role_last_used: LastUse,
    tags: Vec<Tag>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Profile {
    instance_profile_name: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct LastUse {
    region: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Answer {
    role: Role,
}

impl Role {
    fn resource(&self) -> Resource {
        let managed = || self.attached_managed_policies.iter().map(|policy| &policy.policy_arn);
        let trust = percent_decode_str(&self.assume_role_policy_document).decode_utf8_lossy();
        let providers = trust.split('"').filter(|text| text.starts_with("arn:") && text.contains(":oidc-provider/"));
        Resource::new(ROLE, &self.role_name)
            .labelled(&self.role_name)
            .global()
            .tagged(self.tags.plain())
            .made(self.create_date.seconds())
            .unique(&self.role_id)
            .with(Detail::Role {
                path: self.path.clone(),
                has_inline_policy: !self.role_policy_list.is_empty(),
                has_managed_policy: !self.attached_managed_policies.is_empty(),
                last_used_in: given(&self.role_last_used.region).map(String::from),
                for_functions: trust.contains("lambda.amazonaws.com"),
            })
            .refer(UsedBy, PROFILE, self.instance_profile_list.iter().map(|profile| &profile.instance_profile_name))
            .refer(Uses, STACK_MEMBER, managed())
            .refer(Names, OIDC_PROVIDER, providers)
            .select("inline", self.role_policy_list.iter().map(|policy| &policy.policy_name))
            .select("managed", managed())
    }
}

/// All are kept, since no look-up of one role gives its policies. IAM's quota bounds their number.
async fn list() -> Found {
    iam_entity::survey("Role")
        .xml_list(Paging::by("Marker", "RoleDetailList"), &|role: Role| Some(role.resource()))
        .await
}

async fn get(name: &str) -> AwsResult<Resource> {
    let Answer { role } = IAM.call("GetRole").with(NAME, name).xml().await?;
    Ok(role.resource().raw(json!({
        NAME: role.role_name,
        "RoleId": role.role_id,
        "Arn": role.arn,
        "Path": role.path,
        "CreateDate": role.create_date.stamp(),
    })))
}

async fn delete(item: &Item) -> AwsResult<Progress> {
    remove_parts((NAME, item), ("DetachRolePolicy", "PolicyArn"), selected(item, "managed")).await?;
    // Inline policies go last, since they are part of the evidence for a role that has no tags.
    remove_parts((NAME, item), ("DeleteRolePolicy", "PolicyName"), selected(item, "inline")).await?;
    IAM.call("DeleteRole").with(NAME, item.key.id.as_str()).send().await?;
    Ok(Progress::Gone)
}
