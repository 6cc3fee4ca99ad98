//! What comes back from a cloud.

use std::time::Duration;

use bytes::Bytes;
use khost_guard::Field;

/// An answer as a plugin may see it.
#[derive(Clone, Debug)]
pub struct Response {
    pub status: u16,
    pub headers: Vec<Field>,
    pub body: Bytes,
}

impl Response {
    pub(super) fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|header| header.name == name).map(|header| header.value.as_str())
    }
}

/// An answer, with what its other headers tell the host.
pub struct Received {
    pub response: Response,
    /// How far the server's clock is from ours, if it gave the time.
    pub skew: Option<Duration>,
    /// How long it asks us to send nothing.
    pub wait: Option<Duration>,
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum SendError {
    #[error("{0}")]
    Refused(String),
    #[error("{0}")]
    Unanswered(String),
}

pub type Answer = Result<Response, SendError>;
