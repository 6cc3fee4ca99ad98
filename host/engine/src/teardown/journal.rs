//! What a teardown has planned and begun, so that a rerun finds what no listing leads to any more.
//!
//! JSON lines, only ever appended to, so two runs can share a file and a crash can tear only one line.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::fs::{self, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{Event, Memory};
use crate::item::{Item, Key};
use crate::{bad_input, stored};

const VERSION: u32 = 1;
/// After this long, an untagged resource may have found another use.
const SHELF_LIFE: Duration = Duration::from_secs(7 * 24 * 3600);

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Line {
    Version(u32),
    Planned(Box<stored::Item>),
    Started(stored::Key),
    Gone(stored::Key),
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
    pub fn new(folder: &Path, place: &[&str], kinds: Vec<String>) -> Self {
        let plain = |c: char| if c.is_ascii_alphanumeric() || c == '.' { c } else { '-' };
        let name: String = place.join("-").chars().map(plain).take(160).collect();
        let hash = hex::encode(&Sha256::digest(place.join("\0"))[..8]);
        let path = folder.join(format!("{name}-{hash}.jsonl"));
        Self { path, kinds, begun: Cell::new(false), unwritten: RefCell::default() }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn recall(&self, memory: &mut Memory) -> Result<()> {
        if !self.path.is_file() || self.is_stale() {
            return Ok(());
        }
        let bytes = match fs::read(&self.path) {
            // Another run has just finished the job, or the file is another user's.
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::PermissionDenied) => return Ok(()),
            read => read.with_context(|| format!("cannot read the journal {}", self.path.display()))?,
        };
        let (mut planned, mut gone) = (BTreeMap::<Key, Arc<Item>>::new(), BTreeMap::new());
        for line in bytes.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok()) {
            match line {
                Line::Version(VERSION) => {}
                Line::Version(other) => {
                    return Err(bad_input!("the journal {} has version {other}. Upgrade khost", self.path.display()));
                }
                Line::Planned(item) => {
                    let item = Item::from(&*item);
                    planned.insert(item.key.clone(), Arc::new(item));
                }
                Line::Started(key) => drop(memory.started.insert((&key).into())),
                Line::Gone(key) => {
                    // The last check may never have run, and no listing would show an item with referrers again.
                    let key = Key::from(&key);
                    if planned.get(&key).is_some_and(|item| item.referrers().next().is_none()) {
                        gone.extend(planned.remove_entry(&key));
                    }
                }
            }
        }
        memory.items.extend(planned.into_iter().filter(|(key, _)| self.kinds.contains(&key.kind)));
        memory.gone.extend(gone.into_iter().filter(|(key, _)| self.kinds.contains(&key.kind)));
        Ok(())
    }

    /// On an error the lines are kept, and written with the next ones.
    pub fn observe(&self, event: &Event) -> io::Result<()> {
        let mine = |item: &&Arc<Item>| self.kinds.contains(&item.key.kind);
        let lines: Vec<_> = match *event {
            Event::Round(items) | Event::Held(items) => {
                items.iter().filter(mine).map(|item| Line::Planned(Box::new(item.as_ref().into()))).collect()
            }
            Event::Starting(items) | Event::Carrying(items) => {
                items.iter().filter(mine).map(|item| Line::Started((&item.key).into())).collect()
            }
            Event::Gone(item) if self.kinds.contains(&item.key.kind) => vec![Line::Gone((&item.key).into())],
            _ => Vec::new(),
        };
        let mut unwritten = self.unwritten.borrow_mut();
        for line in &lines {
            serde_json::to_writer(&mut *unwritten, line)?;
            unwritten.push(b'\n');
        }
        if !lines.is_empty() {
            self.append(&unwritten)?;
            unwritten.clear();
        }
        Ok(())
    }

    /// Once the cluster is gone.
    pub fn remove(&self) {
        let _ = fs::remove_file(&self.path);
    }

    /// Leaves an empty file in the journal's place, which says only that a teardown was finished here.
    pub fn leave_receipt(&self) {
        let _ = fs::write(self.receipt(), "");
    }

    pub fn has_receipt(&self) -> bool {
        self.receipt().is_file() && !is_stale(&self.receipt())
    }

    fn receipt(&self) -> PathBuf {
        self.path.with_extension("finished")
    }

    fn is_stale(&self) -> bool {
        is_stale(&self.path)
    }

    fn append(&self, lines: &[u8]) -> io::Result<()> {
        let mut bytes = Vec::new();
        if !self.begun.replace(false) {
            let mut folder = fs::DirBuilder::new();
            #[cfg(unix)]
            std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
            folder.recursive(true).create(self.path.parent().unwrap_or(&self.path))?;
            if self.is_stale() {
                self.remove();
            }
            // The first break ends a line that a crash or a full disk may have torn.
            writeln!(bytes, "\n{}", serde_json::to_string(&Line::Version(VERSION))?)?;
        }
        bytes.extend(lines);
        OpenOptions::new().create(true).append(true).open(&self.path)?.write_all(&bytes)?;
        self.begun.set(true);
        Ok(())
    }
}

fn is_stale(path: &Path) -> bool {
    let modified = fs::metadata(path).and_then(|metadata| metadata.modified());
    modified.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > SHELF_LIFE))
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
        first.observe(&Event::Round(&items)).unwrap();
        first.observe(&Event::Gone(&items[0])).unwrap();
        let whole = fs::read(&first.path).unwrap().len();
        first.observe(&Event::Gone(&items[1])).unwrap();
        let bytes = fs::read(&first.path).unwrap();
        for length in whole..bytes.len() - 1 {
            fs::write(&first.path, &bytes[..length]).unwrap();
            journal(folder.path()).observe(&Event::Starting(&items[1..])).unwrap();
            let memory = recalled(folder.path());
            assert_eq!(Vec::from_iter(memory.items.into_keys()), [key("ip/2")]);
            assert_eq!(memory.started, [key("ip/2")].into());
        }
    }

    #[test]
    fn what_could_not_be_written_is_written_with_the_next_event() {
        let folder = tempfile::tempdir().unwrap();
        let (state, items) = (folder.path().join("state"), [item("ip/1", |_| {})]);
        let journal = journal(&state);
        fs::write(&state, "in the way").unwrap();
        assert!(journal.observe(&Event::Round(&items)).is_err());
        fs::remove_file(&state).unwrap();
        journal.observe(&Event::Starting(&items)).unwrap();
        assert_eq!(recalled(&state).items.len(), 1);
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
