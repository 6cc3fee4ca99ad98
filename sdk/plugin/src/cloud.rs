//! Requests to the cloud, through the host.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::de::DeserializeOwned;

pub use crate::bindings::khost::plugin::cloud::{Request, Response, SendError};
pub use crate::queue::answered_by;
use crate::{Error, Field, Result, Value, queue};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// Makes any text safe as one path segment or query value.
pub fn escape(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

impl Request {
    /// A request with no body. Pass names in `path` through [`escape`].
    pub fn new(service: &str, method: &str, path: impl Into<String>) -> Self {
        Self {
            service: service.into(),
            method: method.into(),
            path: path.into(),
            headers: Vec::new(),
            body: Vec::new(),
        }
    }

    /// Adds a query parameter.
    pub fn query(mut self, name: &str, value: &str) -> Self {
        let separator = if self.path.contains('?') { '&' } else { '?' };
        self.path = format!("{}{separator}{}={}", self.path, escape(name), escape(value));
        self
    }

    /// Sets a JSON body.
    pub fn json(mut self, body: &Value) -> Self {
        self.headers.push(Field::new("content-type", "application/json"));
        self.body = body.to_string().into_bytes();
        self
    }

    /// Sends it, together with every other request that is being awaited.
    pub async fn send(self) -> Result<Response, SendError> {
        queue::send(self).await
    }
}

impl Response {
    /// A header, if khost shows it. Names are in lower case.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|header| header.name == name).map(|header| header.value.as_str())
    }

    /// Parses the body, whatever the status.
    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_slice(&self.body)
            .map_err(|error| Error::Other(format!("unreadable answer with status {}: {error}", self.status)))
    }

    /// Turns any status but 2xx into an error.
    pub fn ok(self) -> Result<Self> {
        let message = || format!("status {}: {}", self.status, String::from_utf8_lossy(&self.body));
        match self.status {
            200..300 => Ok(self),
            401 | 403 => Err(Error::Denied(message())),
            _ => Err(Error::Other(message())),
        }
    }
}

impl From<SendError> for Error {
    fn from(error: SendError) -> Self {
        match error {
            SendError::Refused(reason) => Self::Denied(reason),
            SendError::Unanswered(reason) => Self::Transient(reason),
        }
    }
}
