//! What a teardown has planned and begun, so that a rerun finds what no listing leads to any more.
//!
//! JSON lines, only ever appended to, so two runs can share a file and a crash can tear only one line.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{Event, Memory};
use crate::exit::bad_input;
use crate::item::{Item, Key};
use crate::{config, text};

const VERSION: u32 = 1;
/// After this long, an untagged resource may have found another use.
const SHELF_LIFE: Duration = Duration::from_secs(7 * 24 * 3600);

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Line {
    Version(u32),
    Planned(Arc<Item>),
    Started(Key),
    Gone(Key),
}

/// One plugin's journal of one cluster.
pub struct Journal {
    path: PathBuf,
    kinds: Vec<String>,
    /// Opened on the first write, so that a preview leaves nothing behind.
    file: OnceLock<Option<File>>,
}

impl Journal {
    /// `place` is the plugin, account, project, region and cluster.
    pub fn new(folder: &Path, place: &[&str], kinds: Vec<String>) -> Self {
        let plain = |c: char| if c.is_ascii_alphanumeric() || c == '.' { c } else { '-' };
        let name: String = place.join("-").chars().map(plain).take(160).collect();
        let hash = hex::encode(&Sha256::digest(place.join("\0"))[..8]);
        Self { path: folder.join(format!("{name}-{hash}.jsonl")), kinds, file: OnceLock::new() }
    }

    pub fn recall(&self, memory: &mut Memory) -> Result<()> {
        let Some(bytes) = fs::read(&self.path).ok().filter(|_| !self.is_stale()) else { return Ok(()) };
        let mut planned = std::collections::BTreeMap::<Key, Arc<Item>>::new();
        for line in bytes.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok()) {
            match line {
                Line::Version(VERSION) => {}
                Line::Version(other) => {
                    return Err(bad_input!("the journal {} has version {other}. Upgrade khost", self.path.display()));
                }
                Line::Planned(item) => drop(planned.insert(item.key.clone(), item)),
                Line::Started(key) => drop(memory.started.insert(key)),
                // The last check may never have run, and no listing would show this one again.
                Line::Gone(key) if planned.get(&key).is_some_and(|item| item.referrers().next().is_some()) => {}
                Line::Gone(key) => drop(planned.remove(&key)),
            }
        }
        memory.items.extend(planned.into_iter().filter(|(key, _)| self.kinds.contains(&key.kind)));
        Ok(())
    }

    pub fn observe(&self, event: &Event) {
        let mine = |item: &&Arc<Item>| self.kinds.contains(&item.key.kind);
        let lines: Vec<_> = match *event {
            Event::Round(items) => items.iter().filter(mine).cloned().map(Line::Planned).collect(),
            Event::Starting(items) => items.iter().filter(mine).map(|item| Line::Started(item.key.clone())).collect(),
            Event::Gone(item) if self.kinds.contains(&item.key.kind) => vec![Line::Gone(item.key.clone())],
            _ => return,
        };
        if !lines.is_empty()
            && let Some(file) = self.file.get_or_init(|| self.open().map_err(|error| self.warn(&error)).ok())
            && let Err(error) = append(file, &lines)
        {
            self.warn(&error);
        }
    }

    /// Once the cluster is gone.
    pub fn remove(&self) {
        let _ = fs::remove_file(&self.path);
    }

    fn is_stale(&self) -> bool {
        let modified = fs::metadata(&self.path).and_then(|metadata| metadata.modified());
        modified.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > SHELF_LIFE))
    }

    fn open(&self) -> io::Result<File> {
        config::make_private(self.path.parent().unwrap_or(&self.path))?;
        if self.is_stale() {
            self.remove();
        }
        let mut file = OpenOptions::new().create(true).append(true).open(&self.path)?;
        // Ends a line that a crash may have torn.
        file.write_all(b"\n")?;
        append(&file, &[Line::Version(VERSION)])?;
        Ok(file)
    }

    /// The order of deletion keeps evidence to the last, so a teardown can do without.
    fn warn(&self, error: &io::Error) {
        static WARNED: std::sync::Once = std::sync::Once::new();
        let path = self.path.display();
        WARNED.call_once(|| {
            text::note(format_args!("warning: cannot write the journal {path}: {error}. Set XDG_STATE_HOME"))
        });
    }
}

fn append(mut file: &File, lines: &[Line]) -> io::Result<()> {
    let mut bytes = Vec::new();
    for line in lines {
        serde_json::to_writer(&mut bytes, line)?;
        bytes.push(b'\n');
    }
    file.write_all(&bytes)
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
        first.observe(&Event::Round(&items));
        first.observe(&Event::Gone(&items[0]));
        let whole = fs::read(&first.path).unwrap().len();
        first.observe(&Event::Gone(&items[1]));
        let bytes = fs::read(&first.path).unwrap();
        for length in whole..bytes.len() - 1 {
            fs::write(&first.path, &bytes[..length]).unwrap();
            journal(folder.path()).observe(&Event::Starting(&items[1..]));
            let memory = recalled(folder.path());
            assert_eq!(Vec::from_iter(memory.items.into_keys()), [key("ip/2")]);
            assert_eq!(memory.started, [key("ip/2")].into());
        }
    }

    #[test]
    fn version_1_is_read_and_a_stale_journal_is_not() {
        let folder = tempfile::tempdir().unwrap();
        let path = journal(folder.path()).path;
        let planned = r#"{"planned":{"kind":"ip","id":"1","name":"1","claim":"owned","evidence":[{"via":{"kind":"nat","id":"9"}}],"selector":[],"incarnation":null,"created":null,"tags":[],"blocks":[],"blockedBy":[],"recreates":[],"batch":null,"state":"null"}}"#;
        fs::write(&path, format!("{{\"version\":1}}\n{planned}\n")).unwrap();
        assert_eq!(Vec::from_iter(recalled(folder.path()).items[&key("ip/1")].referrers()), [&key("nat/9")]);
        File::options().write(true).open(&path).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
        assert!(recalled(folder.path()).items.is_empty());
    }
}
