//! EventBridge rules on the default bus, such as the node termination handler's.

use khost_aws_client::events::types::Rule;
use khost_aws_client::{Answer, AwsResult, each_page, events, shorten};
use khost_sdk::{Item, Progress, json};

use crate::finding::Finding;
use crate::kind::{Kind, Seen, by_id, operations};
use crate::listing::Listing;
use crate::reading::{each_found, text, unless_gone};
use crate::writing::each;

pub const NAME: &str = "eventbridge-rule";
const PURPOSES: [&str; 5] =
    ["ASGLifecycle", "InstanceScheduledChange", "InstanceStateChange", "RebalanceRecommendation", "SpotInterruption"];
const LONGEST_STEM: usize = 40;

pub const KIND: Kind = Kind {
    name: NAME,
    needs: &[],
    max_batch: 20,
    reads: || operations("events", &["ListRules", "ListTagsForResource", "DescribeRule", "ListTargetsByRule"]),
    permits: || vec![by_id("events", "RemoveTargets", "Rule").allow(&["Ids"]), by_id("events", "DeleteRule", "Name")],
    list: |listing| Box::pin(list(listing)),
    look: |items| Box::pin(look(items)),
    delete: |items| Box::pin(each(items, delete)),
};

/// The shortened cluster name in a rule's name, if kOps named the rule.
fn stem_of(name: &str) -> Option<&str> {
    name.rsplit_once('-').filter(|(_, purpose)| PURPOSES.contains(purpose)).map(|(stem, _)| stem)
}

async fn list(listing: &Listing<'_>) -> AwsResult<Vec<Item>> {
    let stem = shorten(listing.cluster, LONGEST_STEM);
    let mut items = Vec::new();
    each_page(async |token| {
        let page = events().list_rules().limit(100).set_next_token(token).send().await?;
        // Tags take a call a rule. One that kOps named for another cluster, or that a service manages, needs none.
        let suspect = |rule: &&Rule| {
            let others = stem_of(text(rule.name())).is_some_and(|other| other != stem) && !listing.is_census();
            !others && text(rule.managed_by()).is_empty()
        };
        let rules = page.rules().iter().filter(suspect);
        items.extend(each_found(rules, async |rule: &Rule| item(listing, rule, &stem).await).await?);
        Ok(page.next_token)
    })
    .await?;
    Ok(items)
}

async fn item(listing: &Listing<'_>, rule: &Rule, stem: &str) -> AwsResult<Option<Item>> {
    let name = text(rule.name());
    let answer = events().list_tags_for_resource().resource_arn(text(rule.arn())).send().await?;
    let item = listing.item(NAME, name, tags!(answer.tags())).labelled(name);
    Ok(listing.relevant(if stem_of(name) == Some(stem) { item.named("<cluster>-<kind of event>") } else { item }))
}

async fn look(items: &[&Item]) -> AwsResult<Vec<Seen>> {
    each_found(items, async |item: &&Item| {
        let rule = events().describe_rule().name(&item.key.id).send().await?;
        let raw = json!({
            "Name": rule.name(),
            "Arn": rule.arn(),
            "EventPattern": rule.event_pattern(),
            "State": rule.state().map(|state| state.as_str()),
        });
        Ok(Some(Seen::new(rule.name(), Vec::new(), raw)))
    })
    .await
}

async fn delete(item: &Item) -> AwsResult<Progress> {
    let name = &item.key.id;
    let mut targets = Vec::new();
    each_page(async |token| {
        let page = events().list_targets_by_rule().rule(name).set_next_token(token).send().await?;
        targets.extend(page.targets().iter().map(|target| target.id().to_owned()));
        Ok(page.next_token)
    })
    .await?;
    if !targets.is_empty() {
        // A target that this fails to remove makes the next call fail, with the reason.
        unless_gone(events().remove_targets().rule(name).set_ids(Some(targets)).send().await.aws())?;
    }
    events().delete_rule().name(name).send().await?;
    Ok(Progress::Gone)
}
