//! `--record` and `--replay`: JSON lines, a header and then one exchange each. Requests are as the
//! guard approved them, before any credential is added.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, OnceLock};

use anyhow::Result;
use khost_guard::{Approved, Field, Request};
use serde::{Deserialize, Serialize};

use super::{Answer, Response, SendError, lock};
use crate::exit::bad_input;
use crate::item::Settings;
use crate::text;

const VERSION: u32 = 1;
const MOST_MIB: usize = 512;

/// The scope of the recorded run.
#[derive(Serialize, Deserialize)]
pub struct Header {
    version: u32,
    pub cluster: String,
    /// By plugin name.
    pub settings: BTreeMap<String, Settings>,
}

#[derive(PartialEq, Eq, Hash, Serialize, Deserialize)]
struct Asked {
    service: String,
    method: String,
    path: String,
    headers: Vec<Field>,
    body: String,
}

#[derive(Serialize, Deserialize)]
struct Answered {
    status: u16,
    headers: Vec<Field>,
    body: String,
}

#[derive(Serialize, Deserialize)]
struct Exchange {
    request: Asked,
    response: Answered,
}

impl From<&Request> for Asked {
    fn from(request: &Request) -> Self {
        let Request { service, method, path, headers, body } = request.clone();
        Self { service, method, path, headers, body: String::from_utf8_lossy(&body).into() }
    }
}

pub struct Recorder(Mutex<File>);

impl Recorder {
    pub fn create(path: &Path) -> Result<Self> {
        let file = File::create(path).map_err(|error| bad_input!("cannot write {}: {error}", path.display()))?;
        Ok(Self(Mutex::new(file)))
    }

    pub fn begin(&self, cluster: &str, settings: BTreeMap<String, Settings>) -> io::Result<()> {
        self.line(&Header { version: VERSION, cluster: cluster.into(), settings })
    }

    pub(super) fn add(&self, request: &Request, response: &Response) -> io::Result<()> {
        let (status, headers) = (response.status, response.headers.clone());
        let response = Answered { status, headers, body: String::from_utf8_lossy(&response.body).into() };
        self.line(&Exchange { request: request.into(), response })
    }

    fn line(&self, value: &impl Serialize) -> io::Result<()> {
        let line = serde_json::to_string(value)? + "\n";
        lock(&self.0).write_all(line.as_bytes())
    }
}

/// Calls overlap, so answers are matched by request. A request that was made several times gets its
/// answers in order, and then the last one for ever.
pub struct Replay {
    pub header: Header,
    answers: Mutex<HashMap<Asked, VecDeque<Response>>>,
    /// The first request that had no answer.
    pub missed: OnceLock<String>,
    /// Answer each HTTP DELETE with 404, as a REST API does the second time.
    pub already_deleted: AtomicBool,
}

impl Replay {
    pub fn load(path: &Path) -> Result<Self> {
        let source = text::read(path, "recording", MOST_MIB)?;
        let damaged = |at: usize, error: serde_json::Error| {
            bad_input!("{}, line {}: not a recording ({error}). Make one with --record", path.display(), at + 1)
        };
        let mut lines = source.lines().enumerate().filter(|(_, line)| !line.trim().is_empty());
        let (at, first) = lines.next().unwrap_or_default();
        let header: Header = serde_json::from_str(first).map_err(|error| damaged(at, error))?;
        if header.version != VERSION {
            return Err(bad_input!("{} has version {}. Upgrade khost to read it", path.display(), header.version));
        }
        let mut answers: HashMap<_, VecDeque<_>> = HashMap::new();
        for (at, line) in lines {
            let Exchange { request, response } = serde_json::from_str(line).map_err(|error| damaged(at, error))?;
            let Answered { status, headers, body } = response;
            answers.entry(request).or_default().push_back(Response { status, headers, body: body.into() });
        }
        Ok(Self { header, answers: Mutex::new(answers), missed: OnceLock::new(), already_deleted: false.into() })
    }

    pub(super) fn answer(&self, approved: &Approved) -> Answer {
        let request = &approved.request;
        if request.method == "DELETE" && self.already_deleted.load(Ordering::Relaxed) {
            return Ok(Response { status: 404, headers: Vec::new(), body: "{}".into() });
        }
        let mut answers = lock(&self.answers);
        let next = |queue: &mut VecDeque<_>| if queue.len() > 1 { queue.pop_front() } else { queue.front().cloned() };
        answers.get_mut(&request.into()).and_then(next).ok_or_else(|| {
            let reason =
                text::clean(&format!("the recording has no answer to {} ({})", approved.operation, request.path));
            self.missed.get_or_init(|| reason.clone());
            SendError::Refused(reason)
        })
    }
}
