//! A ledger's file. It is only ever appended to, whole lines at a time, so sweeps can share it.

use std::fs::{self, File, TryLockError};
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use jiff::{SignedDuration, Timestamp};

use super::line::{Line, VERSION};
use crate::exit::bad_input;
use crate::text::MIB;

/// Enough for the fingerprints of 800,000 resources.
const LONGEST_LINE: usize = 16 * MIB;
/// How far the clocks of two machines that share a ledger may differ.
const CLOCK_SKEW: SignedDuration = SignedDuration::from_mins(5);
const LOCK_PAUSE: Duration = Duration::from_millis(50);
/// How each line begins. Inside a JSON string the quotes would be escaped.
const OPENING: &[u8] = b"{\"version\":";
const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

pub struct LedgerFile {
    path: PathBuf,
    /// None in a preview of a ledger that does not exist yet.
    file: Option<File>,
    writable: bool,
    /// The bytes and the number of the whole lines that were read so far.
    read: (u64, usize),
    /// The time of the latest line, read or written.
    newest: Timestamp,
}

/// Keeps other sweeps from deciding anything until it is dropped, or the process ends.
pub struct Lock(File);

impl LedgerFile {
    pub fn open(path: &Path, writable: bool) -> Result<Self> {
        let refusal = |why: &dyn std::fmt::Display| {
            bad_input!("cannot use the ledger {}: {why}. Check the path and its permissions", path.display())
        };
        if fs::metadata(path).is_ok_and(|it| !it.is_file()) {
            return Err(refusal(&"it is not a plain file"));
        }
        let has_folder = || path.parent().is_some_and(|it| it == Path::new("") || it.is_dir());
        let file = match File::options().read(true).append(writable).create(writable).open(path) {
            Err(error) if error.kind() == ErrorKind::NotFound && !writable && has_folder() => None,
            opened => Some(opened.map_err(|error| refusal(&error))?),
        };
        Ok(Self { path: path.into(), file, writable, read: (0, 0), newest: Timestamp::UNIX_EPOCH })
    }

    /// Gives each line that was added since the last call. One that lacks its line break comes again.
    pub fn read_on(&mut self, mut take: impl FnMut(Line)) -> Result<()> {
        let (Some(mut file), path) = (self.file.as_ref(), self.path.display()) else { return Ok(()) };
        let unreadable = || format!("cannot read the ledger {path}");
        file.seek(SeekFrom::Start(self.read.0)).with_context(unreadable)?;
        let (mut reader, mut bytes) = (BufReader::new(file), Vec::new());
        loop {
            bytes.clear();
            let length =
                (&mut reader).take(LONGEST_LINE as u64).read_until(b'\n', &mut bytes).with_context(unreadable)?;
            let refusal = |why: String| bad_input!("the ledger {path}, line {}: {why}", self.read.1 + 1);
            if length == LONGEST_LINE {
                return Err(refusal(foreign(format_args!("it is over {} MiB long", LONGEST_LINE / MIB))));
            }
            for piece in pieces(&bytes) {
                if let Some(line) = parse(piece).map_err(refusal)? {
                    self.newest = self.newest.max(line.time.0);
                    take(line);
                }
            }
            if !bytes.ends_with(b"\n") {
                return Ok(());
            }
            self.read = (self.read.0 + length as u64, self.read.1 + 1);
        }
    }

    /// The time for a new line. It is later than every line so far, whatever the clock says.
    pub fn stamp(&mut self) -> Timestamp {
        self.newest = Timestamp::now().max(self.newest + SignedDuration::from_micros(1));
        self.newest
    }

    pub fn append(&self, line: &Line) -> Result<()> {
        self.writing(|mut file| {
            let mut bytes = if is_torn(file)? { b"\n".to_vec() } else { Vec::new() };
            serde_json::to_writer(&mut bytes, line)?;
            bytes.push(b'\n');
            file.write_all(&bytes)
        })
    }

    /// A kill loses nothing that was appended. After this, nor does a loss of power.
    pub fn sync(&self) -> Result<()> {
        if self.writable { self.writing(File::sync_data) } else { Ok(()) }
    }

    fn writing(&self, work: impl FnOnce(&File) -> io::Result<()>) -> Result<()> {
        let file = self.file.as_ref().ok_or_else(|| ErrorKind::NotFound.into());
        file.and_then(work).with_context(|| format!("cannot write the ledger {}", self.path.display()))
    }

    /// None where the file system has no locks. Two sweeps at once may then both give notice.
    pub fn lock(&self) -> impl Future<Output = Option<Lock>> + use<> {
        let file = self.file.as_ref().and_then(|file| file.try_clone().ok());
        async move {
            let file = file?;
            loop {
                match file.try_lock() {
                    Ok(()) => return Some(Lock(file)),
                    Err(TryLockError::WouldBlock) => tokio::time::sleep(LOCK_PAUSE).await,
                    Err(TryLockError::Error(_)) => return None,
                }
            }
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        let _ = self.0.unlock();
    }
}

/// Whether a kill or a full disk has left the last line without its end.
fn is_torn(mut file: &File) -> io::Result<bool> {
    if file.metadata()?.len() == 0 {
        return Ok(false);
    }
    let mut last = [0];
    file.seek(SeekFrom::End(-1))?;
    file.read_exact(&mut last)?;
    Ok(last != *b"\n")
}

/// One line holds two where `cat` has joined a torn ledger to the next.
fn pieces(mut bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let next = bytes.get(1..)?.windows(OPENING.len()).position(|it| it[0] == b'{' && it == OPENING);
        let piece;
        (piece, bytes) = bytes.split_at(next.map_or(bytes.len(), |at| at + 1));
        Some(piece)
    })
}

