//! What is written down about requests.

use std::io;
use std::path::Path;
use std::sync::OnceLock;

use super::Answer;
use super::audit::{Announced, Audit, Entry};
use super::recording::Recorder;
use crate::provider::{Call, Response};

/// One for a run.
#[derive(Default)]
pub struct Logs {
    audit: Option<Audit>,
    pub recorder: Option<Recorder>,
    /// The first refusal, for `khost plugin check`.
    pub refusal: OnceLock<String>,
    /// Why a log could not be written. Nothing is sent unlogged.
    pub(super) broken: OnceLock<String>,
}

impl Logs {
    pub fn new(audit: Option<Audit>, recorder: Option<Recorder>) -> Self {
        Self { audit, recorder, ..Self::default() }
    }

    pub(super) fn announce(&self, entry: &Entry) -> Option<Announced> {
        let audit = self.audit.as_ref().filter(|_| self.broken.get().is_none())?;
        self.check("audit log", &audit.path, audit.announce(entry))?
    }

    pub(super) fn conclude(&self, entry: &Entry, announced: Option<Announced>, answer: &Answer) {
        if let Some(audit) = &self.audit {
            self.check("audit log", &audit.path, audit.conclude(entry, announced, answer));
        }
    }

    pub(super) fn record(&self, call: &Call, items: &[String], response: &Response) {
        if let Some(recorder) = &self.recorder {
            self.check("recording", &recorder.path, recorder.add(call, items, response));
        }
    }

    fn check<T>(&self, what: &str, path: &Path, written: io::Result<T>) -> Option<T> {
        let cure = "Make room or name another file, and run again";
        let cause = |error| format!("cannot write the {what} {}: {error}. {cure}", path.display());
        written.map_err(|error| self.broken.get_or_init(|| cause(error))).ok()
    }
}
