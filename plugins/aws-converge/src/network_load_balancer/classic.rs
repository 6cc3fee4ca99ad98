//! The classic load balancer that a network one replaces.

use khost_aws_client::{Answer, Mark, each_page, elb};
use khost_sdk::{Claim, Item, Result, try_join_all};

use crate::balancing::TAG_BATCH;
use crate::obsolete;
use crate::resource::{Who, at_most_one, filled, vanished};
use crate::tags::{self, NAME};

/// The balancers that `wanted` names. The spec's word is evidence enough, unless a tag says otherwise.
pub async fn replaced(who: Who<'_>, wanted: Option<&str>) -> Result<Vec<Item>> {
    let Some(wanted) = wanted else { return Ok(Vec::new()) };
    let mut names = Vec::new();
    each_page(async |marker| {
        let page = elb().describe_load_balancers().set_marker(marker).send().await.aws()?;
        names.extend(page.load_balancer_descriptions().iter().filter_map(|found| filled(found.load_balancer_name())));
        Ok(page.next_marker)
    })
    .await?;
    let ask =
        async |names: &[String]| elb().describe_tags().set_load_balancer_names(Some(names.into())).send().await.aws();
    let answers = try_join_all(names.chunks(TAG_BATCH).map(ask)).await.map_err(vanished)?;

    let (mut doomed, mut kept) = (Vec::new(), Vec::new());
    for description in answers.iter().flat_map(|answer| answer.tag_descriptions()) {
        let name = description.load_balancer_name().unwrap_or_default();
        let tags = tags::collect(description.tags().iter().map(|tag| (Some(tag.key()), tag.value())));
        if name != wanted && tags.get(NAME).is_none_or(|tag| tag != wanted) {
            continue;
        }
        let item = |claim, why| obsolete::item(obsolete::CLASSIC_BALANCER, name, claim, why, &tags);
        match tags::mark(who, &tags) {
            Mark::Owned(_) | Mark::Untagged => doomed.push(item(Claim::Owned, format!("{} replaces it", who.name))),
            Mark::Shared(tag) | Mark::Other(tag) => {
                kept.push(item(Claim::Shared, format!("it has the tag {}={}", tag.name, tag.value)));
            }
        }
    }
    kept.extend(at_most_one(doomed, &format!("classic load balancers called {wanted}"), |item| &item.key.id)?);
    Ok(kept)
}