/// None for a blank or torn line.
fn parse(piece: &[u8]) -> Result<Option<Line>, String> {
    let piece = piece.strip_prefix(BYTE_ORDER_MARK).unwrap_or(piece);
    let piece = piece.strip_suffix(BYTE_ORDER_MARK).unwrap_or(piece).trim_ascii();
    // After a loss of power, what was last written can read as zeroes.
    let piece = &piece[..piece.iter().rposition(|&byte| byte != 0).map_or(0, |at| at + 1)];
    let later = |version| format!("it has version {version}, and this khost reads version {VERSION}. Upgrade khost");
    match serde_json::from_slice::<Line>(piece) {
        Ok(line) if line.version != VERSION => Err(later(line.version)),
        // A notice that was dated by a clock which is behind would count too soon.
        Ok(line) if line.time.0 > Timestamp::now() + CLOCK_SKEW => Err(format!(
            "it is dated {:.0}, which is in the future. Set this machine's clock right, or remove the line",
            line.time.0
        )),
        Ok(line) => Ok(Some(line)),
        Err(error) if error.is_eof() && piece.first().is_none_or(|&first| first == b'{') => Ok(None),
        Err(error) => match serde_json::from_slice::<Versioned>(piece) {
            Ok(Versioned { version }) if version > VERSION => Err(later(version)),
            _ if error.is_data() => Err(foreign(error.to_string().split(" at line ").next().unwrap_or_default())),
            _ => Err(foreign("it is no JSON object in UTF-8")),
        },
    }
}

#[derive(serde::Deserialize)]
struct Versioned {
    version: u32,
}

fn foreign(why: impl std::fmt::Display) -> String {
    format!("this is no line of a ledger ({why}). Name another file, or remove the line")
}

#[cfg(test)]
mod tests {
    use super::*;

    const SAMPLE: &str = include_str!("../../../tests/janitor/ledger-v1.jsonl");

    fn read(path: &Path) -> Result<Vec<Line>> {
        let mut lines = Vec::new();
        LedgerFile::open(path, false)?.read_on(|line| lines.push(line))?;
        Ok(lines)
    }

    fn lines_of(bytes: impl AsRef<[u8]>) -> Result<Vec<Line>> {
        let file = tempfile::NamedTempFile::new()?;
        fs::write(&file, bytes)?;
        read(file.path())
    }

    #[test]
    fn version_1_is_read_whole_and_written_the_same() {
        let written = lines_of(SAMPLE).unwrap().into_iter().map(|line| serde_json::to_string(&line).unwrap() + "\n");
        assert_eq!(String::from_iter(written), SAMPLE);
    }

    #[test]
    fn what_editors_and_cat_do_changes_nothing() {
        let edited = format!("\u{feff}\r\n{}", SAMPLE.replace('\n', "\r\n \r\n"));
        for text in [edited.as_str(), SAMPLE.trim_end(), &format!("\u{feff}{SAMPLE}\0\0\0")] {
            assert_eq!(lines_of(text).unwrap().len(), SAMPLE.lines().count());
            assert_eq!(lines_of(text.repeat(2)).unwrap().len(), 2 * SAMPLE.lines().count());
        }
    }

    #[test]
    fn a_line_torn_anywhere_loses_only_itself() {
        let (file, next) = (tempfile::NamedTempFile::new().unwrap(), &lines_of(SAMPLE).unwrap()[0]);
        for torn in SAMPLE.lines().rev().take(2).flat_map(|line| (1..line.len()).map(|end| &line.as_bytes()[..end])) {
            fs::write(&file, torn).unwrap();
            LedgerFile::open(file.path(), true).unwrap().append(next).unwrap();
            assert_eq!(fs::read(&file).unwrap()[torn.len()], b'\n');
            assert_eq!(read(file.path()).unwrap().len(), 1);
            assert_eq!(lines_of([torn, SAMPLE.as_bytes()].concat()).unwrap().len(), SAMPLE.lines().count());
        }
    }

    #[test]
    fn anything_else_is_refused_with_its_line() {
        let (future, endless) = (SAMPLE.replace("\"2025-", "\"2999-"), "x".repeat(LONGEST_LINE));
        let cases = [
            ("{\"version\":2,\"new\":true}", "line 1: it has version 2"),
            (&SAMPLE.replace("\"version\":1", "\"version\":2"), "line 1: it has version 2"),
            ("{\n  \"version\": 1\n}", "line 2: this is no line of a ledger"),
            ("{\"version\":1,\"operation\":\"DeleteVolume\"}", "no line of a ledger (missing field"),
            ("\nversion = 1", "line 2: this is no line of a ledger"),
            (&future, "in the future"),
            (&endless, "over 16 MiB"),
        ];
        for (text, expected) in cases {
            let refusal = lines_of(text).unwrap_err().to_string();
            assert!(refusal.contains(expected), "{refusal}");
        }
    }

    #[test]
    fn a_clock_that_is_a_little_behind_dates_no_line_too_early() {
        let (file, ahead) = (tempfile::NamedTempFile::new().unwrap(), Timestamp::now() + SignedDuration::from_mins(4));
        let mut line = lines_of(SAMPLE).unwrap().remove(0);
        line.time.0 = ahead;
        let mut ledger = LedgerFile::open(file.path(), true).unwrap();
        ledger.append(&line).unwrap();
        ledger.read_on(drop).unwrap();
        assert!(ledger.stamp().as_microsecond() > ahead.as_microsecond());
    }
}
