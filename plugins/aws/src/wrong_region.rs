//! IAM and DNS are the same in every region, so a run in the wrong one would take them from a live cluster.

use std::collections::BTreeSet;

use khost_sdk::{Error, Item, Result, join_all};

use crate::kinds::{self, iam_role};
use crate::listing::Listing;

/// Calls to global services, such as Route 53, are booked here wherever they come from.
const GLOBAL_REGION: &str = "us-east-1";

/// Lists the roles, unless they show that the cluster is in another region.
pub async fn roles(listing: &Listing<'_>, region: &str) -> Result<Vec<Item>> {
    let roles = iam_role::survey(listing).await?;
    let used = roles.iter().filter(|(role, _)| role.is_owned()).filter_map(|(_, used)| used.as_deref());
    check(listing, region, used.collect()).await?;
    Ok(roles.into_iter().map(|(role, _)| role).collect())
}

/// A role can be used in any region, so anything of the cluster's in this one outweighs it.
async fn check(listing: &Listing<'_>, region: &str, mut used: BTreeSet<&str>) -> Result<()> {
    if used.len() > 1 {
        used.remove(GLOBAL_REGION);
    }
    let Some(other) = used.first().filter(|_| !used.contains(region)) else { return Ok(()) };
    let regional = kinds::ALL.iter().filter(|kind| !kinds::is_global(kind.name));
    // A kind that cannot be listed is for its own source to report.
    let lists = join_all(regional.map(|kind| (kind.list)(listing))).await;
    if lists.iter().flatten().flatten().any(Item::is_owned) {
        return Ok(());
    }
    Err(Error::Invalid(format!(
        "{} has nothing in {region}, and its IAM roles were last used in {other}; give --region {other}",
        listing.cluster
    )))
}
