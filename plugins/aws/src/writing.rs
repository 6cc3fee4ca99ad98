//! Sending deletions, and what their answers mean.

use khost_aws_client::{AwsError, AwsResult};
use khost_sdk::{Error, Item, Progress, join, join_all};

use crate::kind::Task;

const IN_USE: [&str; 6] = [
    "DependencyViolation",
    "DeleteConflict",
    "IncorrectState",
    "PriorRequestNotComplete",
    "ResourceContention",
    "ScalingActivityInProgress",
];

/// Where an item stands whose deletion AWS refused.
pub fn refused(error: AwsError) -> Progress {
    let says = |words: &str| error.message.to_ascii_lowercase().contains(words);
    // These codes are too general to go by, and the message may quote any name, so both must fit.
    let general =
        error.is(&["OperationNotPermitted", "ValidationError", "ValidationException", "InvalidParameterValue"]);
    let protections =
        ["disableapitermination", "deletion protection", "terminationprotection", "termination protection"];
    if error.is_not_found() {
        Progress::Gone
    } else if general && protections.into_iter().any(says) {
        Progress::Failed(Error::Protected(error.message))
    } else if error.is(&IN_USE)
        || error.code.contains("InUse")
        || error.code.starts_with("ConcurrentModification")
        || general && (says("in use") || says("has targets"))
    {
        Progress::Blocked(error.message)
    } else {
        Progress::Failed(error.into())
    }
}

/// Deletes each item on its own, side by side.
pub async fn each(items: &[Item], delete: impl AsyncFn(&Item) -> AwsResult<Progress>) -> AwsResult<Vec<Progress>> {
    Ok(join_all(items.iter().map(async |item| delete(item).await.unwrap_or_else(refused))).await)
}

/// Deletes all items in one call. One item can fail that call, so a refused batch is halved until the culprit is alone.
pub fn together<'a>(items: &'a [Item], delete: fn(&[Item]) -> Task<'_, Progress>) -> Task<'a, Vec<Progress>> {
    Box::pin(async move {
        let progress = match delete(items).await {
            Err(error) if items.len() > 1 && !error.code.is_empty() => {
                let (first, second) = items.split_at(items.len() / 2);
                let (first, second) = join!(together(first, delete), together(second, delete));
                return Ok([first?, second?].concat());
            }
            answer => answer.unwrap_or_else(refused),
        };
        Ok(vec![progress; items.len()])
    })
}

/// All of an item's selector values of one name.
pub fn selected<'a>(item: &'a Item, name: &'a str) -> impl Iterator<Item = &'a str> {
    item.selector.iter().filter(move |field| field.name == name).map(|field| field.value.as_str())
}
