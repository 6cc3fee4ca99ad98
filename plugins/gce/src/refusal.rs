//! What Google's refusals mean.

use khost_kit::rest::{Cause, Failure};
use khost_kit::sdk::Error;
use khost_kit::sdk::cloud::escape;

use crate::link::Link;

/// How Google says that another operation must end first. Its reason is then as vague as `badRequest`.
const BUSY: [&str; 9] = [
    "already being deleted",
    "another operation",
    "concurrent",
    "in progress",
    "incompatible operation",
    "is currently",
    "not ready",
    "please wait",
    "try again later",
];

pub fn says_busy(message: &str) -> bool {
    let message = message.to_lowercase();
    BUSY.iter().any(|words| message.contains(words))
}

/// The resources' paths in a message.
fn paths_in(message: &str) -> impl Iterator<Item = &str> {
    let words = message.split([' ', '\'', '"', '`', ',']).map(|word| word.trim_end_matches(['.', ':']));
    words.filter(|word| word.contains("projects/"))
}

/// Whether a "not found" speaks of what is at `path` or of its parent, and not of the project or anything else.
pub fn is_about(message: &str, path: &str) -> bool {
    let path = format!("{}/", path.split('?').next().unwrap_or_default());
    let is_it = |named: &str| match named.rsplit('/').collect::<Vec<_>>()[..] {
        [name, collection, ..] => {
            collection != "projects" && path.contains(&format!("/{collection}/{}/", escape(name)))
        }
        _ => false,
    };
    let is_project = |word: &str| ["project", "parameters.project"].contains(&word.trim_matches(['\'', '.', ':']));
    match paths_in(message).next() {
        Some(named) => is_it(named),
        // As in "Unknown project" or "Project x not found", and not in "x was not found in project y".
        None => !message.to_lowercase().split(' ').take(3).any(is_project),
    }
}

/// Why to give up on a resource that is in use: Google names a holder that no listing of `path`'s project would show.
pub fn unlisted_holder(message: &str, path: &str) -> Option<String> {
    let project = path.split_once("projects/")?.1.split('/').next()?;
    let holder = paths_in(message.split_once(" used by ")?.1).find_map(Link::parse)?;
    (!holder.is_listed_in(project)).then(|| format!("khost does not list or delete what holds it: {message}"))
}

/// Compute Engine and Cloud DNS give their reasons in `errors`, newer APIs in `details`.
pub fn is(failure: &Failure, reasons: &[&str]) -> bool {
    let mut given = ["error/errors/reason", "error/details/reason"].into_iter().flat_map(|it| failure.body.texts(it));
    given.any(|reason| reasons.contains(&reason))
}

pub fn is_disabled(failure: &Failure) -> bool {
    failure.status == 403 && is(failure, &["accessNotConfigured", "SERVICE_DISABLED"])
}

pub fn is_in_use(failure: &Failure) -> bool {
    is(failure, &["resourceInUseByAnotherResource", "containerNotEmpty"])
}

/// The number or id of the project that an API is disabled in. It may be the credentials' project.
pub fn consumer(failure: &Failure) -> Option<&str> {
    let in_message =
        || failure.body.text("error/message").split_once("has not been used in project ")?.1.split(' ').next();
    failure.body.text("error/details/metadata/consumer").strip_prefix("projects/").or_else(in_message)
}

pub fn explain(failure: Failure, service: &str, path: &str) -> Failure {
    // One that is not in Google's form comes from a wrong endpoint, and says nothing of the resource.
    if !failure.body.0["error"].is_object() {
        return Failure { cause: Cause::Other, ..failure };
    }
    let message = failure.body.text("error/message").to_owned();
    let is_aborted = failure.body.text("error/status") == "ABORTED";
    let (cause, error) = match failure.status {
        _ if is_disabled(&failure) => {
            let advice = format!("the API {service}.googleapis.com is disabled; enable it, or check --project");
            (Cause::Other, Error::Denied(format!("{advice}: {message}")))
        }
        403 if is(&failure, &["quotaExceeded", "dailyLimitExceeded"]) => {
            (Cause::Other, Error::Other(format!("a quota is used up; raise it, or run again later: {message}")))
        }
        403 if is(&failure, &["CONSUMER_INVALID"]) || message.starts_with("Permission denied on resource project") => {
            let advice = "the project does not exist, or these credentials cannot see it; check --project";
            (Cause::Other, Error::Invalid(format!("{advice}: {message}")))
        }
        401 => (Cause::Other, Error::Denied(format!("Google did not accept the credentials: {message}"))),
        403 => (Cause::Other, Error::Denied(message)),
        404 => (if is_about(&message, path) { Cause::Gone } else { Cause::Other }, Error::Other(message)),
        _ if is_in_use(&failure) => match unlisted_holder(&message, path) {
            Some(why) => (Cause::Other, Error::Other(why)),
            None => (Cause::Blocked, Error::Other(message)),
        },
        _ if ["protected against deletion", "deletion protection"]
            .iter()
            .any(|it| message.to_lowercase().contains(it)) =>
        {
            (Cause::Protected, Error::Other(message))
        }
        _ if is(&failure, &["resourceNotReady"]) || is_aborted || says_busy(&message) => {
            (Cause::Blocked, Error::Transient(message))
        }
        400 => (Cause::Other, Error::Other(message)),
        status => (Cause::Other, Error::Other(format!("status {status}: {message}"))),
    };
    Failure { cause, error, ..failure }
}
