//! IAM roles. Inline policies go with a role; managed ones are detached and stay.

use khost_aws_client::iam::types::{EntityType, RoleDetail};
use khost_aws_client::{AwsResult, each_page, iam, shorten};
use khost_sdk::{Field, Item, Progress, json, try_join};

use crate::finding::Finding;
use crate::kind::{Kind, Seen, by_id, operations, stamp};
use crate::listing::Listing;
use crate::reading::{each_found, text};
use crate::writing::{each, selected};

pub const NAME: &str = "iam-role";
pub const NAME_RULE: &str = "masters.<cluster>, nodes.<cluster> or bastions.<cluster>";
/// In a census, the selector value that holds the region where a role was last used.
pub const LAST_USED_IN: &str = "last-used-in";
pub const LONGEST_NAME: usize = 64;

pub const KIND: Kind = Kind {
    name: NAME,
    needs: &[],
    max_batch: 20,
    reads: || operations("iam", &["GetAccountAuthorizationDetails", "GetRole"]),
    permits: || {
        vec![
            by_id("iam", "DeleteRolePolicy", "RoleName").bind("PolicyName", "inline"),
            by_id("iam", "DetachRolePolicy", "RoleName").bind("PolicyArn", "managed"),
            by_id("iam", "DeleteRole", "RoleName"),
        ]
    },
    list: |listing| Box::pin(list(listing)),
    look: |items| Box::pin(look(items)),
    delete: |items| Box::pin(each(items, delete)),
};

/// Whether a role or profile has one of the names that kOps gave them before it tagged them.
pub fn has_kops_name(name: &str, cluster: &str) -> bool {
    ["masters", "nodes", "bastions"].iter().any(|role| name == shorten(&format!("{role}.{cluster}"), LONGEST_NAME))
}

/// Each relevant role, with the region where it was last used if IAM knows.
/// `ListRoles` leaves out tags and policies, which would then take three calls for each role.
pub async fn survey(listing: &Listing<'_>) -> AwsResult<Vec<(Item, Option<String>)>> {
    let pick = |role: &RoleDetail| Some((item(listing, role)?, last_region(role).map(String::from)));
    let mut roles = Vec::new();
    each_page(async |token| {
        let request = iam().get_account_authorization_details().filter(EntityType::Role).max_items(1000);
        let page = request.set_marker(token).send().await?;
        roles.extend(page.role_detail_list().iter().filter_map(pick));
        Ok(page.marker.filter(|_| page.is_truncated))
    })
    .await?;
    Ok(roles)
}

async fn list(listing: &Listing<'_>) -> AwsResult<Vec<Item>> {
    Ok(survey(listing).await?.into_iter().map(|(item, _)| item).collect())
}

fn last_region(role: &RoleDetail) -> Option<&str> {
    role.role_last_used()?.region().filter(|region| !region.is_empty())
}

fn item(listing: &Listing, role: &RoleDetail) -> Option<Item> {
    let name = role.role_name()?;
    let mut item = listing.item(NAME, name, tags!(role.tags())).labelled(name).made(role.create_date());
    if has_kops_name(name, listing.cluster) {
        item = item.named(NAME_RULE);
    }
    item.incarnation = role.role_id.clone();
    let inline = role.role_policy_list().iter().map(|policy| Field::new("inline", text(policy.policy_name())));
    let managed =
        role.attached_managed_policies().iter().map(|policy| Field::new("managed", text(policy.policy_arn())));
    item.selector.extend(inline.chain(managed));
    if let Some(region) = last_region(role).filter(|_| listing.is_census()) {
        item = item.select(LAST_USED_IN, region);
    }
    listing.relevant(item)
}

async fn look(items: &[&Item]) -> AwsResult<Vec<Seen>> {
    each_found(items, async |item: &&Item| {
        let answer = iam().get_role().role_name(&item.key.id).send().await?;
        Ok(answer.role().map(|role| {
            let raw = json!({
                "RoleName": role.role_name(),
                "RoleId": role.role_id(),
                "Arn": role.arn(),
                "Path": role.path(),
                "CreateDate": stamp(Some(role.create_date())),
            });
            Seen::new(role.role_name(), tags!(role.tags()), raw).incarnation(Some(role.role_id()))
        }))
    })
    .await
}

async fn delete(item: &Item) -> AwsResult<Progress> {
    let name = &item.key.id;
    let inline = each_found(selected(item, "inline"), async |policy| {
        Ok(Some(iam().delete_role_policy().role_name(name).policy_name(policy).send().await?))
    });
    let managed = each_found(selected(item, "managed"), async |arn| {
        Ok(Some(iam().detach_role_policy().role_name(name).policy_arn(arn).send().await?))
    });
    try_join!(inline, managed)?;
    iam().delete_role().role_name(name).send().await?;
    Ok(Progress::Gone)
}
