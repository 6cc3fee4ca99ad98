//! What a teardown has planned and begun, so that a rerun finds what no listing leads to any more.
//!
//! Dated JSON lines. They are appended, so two runs can share a file and a crash can tear only one line.

use std::borrow::Borrow;
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::fs::{self, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{Event, Memory};
use crate::item::{Item, Key};
use crate::{bad_input, stored};

/// Version 1 had no dates, so its lines are as old as its file.
const VERSION: u32 = 2;
/// After this many seconds, an untagged resource may have found another use.
const SHELF_LIFE: u64 = 7 * 24 * 3600;

#[derive(Serialize, Deserialize)]
struct Line {
    /// Seconds since 1970.
    at: Option<u64>,
    #[serde(flatten)]
    fact: Fact,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Fact {
    Version(u32),
    Planned(Box<stored::Item>),
    Released(Key),
    Started(Key),
    Carried(Key),
    Refused(Key),
    Gone(Key),
    /// With the digest of the saved plan, if there was one.
    Finished(String),
}

/// One plugin's journal of one cluster. The file is open only during a write, since a sweep has hundreds.
pub struct Journal {
    path: PathBuf,
    kinds: Vec<String>,
    /// Whether this run has written to it. A preview never does.
    begun: Cell<bool>,
    /// Lines that wait for a write that works.
    unwritten: RefCell<Vec<u8>>,
}

impl Journal {
    /// `place` is the plugin, account, project, region and cluster.
    pub fn new(folder: &Path, place: &[impl Borrow<str>], kinds: Vec<String>) -> Self {
        Self { path: folder.join(file_name(place)), kinds, begun: Cell::new(false), unwritten: RefCell::default() }
    }

    /// The clusters that have a journal in `place`, if its file's name spells theirs in full.
    pub fn clusters(folder: &Path, place: &[String]) -> Vec<String> {
        let prefix = plain(place) + "-";
        let cluster = |file: String| {
            let (name, _hash) = file.strip_prefix(&prefix)?.rsplit_once('-')?;
            (file_name(&[place, &[name.into()]].concat()) == file).then(|| name.to_owned())
        };
        let files = fs::read_dir(folder).into_iter().flatten().flatten();
        files.filter_map(|file| cluster(file.file_name().into_string().ok()?)).collect()
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn recall(&self, memory: &mut Memory) -> Result<()> {
        let (lines, _) = self.read().with_context(|| format!("cannot read the journal {}", self.path.display()))?;
        let (mut planned, mut gone) = (BTreeMap::<Key, Arc<Item>>::new(), BTreeMap::new());
        let deeds = &mut memory.deeds;
        for line in lines {
            match line.fact {
                Fact::Version(..=VERSION) => {}
                Fact::Version(other) => {
                    return Err(bad_input!("the journal {} has version {other}. Upgrade khost", self.path.display()));
                }
                Fact::Planned(item) => {
                    let item = Item::from(&*item);
                    deeds.released.remove(&item.key);
                    planned.insert(item.key.clone(), Arc::new(item));
                }
                Fact::Released(key) => drop(deeds.released.insert(key)),
                Fact::Started(key) => deeds.start(&key),
                Fact::Carried(key) => deeds.carry(&key),
                Fact::Refused(key) => deeds.refuse(&key),
                Fact::Gone(key) => {
                    // The last check may never have run, and no listing would show an item with referrers again.
                    if planned.get(&key).is_some_and(|item| item.referrers().next().is_none()) {
                        gone.extend(planned.remove_entry(&key));
                    }
                }
                Fact::Finished(digest) => drop(memory.finished.insert(digest)),
            }
        }
        memory.items.extend(planned.into_iter().filter(|(key, _)| self.kinds.contains(&key.kind)));
        memory.gone.extend(gone.into_iter().filter(|(key, _)| self.kinds.contains(&key.kind)));
        Ok(())
    }

    /// The lines that still count, each with a date, and whether the file has just those.
    fn read(&self) -> io::Result<(Vec<Line>, bool)> {
        let file = fs::metadata(&self.path).and_then(|it| Ok((seconds(it.modified()?), fs::read(&self.path)?)));
        let (written, bytes) = match file {
            // Another run has just finished the job, or the file is another user's.
            Err(error) if !self.path.is_file() || error.kind() == ErrorKind::PermissionDenied => Default::default(),
            file => file?,
        };
        let (mut lines, mut is_tidy, now) = (Vec::new(), true, seconds(SystemTime::now()));
        for line in bytes.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice::<Line>(line).ok()) {
            let at = line.at.map_or(written, |at| at.min(written));
            let counts = now.saturating_sub(at) <= SHELF_LIFE;
            is_tidy &= counts && line.at.is_some();
            lines.extend(counts.then_some(Line { at: Some(at), ..line }));
        }
        Ok((lines, is_tidy))
    }

    /// On an error the lines are kept, and written with the next ones.
    pub fn observe(&self, event: &Event) -> io::Result<()> {
        let is_mine = |key: &Key| self.kinds.contains(&key.kind);
        let each = |items: &[Arc<Item>], fact: fn(&Item) -> Fact| {
            self.write(items.iter().filter(|item| is_mine(&item.key)).map(|item| fact(item)))
        };
        match *event {
            Event::Proved(items) => each(items, |item| Fact::Planned(Box::new(item.into()))),
            Event::Starting(items) => each(items, |item| Fact::Started(item.key.clone())),
            Event::Carrying(items) => each(items, |item| Fact::Carried(item.key.clone())),
            Event::Refused(items) => each(items, |item| Fact::Refused(item.key.clone())),
            Event::Released(keys) => {
                self.write(keys.iter().filter(|key| is_mine(key)).map(|key| Fact::Released(key.clone())))
            }
            Event::Gone(item) if is_mine(&item.key) => self.write([Fact::Gone(item.key.clone())]),
            _ => Ok(()),
        }
    }

    /// Once the cluster is gone.
    pub fn remove(&self) {
        let _ = fs::remove_file(&self.path);
        self.begun.set(false);
    }

    /// For where an account with nothing left looks like the wrong one. Without it the next run only fails.
    pub fn note_finished(&self, digest: &str) {
        let _ = self.write([Fact::Finished(digest.into())]);
    }

    fn write(&self, facts: impl IntoIterator<Item = Fact>) -> io::Result<()> {
        let (mut unwritten, lines) = (self.unwritten.borrow_mut(), encode(facts.into_iter().map(Line::now))?);
        if !lines.is_empty() {
            unwritten.extend(lines);
            self.append(&unwritten)?;
            unwritten.clear();
        }
        Ok(())
    }

    fn append(&self, lines: &[u8]) -> io::Result<()> {
        let mut bytes = Vec::new();
        if !self.begun.replace(false) {
            let mut folder = fs::DirBuilder::new();
            #[cfg(unix)]
            std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
            folder.recursive(true).create(self.path.parent().unwrap_or(&self.path))?;
            self.tidy()?;
            // The first break ends a line that a crash or a full disk may have torn.
            bytes = [b"\n".to_vec(), encode([Line::now(Fact::Version(VERSION))])?].concat();
        }
        bytes.extend(lines);
        OpenOptions::new().create(true).append(true).open(&self.path)?.write_all(&bytes)?;
        self.begun.set(true);
        Ok(())
    }

    /// Drops the lines that have expired, and dates those that a write would otherwise make young again.
    fn tidy(&self) -> io::Result<()> {
        let (lines, false) = self.read()? else { return Ok(()) };
        let draft = self.path.with_extension(std::process::id().to_string());
        fs::write(&draft, encode(lines)?).and_then(|()| fs::rename(&draft, &self.path))
    }
}

impl Line {
    fn now(fact: Fact) -> Self {
        Self { at: Some(seconds(SystemTime::now())), fact }
    }
}

fn file_name(place: &[impl Borrow<str>]) -> String {
    format!("{}-{}.jsonl", plain(place), hex::encode(&Sha256::digest(place.join("\0"))[..8]))
}

fn plain(place: &[impl Borrow<str>]) -> String {
    let plain = |c: char| if c.is_ascii_alphanumeric() || c == '.' { c } else { '-' };
    place.join("-").chars().map(plain).take(160).collect()
}

fn encode(lines: impl IntoIterator<Item = Line>) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    for line in lines {
        serde_json::to_writer(&mut bytes, &line)?;
        bytes.push(b'\n');
    }
    Ok(bytes)
}

fn seconds(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::item::sample::{item, key};

    fn journal(folder: &Path) -> Journal {
        Journal::new(folder, &["aws", "../dev"], vec!["ip".into()])
    }

    fn recalled(folder: &Path) -> Memory {
        let mut memory = Memory::default();
        journal(folder).recall(&mut memory).unwrap();
        memory
    }

    #[test]
    fn a_line_torn_anywhere_loses_only_itself() {
        let folder = tempfile::tempdir().unwrap();
        let (first, items) = (journal(folder.path()), ["ip/1", "ip/2", "other/1"].map(|name| item(name, |_| {})));
        first.observe(&Event::Proved(&items)).unwrap();
        first.observe(&Event::Gone(&items[0])).unwrap();
        let whole = fs::read(&first.path).unwrap().len();
        first.observe(&Event::Gone(&items[1])).unwrap();
        let bytes = fs::read(&first.path).unwrap();
        for length in whole..bytes.len() - 1 {
            fs::write(&first.path, &bytes[..length]).unwrap();
            journal(folder.path()).observe(&Event::Starting(&items[1..])).unwrap();
            let memory = recalled(folder.path());
            assert_eq!(Vec::from_iter(memory.items.into_keys()), [key("ip/2")]);
            assert_eq!(memory.deeds.begun, [key("ip/2")].into());
        }
    }

    #[test]
    fn what_could_not_be_written_is_written_with_the_next_event() {
        let folder = tempfile::tempdir().unwrap();
        let (state, items) = (folder.path().join("state"), [item("ip/1", |_| {})]);
        let journal = journal(&state);
        fs::write(&state, "in the way").unwrap();
        assert!(journal.observe(&Event::Proved(&items)).is_err());
        fs::remove_file(&state).unwrap();
        journal.observe(&Event::Starting(&items)).unwrap();
        assert_eq!(recalled(&state).items.len(), 1);
    }

    #[test]
    fn a_line_expires_though_later_runs_write_to_its_file() {
        let folder = tempfile::tempdir().unwrap();
        let (path, now) = (journal(folder.path()).path, SystemTime::now());
        let planned = |name: &str, at| Line { at, fact: Fact::Planned(Box::new(item(name, |_| {}).as_ref().into())) };
        let lines = [planned("ip/old", Some(seconds(now) - SHELF_LIFE - 60)), planned("ip/undated", None)];
        fs::write(&path, encode(lines).unwrap()).unwrap();
        let written = now - std::time::Duration::from_secs(SHELF_LIFE - 3600);
        fs::File::options().write(true).open(&path).unwrap().set_modified(written).unwrap();

        journal(folder.path()).observe(&Event::Proved(&[item("ip/new", |_| {})])).unwrap();

        assert_eq!(Vec::from_iter(recalled(folder.path()).items.into_keys()), [key("ip/new"), key("ip/undated")]);
        assert_eq!(journal(folder.path()).read().unwrap().0[0].at, Some(seconds(written)));
    }

    #[test]
    fn version_1_is_read_and_a_stale_journal_is_not() {
        let folder = tempfile::tempdir().unwrap();
        let path = journal(folder.path()).path;
        let planned = r#"{"planned":{"kind":"ip","id":"1","name":"1","claim":"owned","evidence":[{"via":{"kind":"nat","id":"9"}}],"selector":[],"incarnation":null,"created":null,"tags":[],"blocks":[],"blockedBy":[],"recreates":[],"batch":null,"state":"null"}}"#;
        fs::write(&path, format!("{{\"version\":1}}\n{planned}\n")).unwrap();
        assert_eq!(Vec::from_iter(recalled(folder.path()).items[&key("ip/1")].referrers()), [&key("nat/9")]);
        fs::File::options().write(true).open(&path).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
        assert!(recalled(folder.path()).items.is_empty());
    }
}
