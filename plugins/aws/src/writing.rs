//! Sending deletions, and what a refusal means.

use khost_judge::Life;
use khost_sdk::{Error, Item, Progress, join_all};

use crate::api::{AwsError, AwsResult, Call, Task};
use crate::resource::Resource;

/// What came of deleting each item, in order. If the whole call was refused, the host splits the batch.
pub type Outcomes = AwsResult<Vec<AwsResult<Progress>>>;

const IN_USE: [&str; 9] = [
    "BucketNotEmpty",
    "DependencyViolation",
    "DeleteConflict",
    "HostedZoneNotEmpty",
    "IncorrectState",
    "OperationAbortedException",
    "PriorRequestNotComplete",
    "ResourceContention",
    "ScalingActivityInProgress",
];
/// These codes say too little, so the message must fit as well. It alone will not do, since it may quote any name.
const GENERAL: [&str; 5] = [
    "InvalidParameterValue",
    "InvalidRequestException",
    "OperationNotPermitted",
    "ValidationError",
    "ValidationException",
];
const PROTECTIONS: [&str; 5] = [
    "deletion protection",
    "deletionprotection",
    "disableapitermination",
    "termination protection",
    "terminationprotection",
];

/// The answer for a deletion that AWS has accepted and not finished.
pub fn pending() -> Progress {
    Progress::Pending(String::new())
}

/// Where an item stands after its deletion. `seen` is what a look at the refused ones showed.
pub fn progress(item: &Item, outcome: AwsResult<Progress>, seen: Option<&[Resource]>) -> Progress {
    let found = seen.unwrap_or_default().iter().find(|resource| resource.id() == item.key.id);
    match outcome {
        Ok(progress) => progress,
        Err(_) if found.is_some_and(|resource| resource.fact.life != Life::Live) => pending(),
        Err(error) => refused(error),
    }
}

fn refused(error: AwsError) -> Progress {
    let says = |words: &str| error.is(&GENERAL) && error.message.to_ascii_lowercase().contains(words);
    let is_busy = ["InUse", "ConcurrentModification"].iter().any(|word| error.code.contains(word));
    if error.is_not_found() {
        Progress::Gone
    } else if PROTECTIONS.into_iter().any(says) {
        Progress::Failed(Error::Protected(error.message))
    } else if error.is(&IN_USE) || is_busy || says("in use") || says("has targets") {
        Progress::Blocked(error.message)
    } else {
        Progress::Failed(error.into())
    }
}

/// Whether a refusal could mean that the resource is being deleted already. Each service words that in its own way.
pub fn may_be_under_way(error: &AwsError) -> bool {
    let is_plain = error.is(&["", "DependencyViolation", "DeleteConflict"]);
    !is_plain && !error.is_not_found() && !error.is_denied() && !error.is_about_credentials()
}

/// Deletes each item on its own, side by side.
pub fn each<'a>(items: &'a [Item], delete: impl AsyncFn(&Item) -> AwsResult<Progress> + 'a) -> Task<'a, Outcomes> {
    Box::pin(async move {
        let tasks: Vec<_> = items.iter().map(|item| Box::pin(delete(item)) as Task<_>).collect();
        Ok(join_all(tasks).await)
    })
}

/// Sends one call for each item, after which it is gone.
pub fn at_once(items: &[Item], call: fn(&str) -> Call) -> Task<'_, Outcomes> {
    each(items, async move |item| call(&item.key.id).send().await.map(|_| Progress::Gone))
}

/// Sends one call for each item, after which AWS is deleting it.
pub fn slowly(items: &[Item], call: fn(&Item) -> Call) -> Task<'_, Outcomes> {
    each(items, async move |item| call(item).send().await.map(|_| pending()))
}

/// Deletes all items in one call, which any one of them can fail.
pub fn together<'a>(items: &'a [Item], delete: impl Future<Output = AwsResult<Progress>> + 'a) -> Task<'a, Outcomes> {
    Box::pin(async move {
        match delete.await {
            Err(error) if items.len() > 1 => Err(error),
            outcome => Ok(vec![outcome; items.len()]),
        }
    })
}

/// All of an item's selector values of one name.
pub fn selected<'a>(item: &'a Item, name: &'a str) -> impl Iterator<Item = &'a str> {
    item.selector.iter().filter(move |field| field.name == name).map(|field| field.value.as_str())
}
