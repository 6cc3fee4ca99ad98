//! Log groups of CloudWatch Logs.

use super::prelude::*;
use crate::tagging;

const PAGING: Paging = Paging::by("nextToken", "logGroups");
const INDEX: Index = Index::new("logs:log-group", "log-group:", 20);
const TAGS: TagReads = TagReads {
    index: Some(INDEX),
    ..TagReads::one_by_one(|batch| Box::pin(each_found(batch.iter().cloned(), with_tags)))
};
/// A region may have many thousands, at fifty a page. Past this many, they are searched and not listed.
const MOST_LISTED: usize = 100;

pub const KIND: Kind = Kind {
    name: LOG_GROUP,
    reads: || LOGS.operations(&["DescribeLogGroups", "ListTagsForResource"]),
    permits: || vec![by_id(LOGS, "DeleteLogGroup", "logGroupName")],
    list: |reading| Box::pin(list(reading)),
    look: |names| Box::pin(look(names)),
    delete: |items| at_once(items, |name| LOGS.call("DeleteLogGroup").with("logGroupName", name)),
    ..BASE
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Group {
    log_group_name: String,
    /// Ends in `:*`, which other calls do not take.
    #[serde(default)]
    arn: String,
    /// In milliseconds.
    creation_time: Option<f64>,
    stored_bytes: Option<u64>,
    deletion_protection_enabled: Option<bool>,
}

#[derive(Deserialize)]
struct TagAnswer {
    tags: Option<TagMap>,
}

impl Group {
    /// It has no incarnation: a writer that makes it again has made the same thing.
    fn resource(&self) -> Resource {
        Resource::new(LOG_GROUP, &self.log_group_name)
            .labelled(&self.log_group_name)
            .with_unread_tags()
            .made(self.creation_time.map(|milliseconds| milliseconds as u64 / 1000))
            .storing(self.stored_bytes, None)
            .protected_if(self.deletion_protection_enabled == Some(true), "deletion protection is on")
            .select(ARN, [self.arn.trim_end_matches(":*")])
    }
}

fn describe() -> Call {
    LOGS.call("DescribeLogGroups").with("limit", 50)
}

async fn with_tags(group: Resource) -> AwsResult<Resource> {
    let call = LOGS.call("ListTagsForResource").with("resourceArn", group.handle.selected(ARN));
    Ok(group.tagged(call.json::<TagAnswer>().await?.tags.unwrap_or_default().plain()))
}

async fn list(reading: &Reading<'_>) -> Found {
    let (mut listed, mut pages, mut may_search) = (Vec::new(), describe().pages(PAGING), true);
    while pages.has_more() {
        if may_search && listed.len() >= MOST_LISTED {
            match search(reading).await {
                Ok(names) => {
                    if !reading.brief {
                        reading.partly(LOG_GROUP, tagging::lagging());
                    }
                    return look(&names.iter().map(String::as_str).collect::<Vec<_>>()).await;
                }
                // Without the Tagging API, only the whole list will do.
                Err(_) => may_search = false,
            }
        }
        listed.extend(pages.json::<Group>().await?.iter().map(Group::resource));
    }
    TAGS.complete(reading, listed).await
}

/// The names of those that the Tagging API shows as marked. It lags, so also of those named after a cluster.
async fn search(reading: &Reading<'_>) -> AwsResult<Vec<String>> {
    let name = |group: Group| Some(group.log_group_name);
    let named_after = async |cluster: &String| {
        describe().with("logGroupNamePattern", cluster.as_str()).json_list(PAGING, &name).await
    };
    let (indexed, named) = try_join!(INDEX.read(), each_found(reading.clusters.iter().flatten(), named_after))?;
    let marked = indexed.into_iter().filter(|(_, tags)| reading.interest.is_marked(tags)).map(|(name, _)| name);
    let mut names: Vec<_> = named.into_iter().flatten().chain(marked).collect();
    names.sort();
    names.dedup();
    Ok(names)
}

async fn look(names: &[&str]) -> Found {
    let get = async |&name: &&str| {
        let pick = |group: Group| {
            let raw = json!({"logGroupName": name, "arn": group.arn, "storedBytes": group.stored_bytes});
            (group.log_group_name == name).then(|| group.resource().raw(raw))
        };
        each_found(describe().with("logGroupNamePrefix", name).json_list(PAGING, &pick).await?, with_tags).await
    };
    Ok(each_found(names, get).await?.into_iter().flatten().collect())
}
