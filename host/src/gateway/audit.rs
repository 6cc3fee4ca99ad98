//! `--audit`: one JSON line for each request. It holds no header and no body, so no secret.
//!
//! A write's line is there before the write is sent, and its outcome is then filled in, in room left for it.
//! Readers count on one line for each request.

use std::fs::{File, OpenOptions};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::Result;
use serde_json::json;

use super::{Answer, SendError, lock};
use crate::exit::bad_input;
use crate::scope::Place;
use crate::text::clean;

const UNANSWERED: &str = "sent, and no answer yet";
/// Bytes kept free after a write's line, for a reason.
const ROOM: usize = 160;

pub struct Audit {
    pub(super) path: PathBuf,
    /// Its lock covers both handles.
    appending: Mutex<File>,
    /// A second handle, since one that appends cannot write elsewhere. A pipe or a terminal has none.
    amending: Option<File>,
}

/// Who asked for what.
pub struct Entry<'a> {
    pub place: &'a Place,
    pub plugin: &'a str,
    pub service: &'a str,
    pub operation: &'a str,
    pub items: Vec<String>,
}

/// A line that waits for its outcome.
pub struct Announced {
    offset: u64,
    line: String,
}

impl Entry<'_> {
    fn line(&self, verdict: &str, status: Option<u16>, reason: Option<&str>) -> String {
        let region = self.service.split_once('@').map_or(&*self.place.region, |(_, other)| other);
        let [account, region] = [&*self.place.account, region].map(|it| (!it.is_empty()).then(|| clean(it)));
        let line = json!({
            "version": 1,
            "time": jiff::Timestamp::now().to_string(),
            "account": account,
            "region": region,
            "plugin": self.plugin,
            "service": clean(self.service),
            "operation": self.operation,
            "items": self.items,
            "verdict": verdict,
            "status": status,
            "reason": reason,
        });
        line.to_string()
    }

    /// Shortens the reason until the line has at most `most` bytes.
    fn outcome(&self, answer: &Answer, most: usize) -> String {
        let (verdict, reason) = match answer {
            Ok(response) => return self.line("allowed", Some(response.status), None),
            Err(SendError::Refused(reason)) => ("refused", reason),
            Err(SendError::Unanswered(reason)) => ("allowed", reason),
        };
        let mut reason = String::from_iter(reason.chars().take(most));
        loop {
            let line = self.line(verdict, None, Some(&reason));
            if line.len() <= most || reason.pop().is_none() {
                return line;
            }
        }
    }
}

impl Audit {
    pub fn open(path: &Path) -> Result<Self> {
        let appending = OpenOptions::new().create(true).append(true).open(path);
        let appending =
            appending.map_err(|error| bad_input!("cannot write the audit log {}: {error}", path.display()))?;
        let is_file = appending.metadata().is_ok_and(|metadata| metadata.is_file());
        let amending = is_file.then(|| OpenOptions::new().read(true).write(true).open(path).ok()).flatten();
        Ok(Self { path: path.into(), appending: Mutex::new(appending), amending })
    }

    /// Notes a write that is about to be sent. Where lines cannot be amended, it gets one of its own.
    pub(super) fn announce(&self, entry: &Entry) -> io::Result<Option<Announced>> {
        let mut appending = lock(&self.appending);
        if self.amending.is_none() {
            return self.append(&appending, &entry.line("sending", None, None)).map(|()| None);
        }
        let line = entry.line("allowed", None, Some(UNANSWERED)) + &" ".repeat(ROOM);
        self.append(&appending, &line)?;
        let offset = appending.stream_position()?.saturating_sub(line.len() as u64 + 1);
        Ok(Some(Announced { offset, line }))
    }

    pub(super) fn conclude(&self, entry: &Entry, announced: Option<Announced>, answer: &Answer) -> io::Result<()> {
        let appending = lock(&self.appending);
        match (announced, self.amending.as_ref()) {
            (Some(announced), Some(mut file)) if announced.is_in(file) => {
                let mut line = entry.outcome(answer, announced.line.len()).into_bytes();
                line.resize(announced.line.len(), b' ');
                file.seek(SeekFrom::Start(announced.offset))?;
                file.write_all(&line)
            }
            _ => self.append(&appending, &entry.outcome(answer, usize::MAX)),
        }
    }

    fn append(&self, mut appending: &File, line: &str) -> io::Result<()> {
        let length = appending.metadata()?.len();
        appending.write_all(format!("{line}\n").as_bytes()).inspect_err(|_| {
            // Half a line would spoil the log for its readers.
            let _ = self.amending.as_ref().map(|file| file.set_len(length));
        })
    }
}

impl Announced {
    /// The file may have been cut since, as some tools do to rotate it.
    fn is_in(&self, mut file: &File) -> bool {
        let mut found = vec![0; self.line.len()];
        let read = file.seek(SeekFrom::Start(self.offset)).and_then(|_| file.read_exact(&mut found));
        read.is_ok() && found == self.line.as_bytes()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;
    use crate::provider::Response;

    #[test]
    fn a_write_has_one_line_before_it_is_sent_and_the_same_one_after() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let audit = Audit::open(file.path()).unwrap();
        let lines = || -> Vec<Value> {
            std::fs::read_to_string(&file).unwrap().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
        };
        let place = &Place::default();
        let entry = |operation| Entry { place, plugin: "p", service: "s", operation, items: vec!["k/i".into()] };
        let [first, second, third] = ["A", "B", "C"].map(|name| audit.announce(&entry(name)).unwrap());
        assert_eq!(lines()[1]["reason"], UNANSWERED);

        let done = Ok(Response { status: 204, headers: Vec::new(), body: "".into() });
        audit.conclude(&entry("B"), second, &Err(SendError::Unanswered("é\"".repeat(500)))).unwrap();
        audit.conclude(&entry("A"), first, &done).unwrap();
        let [a, b, c] = &lines()[..] else { panic!("not three lines") };
        assert_eq!((&a["status"], &a["reason"], &c["status"]), (&json!(204), &Value::Null, &Value::Null));
        assert!(b["reason"].as_str().unwrap().starts_with("é\"é"), "{b}");

        std::fs::write(&file, "").unwrap();
        audit.conclude(&entry("C"), third, &done).unwrap();
        assert_eq!(lines()[0]["operation"], "C");
    }
}
