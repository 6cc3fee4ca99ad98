//! The classic load balancer that a network one replaces.

use khost_aws::Whose;
use khost_sdk::{Claim, Item, Result};

use crate::resource::{Who, at_most_one};
use crate::tags::{self, NAME};
use crate::{balancing, obsolete};

/// The balancers that `wanted` names. The spec's word is evidence enough, unless a tag says otherwise.
pub async fn replaced(who: Who<'_>, wanted: Option<&str>) -> Result<Vec<Item>> {
    let Some(wanted) = wanted else { return Ok(Vec::new()) };
    let names =
        balancing::classic_balancers().await?.into_iter().filter_map(|found| found.load_balancer_name).collect();
    let (mut doomed, mut kept) = (Vec::new(), Vec::new());
    for (name, tags) in balancing::classic_tags_of(names).await? {
        if name != wanted && tags.get(NAME).is_none_or(|tag| tag != wanted) {
            continue;
        }
        let item = |claim, why| obsolete::item(obsolete::CLASSIC_BALANCER, &name, claim, why, &tags);
        match tags::whose(who, &tags) {
            Whose::Ours(_) | Whose::Nobodys => doomed.push(item(Claim::Owned, format!("{} replaces it", who.name))),
            Whose::Shared(tag) | Whose::Anothers(tag) => {
                kept.push(item(Claim::Shared, format!("it has the {tag}")));
            }
        }
    }
    kept.extend(at_most_one(doomed, &format!("classic load balancers called {wanted}"), |item| &item.key.id)?);
    Ok(kept)
}
