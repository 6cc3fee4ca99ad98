//! SQS queues, such as the node termination handler's.

use std::collections::BTreeMap;

use khost_aws_client::sqs::types::QueueAttributeName;
use khost_aws_client::{Answer, AwsResult, DateTime, each_page, shorten, sqs};
use khost_sdk::{Field, Item, Progress, json};

use crate::finding::Finding;
use crate::kind::{Kind, Seen, by_id, operations};
use crate::listing::Listing;
use crate::reading::each_found;
use crate::writing::each;

pub const NAME: &str = "sqs";
const SUFFIX: &str = "-nth";
const LONGEST_STEM: usize = 75;

pub const KIND: Kind = Kind {
    name: NAME,
    needs: &[],
    max_batch: 20,
    reads: || operations("sqs", &["ListQueues", "ListQueueTags", "GetQueueAttributes"]),
    permits: || vec![by_id("sqs", "DeleteQueue", "QueueUrl")],
    list: |listing| Box::pin(list(listing)),
    look: |items| Box::pin(look(items)),
    delete: |items| Box::pin(each(items, delete)),
};

fn name_of(url: &str) -> &str {
    url.rsplit('/').next().unwrap_or(url)
}

async fn attributes(url: &str) -> AwsResult<(Option<String>, Option<String>)> {
    let wanted = vec![QueueAttributeName::CreatedTimestamp, QueueAttributeName::QueueArn];
    let answer = sqs().get_queue_attributes().queue_url(url).set_attribute_names(Some(wanted)).send().await?;
    let mut values = answer.attributes.unwrap_or_default();
    Ok((values.remove(&QueueAttributeName::CreatedTimestamp), values.remove(&QueueAttributeName::QueueArn)))
}

async fn list(listing: &Listing<'_>) -> AwsResult<Vec<Item>> {
    let kops_name = shorten(&listing.cluster.replace('.', "-"), LONGEST_STEM) + SUFFIX;
    let mut items = Vec::new();
    each_page(async |token| {
        // Without a page size, SQS cuts the list short and gives no token.
        let page = sqs().list_queues().max_results(1000).set_next_token(token).send().await?;
        // Tags take a call a queue. One that kOps named for another cluster needs none.
        let suspect = |url: &&String| listing.is_census() || !url.ends_with(SUFFIX) || name_of(url) == kops_name;
        let urls = page.queue_urls().iter().filter(suspect);
        items.extend(each_found(urls, async |url: &String| item(listing, url, &kops_name).await).await?);
        Ok(page.next_token)
    })
    .await?;
    Ok(items)
}

async fn item(listing: &Listing<'_>, url: &str, kops_name: &str) -> AwsResult<Option<Item>> {
    let name = name_of(url);
    let tags = match sqs().list_queue_tags().queue_url(url).send().await.aws() {
        // A stranger's queue may shut others out by its own policy.
        Err(error) if error.is_denied() && name != kops_name => return Ok(None),
        answer => BTreeMap::from_iter(answer?.tags.unwrap_or_default()),
    };
    let tags = tags.into_iter().map(|(name, value)| Field::new(name, value)).collect();
    let mut item = listing.item(NAME, url, tags).labelled(name);
    if name == kops_name {
        item = item.named("<cluster with hyphens>-nth");
    }
    let Some(item) = listing.relevant(item) else { return Ok(None) };
    let (incarnation, _) = attributes(url).await?;
    let created = incarnation.as_ref().and_then(|seconds| seconds.parse::<f64>().ok()).map(DateTime::from_secs_f64);
    Ok(Some(Item { incarnation, ..item.made(created.as_ref()) }))
}

async fn look(items: &[&Item]) -> AwsResult<Vec<Seen>> {
    each_found(items, async |item: &&Item| {
        let url = item.key.id.as_str();
        let (created, arn) = attributes(url).await?;
        let raw = json!({"QueueUrl": url, "QueueArn": arn, "CreatedTimestamp": created});
        Ok(Some(Seen::new(url, Vec::new(), raw).incarnation(created)))
    })
    .await
}

async fn delete(item: &Item) -> AwsResult<Progress> {
    sqs().delete_queue().queue_url(&item.key.id).send().await?;
    Ok(Progress::Gone)
}
