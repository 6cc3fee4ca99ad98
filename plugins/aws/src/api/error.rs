//! One error type for every operation of every service.

use std::fmt;

use khost_sdk::Error;
use khost_sdk::cloud::SendError;

const DENIALS: [&str; 5] = [
    "AccessDenied",
    "AccessDeniedException",
    "UnauthorizedOperation",
    "OptInRequired",
    "SubscriptionRequiredException",
];
const BAD_CREDENTIALS: [&str; 11] = [
    "AuthFailure",
    "ExpiredToken",
    "ExpiredTokenException",
    "InvalidAccessKeyId",
    "InvalidClientTokenId",
    "InvalidSignatureException",
    "MissingAuthenticationToken",
    "RequestExpired",
    "RequestTimeTooSkewed",
    "SignatureDoesNotMatch",
    "UnrecognizedClientException",
];

/// The result of an AWS call. `?` turns its error into a plugin's.
pub type AwsResult<T> = Result<T, AwsError>;

/// Why an AWS call failed.
#[derive(Clone, Debug)]
pub struct AwsError {
    /// The operation as IAM names it, such as `ec2:DeleteVpc`.
    pub operation: String,
    /// AWS's error code. Empty if AWS gave none.
    pub code: String,
    pub message: String,
    cause: Cause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Cause {
    Cloud,
    Host,
    NoAnswer,
    Damage,
}

impl AwsError {
    pub fn refusal(operation: impl Into<String>, code: impl Into<String>, message: impl Into<String>) -> Self {
        Self { operation: operation.into(), code: code.into(), message: message.into(), cause: Cause::Cloud }
    }

    /// For a request that the host refused, or got no answer to.
    pub fn unsent(operation: String, error: SendError) -> Self {
        let (cause, message) = match error {
            SendError::Refused(reason) => (Cause::Host, reason),
            SendError::Unanswered(reason) => (Cause::NoAnswer, reason),
        };
        Self { operation, code: String::new(), message, cause }
    }

    pub(super) fn damaged(operation: String, fault: String) -> Self {
        Self {
            operation,
            code: String::new(),
            message: format!("the answer is not whole: {fault}"),
            cause: Cause::Damage,
        }
    }

    /// Whether AWS answered with one of these codes.
    pub fn is(&self, codes: &[&str]) -> bool {
        codes.contains(&self.code.as_str())
    }

    /// Whether AWS says that the resource does not exist. Auto Scaling and CloudFormation say so in words only.
    pub fn is_not_found(&self) -> bool {
        let coded = ["NotFound", "NoSuch", "NonExistent", "DoesNotExist"].iter().any(|word| self.code.contains(word));
        let worded = ["not found", "does not exist"].iter().any(|words| self.message.contains(words));
        coded || self.code == "ValidationError" && worded
    }

    /// Whether the caller lacks the permission.
    pub fn is_denied(&self) -> bool {
        self.is(&DENIALS)
    }

    /// Whether AWS does not accept who is calling, so that no other call would do better.
    pub fn is_about_credentials(&self) -> bool {
        self.is(&BAD_CREDENTIALS)
    }
}

impl fmt::Display for AwsError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = [&self.operation, &self.code, &self.message].map(String::as_str);
        formatter.write_str(&parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(": "))
    }
}

impl From<AwsError> for Error {
    fn from(error: AwsError) -> Self {
        match error.cause {
            Cause::Host => Self::Denied(error.message),
            Cause::NoAnswer => Self::Transient(error.message),
            Cause::Damage => Self::Transient(error.to_string()),
            Cause::Cloud if error.is_denied() => {
                Self::Denied(format!("the permission {} is missing: {}", error.operation, error.message))
            }
            Cause::Cloud if error.is_about_credentials() => {
                Self::Denied(format!("AWS refused the credentials: {error}"))
            }
            Cause::Cloud => Self::Other(error.to_string()),
        }
    }
}

/// `None` where AWS says that the resource does not exist, as when it went between two calls.
pub fn unless_gone<T>(result: AwsResult<T>) -> AwsResult<Option<T>> {
    match result {
        Err(error) if error.is_not_found() => Ok(None),
        other => other.map(Some),
    }
}
