//! Moments, as XML and JSON write them.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::Deserialize;

/// 9999-12-31, past which RFC 3339 has no form.
const LAST_SECOND: f64 = 253_402_214_400.0;

/// A moment, or none if AWS gave none that can be read. In XML it is text in RFC 3339.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(from = "String")]
pub struct Time(Option<SystemTime>);

impl From<String> for Time {
    fn from(text: String) -> Self {
        Self(humantime::parse_rfc3339_weak(&text).ok())
    }
}

impl Time {
    /// From seconds since 1970, as JSON has them.
    pub fn from_seconds(seconds: Option<f64>) -> Self {
        let seconds = seconds.filter(|seconds| (0.0..LAST_SECOND).contains(seconds));
        Self(seconds.map(|seconds| UNIX_EPOCH + Duration::from_millis((seconds * 1000.0).round() as u64)))
    }

    pub fn seconds(self) -> Option<u64> {
        Some(self.0?.duration_since(UNIX_EPOCH).ok()?.as_secs())
    }

    /// In RFC 3339 with no trailing zeros. Saved plans hold this form as an item's incarnation.
    pub fn stamp(self) -> Option<String> {
        let text = humantime::format_rfc3339_micros(self.0?).to_string();
        Some(format!("{}Z", text.trim_end_matches('Z').trim_end_matches('0').trim_end_matches('.')))
    }
}
