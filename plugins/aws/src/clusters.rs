//! The clusters that have anything left, by the tags on it.

use std::collections::BTreeSet;

use khost_aws_client::{AwsResult, owner};
use khost_sdk::{Item, try_join_all};

use crate::kinds::{self, iam_role};
use crate::listing::Listing;

pub async fn clusters(region: &str) -> AwsResult<Vec<String>> {
    let census = Listing::default();
    let items = try_join_all(kinds::ALL.iter().map(|kind| (kind.list)(&census))).await?;
    let owners = |wanted: &dyn Fn(&Item) -> bool| -> BTreeSet<_> {
        items.iter().flatten().filter(|item| wanted(item)).filter_map(|item| owner(&item.tags)).collect()
    };
    let regional = owners(&|item| !kinds::is_global(&item.key.kind));
    // IAM is the same in every region. Without this, a sweep would take the roles of clusters that live in another.
    let elsewhere = owners(&|item| item.selected(iam_role::LAST_USED_IN).is_some_and(|used| used != region));
    let here = |name: &&str| regional.contains(name) || !elsewhere.contains(name);
    Ok(owners(&|_| true).into_iter().filter(here).map(String::from).collect())
}
