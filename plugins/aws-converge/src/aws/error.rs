//! Turns the SDK's error of each operation into the one that the teardown plugin has.

use std::any::type_name;
use std::error::Error;
use std::iter::successors;

use aws_smithy_runtime_api::client::orchestrator::HttpResponse;
use aws_smithy_runtime_api::client::result::SdkError;
use aws_smithy_types::error::metadata::ProvideErrorMetadata;
use aws_smithy_types::error::operation::BuildError;
use khost_aws::{AwsError, AwsResult};

use super::transport::NotSent;

/// Use as `client.operation().send().await.aws()?`.
pub trait Answer<T> {
    fn aws(self) -> AwsResult<T>;
}

impl<T, E: ProvideErrorMetadata + Error + 'static> Answer<T> for Result<T, SdkError<E, HttpResponse>> {
    fn aws(self) -> AwsResult<T> {
        self.map_err(|error| convert(type_name::<E>(), error.code(), error.message(), &error))
    }
}

impl<T> Answer<T> for Result<T, BuildError> {
    fn aws(self) -> AwsResult<T> {
        self.map_err(|error| AwsError::refusal("", "", error.to_string()))
    }
}

/// Not generic, so that it is compiled once and not once an operation.
fn convert(error_type: &str, code: Option<&str>, message: Option<&str>, error: &(dyn Error + 'static)) -> AwsError {
    let operation = operation_of(error_type);
    let causes = || successors(Some(error), |&cause| cause.source());
    match (causes().find_map(|cause| cause.downcast_ref::<NotSent>()), code) {
        (Some(NotSent(cause)), _) => AwsError::unsent(operation, cause.clone()),
        (None, Some(code)) => AwsError::refusal(operation, code, message.unwrap_or_default()),
        (None, None) => AwsError::refusal(operation, "", Vec::from_iter(causes().map(ToString::to_string)).join(": ")),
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
