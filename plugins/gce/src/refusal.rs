//! What Google's refusals mean.

use khost_kit::rest::{Cause, Failure};
use khost_kit::sdk::Error;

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

pub fn explain(failure: Failure, service: &str) -> Failure {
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
        404 => (Cause::Gone, Error::Other(message)),
        _ if is_in_use(&failure) => (Cause::Blocked, Error::Other(message)),
        _ if message.contains("protected against deletion") => (Cause::Protected, Error::Other(message)),
        _ if is(&failure, &["resourceNotReady"]) || is_aborted || message.contains("incompatible operation") => {
            (Cause::Blocked, Error::Transient(message))
        }
        400 => (Cause::Other, Error::Other(message)),
        status => (Cause::Other, Error::Other(format!("status {status}: {message}"))),
    };
    Failure { cause, error, ..failure }
}
