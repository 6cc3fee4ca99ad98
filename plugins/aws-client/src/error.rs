//! One error type for every operation of every service.

use std::any::type_name;
use std::error::Error as StdError;
use std::fmt;
use std::iter::successors;

use aws_smithy_runtime_api::client::orchestrator::HttpResponse;
use aws_smithy_runtime_api::client::result::SdkError;
use aws_smithy_types::error::metadata::ProvideErrorMetadata;
use aws_smithy_types::error::operation::BuildError;
use khost_sdk::Error;
use khost_sdk::cloud::SendError;

use crate::transport::NotSent;

const DENIALS: [&str; 4] = ["AccessDenied", "AccessDeniedException", "UnauthorizedOperation", "OptInRequired"];
const BAD_CREDENTIALS: [&str; 9] = [
    "AuthFailure",
    "ExpiredToken",
    "ExpiredTokenException",
    "InvalidClientTokenId",
    "InvalidSignatureException",
    "MissingAuthenticationToken",
    "RequestExpired",
    "SignatureDoesNotMatch",
    "UnrecognizedClientException",
];

/// The result of an AWS call. `?` turns its error into a plugin's.
pub type AwsResult<T> = Result<T, AwsError>;

/// Why an AWS call failed.
#[derive(Clone, Debug)]
pub struct AwsError {
    /// The operation as IAM names it, such as `ec2:DeleteVpc`. Empty if the fault is not one call's.
    pub operation: String,
    /// AWS's error code. Empty if AWS gave none.
    pub code: String,
    /// What went wrong, in words.
    pub message: String,
    /// Set if the host brought no answer.
    pub unsent: Option<SendError>,
}

impl AwsError {
    /// A fault that AWS did not report itself, such as an answer that makes no sense.
    pub fn other(message: impl Into<String>) -> Self {
        Self { operation: String::new(), code: String::new(), message: message.into(), unsent: None }
    }

    /// Whether AWS answered with one of these codes.
    pub fn is(&self, codes: &[&str]) -> bool {
        codes.contains(&self.code.as_str())
    }

    /// Whether AWS says that the resource does not exist. Auto Scaling says so in words only.
    pub fn is_not_found(&self) -> bool {
        ["NotFound", "NoSuch", "NonExistent", "DoesNotExist"].iter().any(|word| self.code.contains(word))
            || self.code == "ValidationError"
                && ["not found", "does not exist"].iter().any(|words| self.message.contains(words))
    }

    /// Whether the caller lacks the permission.
    pub fn is_denied(&self) -> bool {
        self.is(&DENIALS)
    }

    /// Not generic, so that it is compiled once and not once an operation.
    fn new(error_type: &str, code: Option<&str>, message: Option<&str>, error: &(dyn StdError + 'static)) -> Self {
        let causes = || successors(Some(error), |&cause| cause.source());
        let unsent = causes().find_map(|cause| cause.downcast_ref::<NotSent>());
        let message = match (unsent, code) {
            (Some(unsent), _) => unsent.to_string(),
            (None, Some(_)) => message.unwrap_or_default().into(),
            (None, None) => causes().map(ToString::to_string).collect::<Vec<_>>().join(": "),
        };
        Self {
            operation: operation_of(error_type),
            code: code.unwrap_or_default().into(),
            message,
            unsent: unsent.map(|unsent| unsent.0.clone()),
        }
    }
}

/// The SDK's errors do not hold their operation, but their types are named after it.
fn operation_of(error_type: &str) -> String {
    let service = match error_type.split("::").next().unwrap_or_default().trim_start_matches("aws_sdk_") {
        "elasticloadbalancingv2" => "elasticloadbalancing",
        service => service,
    };
    let action = error_type.rsplit("::").next().unwrap_or_default().trim_end_matches("Error");
    format!("{service}:{action}")
}

impl fmt::Display for AwsError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = [&self.operation, &self.code, &self.message].map(String::as_str);
        formatter.write_str(&parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(": "))
    }
}

impl<E: ProvideErrorMetadata + StdError + 'static> From<SdkError<E, HttpResponse>> for AwsError {
    fn from(error: SdkError<E, HttpResponse>) -> Self {
        Self::new(type_name::<E>(), error.code(), error.message(), &error)
    }
}

impl From<BuildError> for AwsError {
    fn from(error: BuildError) -> Self {
        Self::other(error.to_string())
    }
}

impl From<AwsError> for Error {
    fn from(error: AwsError) -> Self {
        match error.unsent {
            Some(unsent) => unsent.into(),
            None if error.is_denied() => {
                Self::Denied(format!("the permission {} is missing: {}", error.operation, error.message))
            }
            None if error.is(&BAD_CREDENTIALS) => Self::Denied(format!("AWS refused the credentials: {error}")),
            None => Self::Other(error.to_string()),
        }
    }
}

/// Gives the result of any SDK call the one error type.
pub trait Answer<T> {
    /// Use as `client.operation().send().await.aws()?`.
    fn aws(self) -> AwsResult<T>;
}

impl<T, E: Into<AwsError>> Answer<T> for Result<T, E> {
    fn aws(self) -> AwsResult<T> {
        self.map_err(Into::into)
    }
}
