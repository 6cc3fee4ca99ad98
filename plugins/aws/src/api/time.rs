//! Moments, as XML and JSON write them.

use chrono::{DateTime, Utc};
use serde::Deserialize;

/// A moment, or none if AWS gave none that can be read. In XML it is text in RFC 3339.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(from = "String")]
pub struct Time(Option<DateTime<Utc>>);

impl From<String> for Time {
    fn from(text: String) -> Self {
        Self(text.parse().or_else(|_| format!("{text}Z").parse()).ok())
    }
}

impl Time {
    /// From seconds since 1970, as JSON has them.
    pub fn from_seconds(seconds: Option<f64>) -> Self {
        Self(seconds.and_then(|seconds| DateTime::from_timestamp_millis((seconds * 1000.0).round() as i64)))
    }

    pub fn seconds(self) -> Option<u64> {
        self.0?.timestamp().try_into().ok()
    }

    /// In RFC 3339 with no trailing zeros. Saved plans hold this form as an item's incarnation.
    pub fn stamp(self) -> Option<String> {
        let text = format!("{:?}", self.0?);
        Some(if text.contains('.') { format!("{}Z", text.trim_end_matches(['Z', '0'])) } else { text })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stamp_has_one_form() {
        let stamp = |text: &str| Time::from(text.to_owned()).stamp();
        assert_eq!(stamp("2020-04-23T00:06:30.000Z").unwrap(), "2020-04-23T00:06:30Z");
        assert_eq!(stamp("2020-04-23T00:06:30.500").unwrap(), "2020-04-23T00:06:30.5Z");
        assert_eq!(Time::from_seconds(Some(1_587_600_390.5)).stamp(), stamp("2020-04-23T00:06:30.5+00:00"));
        assert_eq!(stamp("yesterday"), None);
    }
}
