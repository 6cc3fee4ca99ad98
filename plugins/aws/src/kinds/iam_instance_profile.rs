//! IAM instance profiles.

use super::iam_entity::remove_parts;
use super::prelude::*;

const NAME: &str = "InstanceProfileName";
const TAGS: TagReads =
    TagReads::one_by_one(|batch| Box::pin(each_found(batch, async |one: &Resource| get(one.id()).await)));

pub const KIND: Kind = Kind {
    name: PROFILE,
    reads: || IAM.operations(&["ListInstanceProfiles", "GetInstanceProfile"]),
    permits: || {
        let remove_role = by_id(IAM, "RemoveRoleFromInstanceProfile", NAME).parent("RoleName", "role");
        vec![remove_role, by_id(IAM, "DeleteInstanceProfile", NAME)]
    },
    list: |reading| Box::pin(list(reading)),
    look: |names| Box::pin(each_found(names, async |name: &&str| get(name).await)),
    delete: |items| each(items, delete),
    ..BASE
};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Profile {
    instance_profile_name: String,
    instance_profile_id: String,
    arn: String,
    path: String,
    create_date: Time,
    roles: Vec<Role>,
    tags: Vec<Tag>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Role {
    role_name: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Answer {
    instance_profile: Profile,
}

impl Profile {
    fn resource(&self) -> Resource {
        let roles = || self.roles.iter().map(|role| &role.role_name);
        Resource::new(PROFILE, &self.instance_profile_name)
            .labelled(&self.instance_profile_name)
            .global()
            .with_unread_tags()
            .made(self.create_date.seconds())
            .unique(&self.instance_profile_id)
            .with(Detail::Profile { path: self.path.clone() })
            .refer(Uses, ROLE, roles())
            .select("role", roles())
            .select(ARN, [&self.arn])
    }
}

async fn list(reading: &Reading<'_>) -> Found {
    let call = IAM.call("ListInstanceProfiles").with("MaxItems", 1000);
    let pick = |profile: Profile| Some(profile.resource());
    TAGS.complete(reading, call.xml_list(Paging::by("Marker", "InstanceProfiles"), &pick).await?).await
}

async fn get(name: &str) -> AwsResult<Resource> {
    let Answer { instance_profile: profile } = IAM.call("GetInstanceProfile").with(NAME, name).xml().await?;
    let roles: Value = profile.roles.iter().map(|role| json!({"RoleName": role.role_name})).collect();
    Ok(profile.resource().tagged(profile.tags.plain()).raw(json!({
        NAME: profile.instance_profile_name,
        "InstanceProfileId": profile.instance_profile_id,
        "Arn": profile.arn,
        "Roles": roles,
        "CreateDate": profile.create_date.stamp(),
    })))
}

async fn delete(item: &Item) -> AwsResult<Progress> {
    remove_parts((NAME, item), ("RemoveRoleFromInstanceProfile", "RoleName"), selected(item, "role")).await?;
    IAM.call("DeleteInstanceProfile").with(NAME, item.key.id.as_str()).send().await?;
    Ok(Progress::Gone)
}
