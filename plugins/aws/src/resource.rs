//! What a kind's file makes of one of AWS's records.

use crate::api::{AwsResult, Time};
use crate::rules::Detail;

pub type Resource = khost_kit::Resource<Detail>;
pub type Found = AwsResult<Vec<Resource>>;

/// The selector value that holds a resource's ARN, where that is not its id.
pub const ARN: &str = "arn";

/// `None` for the empty text that stands for a member which AWS left out.
pub fn given(text: &str) -> Option<&str> {
    Some(text).filter(|text| !text.is_empty())
}

pub trait Incarnated {
    /// Dates a resource whose name can be used again.
    fn incarnated(self, time: Time) -> Self;
}

impl Incarnated for Resource {
    fn incarnated(self, time: Time) -> Self {
        self.made(time.seconds()).unique(&time.stamp().unwrap_or_default())
    }
}
