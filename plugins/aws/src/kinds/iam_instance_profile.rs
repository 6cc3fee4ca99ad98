//! IAM instance profiles.

use khost_aws_client::iam::types::InstanceProfile;
use khost_aws_client::{Answer, AwsResult, each_page, iam, shorten};
use khost_sdk::{Item, Progress, Value, json};

use super::iam_role;
use crate::finding::Finding;
use crate::kind::{Kind, Seen, by_id, operations, stamp};
use crate::listing::Listing;
use crate::reading::{each_found, unless_gone};
use crate::writing::{each, selected};

pub const NAME: &str = "iam-instance-profile";

pub const KIND: Kind = Kind {
    name: NAME,
    needs: &[iam_role::NAME],
    max_batch: 20,
    reads: || operations("iam", &["ListInstanceProfiles", "GetInstanceProfile"]),
    permits: || {
        vec![
            by_id("iam", "RemoveRoleFromInstanceProfile", "InstanceProfileName").bind("RoleName", "role"),
            by_id("iam", "DeleteInstanceProfile", "InstanceProfileName"),
        ]
    },
    list: |listing| Box::pin(list(listing)),
    look: |items| Box::pin(look(items)),
    delete: |items| Box::pin(each(items, delete)),
};

/// The list has no tags, and reading them takes a call a profile. So only those are read that may be the cluster's.
fn is_suspect(listing: &Listing, profile: &InstanceProfile) -> bool {
    let (name, cluster) = (profile.instance_profile_name(), listing.cluster);
    let named = name.contains(cluster)
        || iam_role::has_kops_name(name, cluster)
        || name == shorten(&format!("apiservers.{cluster}"), iam_role::LONGEST_NAME);
    named && !listing.is_census()
        || profile.roles().is_empty()
        || profile.roles().iter().any(|role| listing.owns(iam_role::NAME, role.role_name()))
}

async fn get(name: &str) -> AwsResult<Option<InstanceProfile>> {
    Ok(iam().get_instance_profile().instance_profile_name(name).send().await?.instance_profile)
}

async fn list(listing: &Listing<'_>) -> AwsResult<Vec<Item>> {
    let mut suspects = Vec::new();
    each_page(async |token| {
        let page = iam().list_instance_profiles().max_items(1000).set_marker(token).send().await?;
        let profiles = page.instance_profiles.into_iter().filter(|profile| is_suspect(listing, profile));
        suspects.extend(profiles.map(|profile| profile.instance_profile_name));
        Ok(page.marker.filter(|_| page.is_truncated))
    })
    .await?;
    each_found(&suspects, async |name: &String| Ok(get(name).await?.and_then(|profile| item(listing, &profile)))).await
}

fn item(listing: &Listing, profile: &InstanceProfile) -> Option<Item> {
    let name = profile.instance_profile_name();
    let roles = profile.roles().iter().map(|role| role.role_name());
    let mut item = listing
        .item(NAME, name, tags!(profile.tags()))
        .labelled(name)
        .made(Some(profile.create_date()))
        .blocking(iam_role::NAME, roles.clone());
    if iam_role::has_kops_name(name, listing.cluster) {
        item = item.named(iam_role::NAME_RULE);
    }
    item.incarnation = Some(profile.instance_profile_id().into());
    listing.relevant(roles.fold(item, |item, role| item.select("role", role)))
}

async fn look(items: &[&Item]) -> AwsResult<Vec<Seen>> {
    let seen = |profile: InstanceProfile| {
        let roles: Value = profile.roles().iter().map(|role| json!({"RoleName": role.role_name()})).collect();
        let raw = json!({
            "InstanceProfileName": profile.instance_profile_name(),
            "InstanceProfileId": profile.instance_profile_id(),
            "Arn": profile.arn(),
            "Roles": roles,
            "CreateDate": stamp(Some(profile.create_date())),
        });
        Seen::new(profile.instance_profile_name(), tags!(profile.tags()), raw)
            .incarnation(Some(profile.instance_profile_id()))
    };
    each_found(items, async |item: &&Item| Ok(get(&item.key.id).await?.map(seen))).await
}

async fn delete(item: &Item) -> AwsResult<Progress> {
    let name = &item.key.id;
    for role in selected(item, "role") {
        unless_gone(
            iam().remove_role_from_instance_profile().instance_profile_name(name).role_name(role).send().await.aws(),
        )?;
    }
    iam().delete_instance_profile().instance_profile_name(name).send().await?;
    Ok(Progress::Gone)
}
