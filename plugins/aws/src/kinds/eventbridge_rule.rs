//! EventBridge rules on the default bus.

use super::prelude::*;

const TAGS: TagReads = TagReads {
    index: Some(Index::new("events:rule", "rule/", 80)),
    ..TagReads::one_by_one(|batch| Box::pin(each_found(batch.iter().cloned(), with_tags)))
};

pub const KIND: Kind = Kind {
    name: EVENT_RULE,
    reads: || EVENTS.operations(&["ListRules", "ListTagsForResource", "DescribeRule", "ListTargetsByRule"]),
    permits: || vec![by_id(EVENTS, "RemoveTargets", "Rule").allow(&["Ids"]), by_id(EVENTS, "DeleteRule", "Name")],
    list: |reading| Box::pin(list(reading)),
    look: |names| Box::pin(each_found(names, async |name: &&str| get(name).await)),
    delete: |items| each(items, delete),
    ..BASE
};

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Rule {
    name: String,
    arn: String,
    managed_by: Option<String>,
    event_pattern: Option<String>,
    state: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct TagAnswer {
    #[serde(default)]
    tags: Vec<Tag>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Target {
    id: String,
}

impl Rule {
    fn resource(&self) -> Resource {
        Resource::new(EVENT_RULE, &self.name)
            .labelled(&self.name)
            .with_unread_tags()
            .with(Detail::Rule { managed: self.managed_by.as_ref().is_some_and(|service| !service.is_empty()) })
            .select(ARN, [&self.arn])
    }
}

async fn with_tags(rule: Resource) -> AwsResult<Resource> {
    let call = EVENTS.call("ListTagsForResource").with("ResourceARN", rule.handle.selected(ARN));
    Ok(rule.tagged(call.json::<TagAnswer>().await?.tags.plain()))
}

async fn list(reading: &Reading<'_>) -> Found {
    let call = EVENTS.call("ListRules").with("Limit", 100);
    let listed = call.json_list(Paging::by("NextToken", "Rules"), &|rule: Rule| Some(rule.resource())).await?;
    TAGS.complete(reading, listed).await
}

async fn get(name: &str) -> AwsResult<Resource> {
    let rule: Rule = EVENTS.call("DescribeRule").with("Name", name).json().await?;
    let raw = json!({"Name": rule.name, "Arn": rule.arn, "EventPattern": rule.event_pattern, "State": rule.state});
    with_tags(rule.resource().raw(raw)).await
}

async fn delete(item: &Item) -> AwsResult<Progress> {
    let name = item.key.id.as_str();
    let call = EVENTS.call("ListTargetsByRule").with("Rule", name);
    let targets = call.json_list(Paging::by("NextToken", "Targets"), &|target: Target| Some(target.id)).await?;
    if !targets.is_empty() {
        // A target that this fails to remove makes the next call fail, with the reason.
        unless_gone(EVENTS.call("RemoveTargets").with("Rule", name).with("Ids", targets).send().await)?;
    }
    EVENTS.call("DeleteRule").with("Name", name).send().await?;
    Ok(Progress::Gone)
}
