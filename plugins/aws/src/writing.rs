//! Sending deletions, and what a refusal means.

use khost_judge::Life;
use khost_sdk::{Error, Item, Progress, join_all};

use crate::api::{AwsError, AwsResult, Call, Task};
use crate::resource::Resource;

/// What came of deleting each item, in order. If the whole call was refused, the host splits the batch.
pub type Outcomes = AwsResult<Vec<AwsResult<Progress>>>;

/// Words in the codes of refusals that pass: something holds the resource, or is at work on it.
const PASSING: [&str; 16] = [
    "Aborted",
    "Busy",
    "ConcurrentModification",
    "Conflict",
    "Contention",
    "DependencyViolation",
    "InProgress",
    "InUse",
    "Incorrect",
    "InvalidState",
    "LifeCycleState",
    "NotComplete",
    "NotEmpty",
    "Pending",
    "TemporarilyUnmodifiable",
    "Timeout",
];
/// The same in a message.
const PASSING_WORDS: [&str; 5] = ["_in_progress", "being modified", "has targets", "in progress", "in use"];
/// These codes say too little, so the message must fit as well. It alone will not do, since it may quote any name.
const GENERAL: [&str; 5] = [
    "InvalidParameterValue",
    "InvalidRequestException",
    "OperationNotPermitted",
    "ValidationError",
    "ValidationException",
];
const PROTECTIONS: [&str; 6] = [
    "deletion protection",
    "deletionprotection",
    "disableapistop",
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
    let error = match outcome {
        Ok(progress) => return progress,
        Err(error) => error,
    };
    let is_it = |resource: &&Resource| resource.id() == item.key.id && resource.handle.is_of(item);
    let life = seen.map(|seen| seen.iter().find(is_it).map(|resource| resource.fact.life));
    match life {
        // The code alone will not do, since it may be about another resource.
        Some(None | Some(Life::Ended)) if error.is_not_found() => Progress::Gone,
        Some(Some(Life::Ending | Life::Ended)) => pending(),
        _ => refused(error),
    }
}

fn refused(error: AwsError) -> Progress {
    let says = |words: &str| error.is(&GENERAL) && error.message.to_ascii_lowercase().contains(words);
    let passes = PASSING.iter().any(|word| error.code.contains(word)) || PASSING_WORDS.into_iter().any(says);
    if PROTECTIONS.into_iter().any(says) {
        Progress::Failed(Error::Protected(error.message))
    } else if passes || error.is_not_found() {
        Progress::Blocked(error.message)
    } else {
        Progress::Failed(error.into())
    }
}

/// Whether a refusal could mean that the resource is gone or going. Each service words that in its own way.
pub fn may_be_under_way(error: &AwsError) -> bool {
    let is_plain = error.is(&["", "DependencyViolation", "DeleteConflict"]);
    !is_plain && !error.is_denied() && !error.is_about_credentials()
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

#[cfg(test)]
mod tests {
    use super::*;
    use khost_sdk::{Claim, Evidence};

    fn after(code: &str, message: &str, seen: Option<&[Resource]>) -> Progress {
        let item = Item::new("elastic-ip", "eipalloc-1", Claim::Owned, Evidence::Note(String::new()));
        progress(&item, Err(AwsError::refusal("", code, message)), seen)
    }

    #[test]
    fn not_found_means_gone_only_if_a_look_agrees() {
        let code = "InvalidNetworkInterfaceID.NotFound";
        assert!(matches!(after(code, "", Some(&[])), Progress::Gone));
        assert!(matches!(after(code, "", Some(&[Resource::new("elastic-ip", "eipalloc-1")])), Progress::Blocked(_)));
        assert!(matches!(after(code, "", None), Progress::Blocked(_)));
    }

    #[test]
    fn a_refusal_that_passes_is_not_final() {
        for (code, message) in [
            ("ValidationError", "Stack [a] cannot be deleted while in status UPDATE_ROLLBACK_IN_PROGRESS"),
            ("InvalidRequestException", "The cluster has an update in progress"),
            ("OperationAborted", ""),
            ("IncorrectMountTargetState", ""),
            ("EntityTemporarilyUnmodifiable", ""),
        ] {
            assert!(matches!(after(code, message, Some(&[])), Progress::Blocked(_)), "{code}");
        }
        assert!(matches!(after("ValidationError", "Role a is invalid", None), Progress::Failed(Error::Other(_))));
        let protected = after("OperationNotPermitted", "Modify its 'disableApiStop' attribute", None);
        assert!(matches!(protected, Progress::Failed(Error::Protected(_))));
    }
}
