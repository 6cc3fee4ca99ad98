//! Keeps the book and the file in step, and stops the sweep when the file fails.

use std::cell::{OnceCell, Ref, RefCell};
use std::collections::{BTreeMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail};
use jiff::Timestamp;
use tokio::sync::{Mutex, MutexGuard};

use super::book::Book;
use super::file::{LedgerFile, Lock};
use super::line::{Address, Fingerprint, Fingerprints, Happening, Line, Moment, Resource, VERSION};
use crate::item::Item;
use crate::stop::Stop;
use crate::teardown::Event;

pub struct Recorder {
    file: RefCell<LedgerFile>,
    book: RefCell<Book>,
    /// The file's lock does not keep this process's accounts from each other.
    queue: Mutex<()>,
    teardowns: RefCell<BTreeMap<Address, Underway>>,
    stop: Stop,
    failure: OnceCell<String>,
}

/// The part of a line that says which cluster it is about.
#[derive(Clone)]
pub struct Heading {
    pub cluster: Address,
    pub owner: Option<String>,
    pub incarnation: String,
}

/// A deletion can be asked for many times, and a read that lags can make one end twice.
struct Underway {
    heading: Heading,
    asked: HashSet<Fingerprint>,
    ended: HashSet<Fingerprint>,
}

/// While it lasts, the book is up to date, and no other sweep sights a cluster or gives notice.
pub struct Exclusive<'a> {
    _lock: Option<Lock>,
    _place: MutexGuard<'a, ()>,
}

impl Recorder {
    pub fn open(path: &Path, writable: bool, stop: &Stop) -> Result<Self> {
        let (mut file, mut book) = (LedgerFile::open(path, writable)?, Book::default());
        file.read_on(|line| book.add(line))?;
        let (file, book, stop) = (RefCell::new(file), RefCell::new(book), stop.clone());
        Ok(Self { file, book, stop, queue: Mutex::new(()), teardowns: RefCell::default(), failure: OnceCell::new() })
    }

    pub fn book(&self) -> Ref<'_, Book> {
        self.book.borrow()
    }

    /// A preview needs none.
    pub async fn turn(&self, yes: bool) -> Result<Option<Exclusive<'_>>> {
        if !yes {
            return Ok(None);
        }
        let _place = self.queue.lock().await;
        let locking = self.file.borrow().lock();
        let _lock = locking.await;
        let mut book = self.book.borrow_mut();
        // This sweep may have listed what has gone since it began, and must not take that for new.
        let add = |line: Line| {
            if !matches!(line.event, Happening::Shrank { .. } | Happening::Deleted { .. }) {
                book.add(line);
            }
        };
        self.attempt(|file| file.read_on(add))?;
        Ok(Some(Exclusive { _lock, _place }))
    }

    /// Gives the time of the line.
    pub fn write(&self, heading: &Heading, event: Happening) -> Result<Timestamp> {
        let Heading { cluster, owner, incarnation } = heading.clone();
        let time = self.file.borrow_mut().stamp();
        let line = Line { version: VERSION, time: Moment(time), cluster, owner, incarnation, event };
        let written = self.attempt(|file| file.append(&line));
        // To this sweep, what it deleted stays known: a read that lags may show it again.
        if !matches!(line.event, Happening::Deleted { .. }) {
            self.book.borrow_mut().add(line);
        }
        written.map(|()| time)
    }

    pub fn sync(&self) -> Result<()> {
        self.attempt(|file| file.sync())
    }

    /// Once anything has failed, everything does. It is still tried, since a deletion under way may yet end.
    fn attempt(&self, work: impl FnOnce(&mut LedgerFile) -> Result<()>) -> Result<()> {
        if let Err(error) = work(&mut self.file.borrow_mut()) {
            self.stop.fire(self.failure.get_or_init(|| format!("{error:#}")).clone());
        }
        match self.failure.get() {
            Some(failure) => bail!("{failure}"),
            None => Ok(()),
        }
    }

    /// Says whose the deletions at an address will be.
    pub fn expect(&self, heading: Heading) {
        let teardown = Underway { heading, asked: HashSet::new(), ended: HashSet::new() };
        self.teardowns.borrow_mut().insert(teardown.heading.cluster.clone(), teardown);
    }

    pub fn observe(&self, cluster: &Address, event: &Event) -> Result<()> {
        let mut teardowns = self.teardowns.borrow_mut();
        let Some(Underway { heading, asked, ended }) = teardowns.get_mut(cluster) else { return Ok(()) };
        let happening = match *event {
            // If the teardown gets stuck, what turned up during it must not make the rest another cluster.
            Event::Round(items) => Some(self.unknown(cluster, items))
                .filter(|fingerprints| !fingerprints.is_empty())
                .map(|fingerprints| Happening::Grew { fingerprints }),
            Event::Starting(items) | Event::Carrying(items) => {
                let first = items.iter().filter(|item| asked.insert(Fingerprint::of(item)));
                let resources = Vec::from_iter(first.map(|item| Resource::from(item.as_ref())));
                (!resources.is_empty()).then_some(Happening::Deleting { resources })
            }
            Event::Gone(item) => {
                let fingerprint = Fingerprint::of(item);
                ended.insert(fingerprint).then(|| Happening::Deleted { resource: item.into(), fingerprint })
            }
            _ => None,
        };
        happening.map_or(Ok(()), |happening| self.write(heading, happening).map(drop))
    }

    fn unknown(&self, cluster: &Address, items: &[Arc<Item>]) -> Fingerprints {
        let book = self.book();
        let is_known = |print: &Fingerprint| book.get(cluster).is_some_and(|it| it.known.contains(print));
        items.iter().map(|item| Fingerprint::of(item)).filter(|print| !is_known(print)).collect()
    }
}
