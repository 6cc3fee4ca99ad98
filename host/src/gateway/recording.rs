//! `--record` and `--replay`: JSON lines, a header and then one exchange each. Requests are as the
//! guard approved them, before any credential is added.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};

use anyhow::Result;
use khost_guard::{Field, Request};
use serde::{Deserialize, Serialize};

use super::{Answer, SendError, lock};
use crate::exit::bad_input;
use crate::item::Settings;
use crate::provider::{Account, Call, Response, Vendor};
use crate::text;

const VERSION: u32 = 1;
const MOST_MIB: usize = 512;

/// The scope of the recorded run.
#[derive(Default, Serialize, Deserialize)]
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
    /// The URL that stood for the request's path.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    link: Option<String>,
    /// The items that a deletion named, as `kind/id`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    items: Vec<String>,
}

impl From<&Call> for Asked {
    fn from(call: &Call) -> Self {
        let Request { method, path, headers, body, .. } = call.request.clone();
        Self { service: call.service(), method, path, headers, body: String::from_utf8_lossy(&body).into() }
    }
}

pub struct Recorder {
    pub(super) path: PathBuf,
    file: Mutex<File>,
}

impl Recorder {
    pub fn create(path: &Path) -> Result<Self> {
        let file = create_private(path).map_err(|error| unwritable(path, &error))?;
        Ok(Self { path: path.into(), file: Mutex::new(file) })
    }

    pub fn begin(&self, cluster: &str, settings: BTreeMap<String, Settings>) -> Result<()> {
        let header = Header { version: VERSION, cluster: cluster.into(), settings };
        self.line(&header).map_err(|error| unwritable(&self.path, &error))
    }

    pub(super) fn add(&self, call: &Call, items: &[String], response: &Response) -> io::Result<()> {
        let (status, headers) = (response.status, response.headers.clone());
        let response = Answered { status, headers, body: String::from_utf8_lossy(&response.body).into() };
        self.line(&Exchange { request: call.into(), response, link: call.link.clone(), items: items.to_vec() })
    }

    fn line(&self, value: &impl Serialize) -> io::Result<()> {
        let line = serde_json::to_string(value)? + "\n";
        lock(&self.file).write_all(line.as_bytes())
    }
}

fn unwritable(path: &Path, error: &io::Error) -> anyhow::Error {
    bad_input!("cannot write the recording {}: {error}. Name another file", path.display())
}

/// Answers hold machines' start-up secrets, so only the owner may read the file, even if it was there before.
fn create_private(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let file = options.write(true).create(true).truncate(false).open(path)?;
    if file.metadata()?.is_file() {
        #[cfg(unix)]
        file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o600))?;
        file.set_len(0)?;
    }
    Ok(file)
}

/// Calls overlap, so answers are matched by request. A request that was made several times gets its
/// answers in order, and then the last one for ever.
#[derive(Default)]
pub struct Replay {
    pub header: Header,
    answers: Mutex<HashMap<Asked, VecDeque<Response>>>,
    /// The items that the run deleted. Empty if the recording does not say.
    pub deleted: BTreeSet<String>,
    /// The path that each URL stood for.
    links: HashMap<String, String>,
    /// The first request that had no answer.
    pub missed: OnceLock<String>,
    /// Once set, all is gone, and writes are answered as this provider would.
    emptied: Mutex<Option<&'static Vendor>>,
    /// The writes for which that answer is not known, and which got their recorded one.
    untested: Mutex<BTreeSet<String>>,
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
        let (mut answers, mut links, mut deleted) = (HashMap::<_, VecDeque<_>>::new(), HashMap::new(), BTreeSet::new());
        for (at, line) in lines {
            let Exchange { request, response, link, items } =
                serde_json::from_str(line).map_err(|error| damaged(at, error))?;
            let Answered { status, headers, body } = response;
            deleted.extend(items);
            links.extend(link.map(|link| (link, request.path.clone())));
            answers.entry(request).or_default().push_back(Response { status, headers, body: body.into() });
        }
        Ok(Self { header, answers: Mutex::new(answers), deleted, links, ..Self::default() })
    }

    /// The account that a plugin was recorded in.
    pub(super) fn account(&self, plugin: &str) -> Result<Account> {
        let absent = || bad_input!("the recording is not of the plugin {plugin}. Record it with --record");
        let settings = self.header.settings.get(plugin).ok_or_else(absent)?.clone();
        let names = Vec::from_iter(settings.get("account").or(settings.get("project")).cloned());
        Ok(Account { settings, names, caller: None })
    }

    pub(super) fn path_of(&self, link: &str) -> Option<String> {
        self.links.get(link).cloned()
    }

    /// From now on, reads get their last answer, and writes are told that their subject does not exist.
    pub fn pretend_all_is_gone(&self, vendor: &'static Vendor) {
        *lock(&self.emptied) = Some(vendor);
    }

    pub fn untested(&self) -> BTreeSet<String> {
        lock(&self.untested).clone()
    }

    fn not_found(&self, vendor: &Vendor, write: &Call) -> Option<Response> {
        let Some(body) = vendor.not_found else {
            lock(&self.untested).insert(format!("{} {}", write.request.service, write.operation));
            return None;
        };
        let headers = vec![Field { name: "content-type".into(), value: "application/json".into() }];
        Some(self.recorded_404(&write.request).unwrap_or(Response { status: 404, headers, body: body.into() }))
    }

    /// The API's own words for "no such thing", if the plugin ever asked it about this path.
    fn recorded_404(&self, write: &Request) -> Option<Response> {
        let path = write.path.split('?').next()?;
        let is_look = |asked: &Asked| asked.method == "GET" && asked.service == write.service && asked.path == path;
        let answers = lock(&self.answers);
        let last = answers.iter().find(|(asked, _)| is_look(asked))?.1.back()?;
        (last.status == 404).then(|| last.clone())
    }

    pub(super) fn answer(&self, call: &Call) -> Answer {
        let emptied = *lock(&self.emptied);
        if let Some(response) = emptied.filter(|_| call.write).and_then(|vendor| self.not_found(vendor, call)) {
            return Ok(response);
        }
        let mut answers = lock(&self.answers);
        let next = |queue: &mut VecDeque<_>| {
            if queue.len() > 1 && emptied.is_none() { queue.pop_front() } else { queue.back().cloned() }
        };
        answers.get_mut(&call.into()).and_then(next).ok_or_else(|| {
            let reason =
                text::clean(&format!("the recording has no answer to {} ({})", call.operation, call.request.path));
            self.missed.get_or_init(|| reason.clone());
            SendError::Refused(reason)
        })
    }
}
