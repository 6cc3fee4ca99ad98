//! The tags of balancers and target groups, which their lists leave out.

use std::collections::BTreeMap;

use super::prelude::*;

/// The most that `DescribeTags` and the look-ups by id take.
pub const IDS_A_CALL: usize = 20;

pub const CLASSIC: TagReads = TagReads {
    batch: IDS_A_CALL,
    ..TagReads::one_by_one(|batch| Box::pin(read(ELB.call("DescribeTags"), "LoadBalancerNames.member", batch)))
};
pub const V2: TagReads = TagReads {
    batch: IDS_A_CALL,
    ..TagReads::one_by_one(|batch| Box::pin(read(ELBV2.call("DescribeTags"), "ResourceArns.member", batch)))
};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Answer {
    tag_descriptions: Vec<Description>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Description {
    #[serde(alias = "LoadBalancerName")]
    resource_arn: String,
    tags: Vec<Tag>,
}

async fn read(call: Call, list: &str, batch: &[Resource]) -> Found {
    let answer: Answer = call.numbered(list, batch.iter().map(Resource::id)).xml().await?;
    let tags: BTreeMap<_, _> =
        answer.tag_descriptions.iter().map(|one| (one.resource_arn.as_str(), &one.tags)).collect();
    let tags_of = |resource: &Resource| tags.get(resource.id()).map(|tags| tags.plain()).unwrap_or_default();
    Ok(batch.iter().map(|resource| resource.clone().tagged(tags_of(resource))).collect())
}

/// Looks resources up with `describe`, and adds their tags.
pub async fn look(ids: &[&str], describe: impl AsyncFn(&[&str]) -> Found, tags: &TagReads) -> Found {
    let found = in_batches(ids, IDS_A_CALL, describe).await?;
    in_batches(&found, IDS_A_CALL, async |batch| (tags.read)(batch).await).await
}
