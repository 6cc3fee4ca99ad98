//! SQS queues.

use std::collections::BTreeMap;

use super::prelude::*;

const URL: &str = "QueueUrl";
const TAGS: TagReads = TagReads {
    has_own_policy: true,
    index: Some(Index::new("sqs", "", 80)),
    ..TagReads::one_by_one(|batch| Box::pin(each_found(batch, async |one: &Resource| with_tags(one.id()).await)))
};

pub const KIND: Kind = Kind {
    name: QUEUE,
    reads: || SQS.operations(&["ListQueues", "ListQueueTags", "GetQueueAttributes"]),
    permits: || vec![by_id(SQS, "DeleteQueue", URL)],
    list: |reading| Box::pin(list(reading)),
    look: |urls| Box::pin(each_found(urls, async |url: &&str| get(url).await)),
    // For up to a minute after its deletion, reads show it as before.
    standing: |watch, usual, _| {
        if watch.ticket.is_some() && matches!(usual, Progress::Present(_)) { pending() } else { usual }
    },
    delete: |items| slowly(items, |item| SQS.call("DeleteQueue").with(URL, item.key.id.as_str())),
    ..BASE
};

/// SQS leaves out an empty member.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Answer {
    tags: Option<TagMap>,
    attributes: BTreeMap<String, String>,
}

fn resource(url: &str) -> Resource {
    Resource::new(QUEUE, url).named(url.rsplit('/').next().unwrap_or(url)).with_unread_tags()
}

async fn with_tags(url: &str) -> AwsResult<Resource> {
    let answer: Answer = SQS.call("ListQueueTags").with(URL, url).json().await?;
    Ok(resource(url).tagged(answer.tags.unwrap_or_default().plain()))
}

async fn attributes(url: &str) -> AwsResult<BTreeMap<String, String>> {
    let call = SQS.call("GetQueueAttributes").with(URL, url);
    Ok(call.with("AttributeNames", json!(["CreatedTimestamp", "QueueArn"])).json::<Answer>().await?.attributes)
}

fn described(queue: Resource, attributes: &BTreeMap<String, String>) -> Resource {
    let created = attributes.get("CreatedTimestamp");
    let raw = json!({URL: queue.id(), "QueueArn": attributes.get("QueueArn"), "CreatedTimestamp": created});
    let time = Time::from_seconds(created.and_then(|seconds| seconds.parse().ok()));
    queue.made(time.seconds()).unique(created.map_or("", String::as_str)).raw(raw)
}

async fn list(reading: &Reading<'_>) -> Found {
    // Without a page size, SQS cuts the list short and gives no token.
    let call = SQS.call("ListQueues").with("MaxResults", 1000);
    let listed = call.json_list(Paging::by("NextToken", "QueueUrls"), &|url: String| Some(resource(&url))).await?;
    each_found(TAGS.complete(reading, listed).await?, async |queue: Resource| {
        if !matches!(queue.fact.tags, Tags::Read(_)) {
            return Ok(queue);
        }
        let attributes = attributes(queue.id()).await?;
        Ok(described(queue, &attributes))
    })
    .await
}

async fn get(url: &str) -> AwsResult<Resource> {
    let (queue, attributes) = try_join!(with_tags(url), attributes(url))?;
    Ok(described(queue, &attributes))
}
