//! IAM users. Their access keys and inline policies go with them; managed policies and groups stay.

use super::iam_entity::{self, Policy, remove_parts};
use super::prelude::*;

const NAME: &str = "UserName";
const PERSONAL: [&str; 5] = ["MFA", "SSH", "certificate", "login profile", "service specific"];

pub const KIND: Kind = Kind {
    name: USER,
    reads: || IAM.operations(&[iam_entity::SURVEY, "GetUser", "ListAccessKeys"]),
    permits: || {
        vec![
            by_id(IAM, "DeleteAccessKey", NAME).allow(&["AccessKeyId"]),
            by_id(IAM, "DeleteUserPolicy", NAME).parent("PolicyName", "inline"),
            by_id(IAM, "DetachUserPolicy", NAME).parent("PolicyArn", "managed"),
            by_id(IAM, "RemoveUserFromGroup", NAME).parent("GroupName", "group"),
            by_id(IAM, "DeleteUser", NAME),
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
struct User {
    user_name: String,
    user_id: String,
    arn: String,
    create_date: Time,
    user_policy_list: Vec<Policy>,
    attached_managed_policies: Vec<Policy>,
    group_list: Vec<String>,
    tags: Vec<Tag>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Answer {
    user: User,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct AccessKey {
    access_key_id: String,
}

impl User {
    fn resource(&self) -> Resource {
        let managed = || self.attached_managed_policies.iter().map(|policy| &policy.policy_arn);
        Resource::new(USER, &self.user_name)
            .labelled(&self.user_name)
            .global()
            .tagged(self.tags.plain())
            .made(self.create_date.seconds())
            .unique(&self.user_id)
            .refer(Uses, STACK_MEMBER, managed())
            .select("inline", self.user_policy_list.iter().map(|policy| &policy.policy_name))
            .select("managed", managed())
            .select("group", self.group_list.iter())
    }
}

/// All are kept, as roles are.
async fn list() -> Found {
    iam_entity::survey("User")
        .xml_list(Paging::by("Marker", "UserDetailList"), &|user: User| Some(user.resource()))
        .await
}

async fn get(name: &str) -> AwsResult<Resource> {
    let Answer { user } = IAM.call("GetUser").with(NAME, name).xml().await?;
    let raw = json!({NAME: user.user_name, "UserId": user.user_id, "Arn": user.arn});
    Ok(user.resource().raw(raw))
}

async fn delete(item: &Item) -> AwsResult<Progress> {
    let user = (NAME, item);
    let keys = async {
        let call = IAM.call("ListAccessKeys").with(NAME, item.key.id.as_str());
        let pick = |key: AccessKey| Some(key.access_key_id);
        let ids = call.xml_list(Paging::by("Marker", "AccessKeyMetadata"), &pick).await?;
        remove_parts(user, ("DeleteAccessKey", "AccessKeyId"), ids.iter().map(String::as_str)).await
    };
    try_join!(
        keys,
        remove_parts(user, ("DeleteUserPolicy", "PolicyName"), selected(item, "inline")),
        remove_parts(user, ("DetachUserPolicy", "PolicyArn"), selected(item, "managed")),
        remove_parts(user, ("RemoveUserFromGroup", "GroupName"), selected(item, "group")),
    )?;
    match IAM.call("DeleteUser").with(NAME, item.key.id.as_str()).send().await {
        // A person signs in as this user, and no wait will change that.
        Err(error) if error.is(&["DeleteConflict"]) && PERSONAL.iter().any(|words| error.message.contains(words)) => {
            Ok(Progress::Failed(error.into()))
        }
        answer => answer.map(|_| Progress::Gone),
    }
}
