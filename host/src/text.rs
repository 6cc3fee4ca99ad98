//! Text on its way in from files, and out to a terminal.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use anyhow::{Context, Result};

use crate::exit::bad_input;

pub const MIB: usize = 1 << 20;
/// More than any cloud's error message, and less than a screen.
const LONGEST_LINE: usize = 2000;

/// Control characters, and changes of writing direction.
pub fn is_hidden(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// One printable line of no great length.
pub fn clean(text: &str) -> String {
    let spaced = text.chars().map(|c| if matches!(c, '\n' | '\t') { ' ' } else { c });
    spaced.filter(|&c| !is_hidden(c)).take(LONGEST_LINE).collect()
}

/// Writes a line to standard error. A closed stream must not end a teardown, so failure is ignored.
pub fn note(line: impl Display) {
    let _ = io::stderr().write_all((clean(&line.to_string()) + "\n").as_bytes());
}

/// Writes a result to standard output. A reader that has left, such as `head`, is no failure.
pub fn print(result: impl AsRef<[u8]>) -> Result<()> {
    let mut out = io::stdout().lock();
    match out.write_all(result.as_ref()).and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to standard output"),
    }
}

/// Reads a file that the user named, where `what` says what it should be.
pub fn read_bytes(path: &Path, what: &str, most_mib: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take((most_mib * MIB) as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| bad_input!("cannot read the {what} {}: {error}. Check the path", path.display()))?;
    if bytes.len() > most_mib * MIB {
        return Err(bad_input!("the {what} {} is over the limit of {most_mib} MiB", path.display()));
    }
    Ok(bytes)
}

/// Like [`read_bytes`], for text in UTF-8 or with a byte order mark.
pub fn read(path: &Path, what: &str, most_mib: usize) -> Result<String> {
    let bytes = read_bytes(path, what, most_mib)?;
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.into_owned()),
        _ => Err(bad_input!("the {what} {} is not UTF-8 text. Save it as UTF-8", path.display())),
    }
}

/// Writes a file that the user named.
pub fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    std::fs::write(path, contents).map_err(|error| bad_input!("cannot write {}: {error}", path.display()))
}

/// A variable's value. An empty one counts as not set.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

/// " Did you mean `x`?" if one of `known` is close to `typed`, or else nothing.
pub fn suggest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let likeness = |name: &str| strsim::normalized_damerau_levenshtein(&typed.to_lowercase(), &name.to_lowercase());
    let best = known.into_iter().map(|name| (likeness(name), name)).max_by(|a, b| a.0.total_cmp(&b.0));
    best.filter(|(score, _)| *score >= 0.6).map(|(_, name)| format!(" Did you mean `{name}`?")).unwrap_or_default()
}

/// "1 resource", "2 resources".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clean_leaves_one_harmless_line() {
        assert_eq!(clean("a\x1b[2J\u{9b}b\r\nc\u{202e}é"), "a[2Jb cé");
        assert_eq!(clean(&"x".repeat(9000)).len(), LONGEST_LINE);
    }

    #[test]
    fn files_read_the_same_with_any_byte_order_mark() {
        let file = tempfile::NamedTempFile::new().unwrap();
        for bytes in [&b"hi"[..], b"\xef\xbb\xbfhi", b"\xff\xfeh\0i\0"] {
            std::fs::write(&file, bytes).unwrap();
            assert_eq!(read(file.path(), "plan", 1).unwrap(), "hi");
        }
        std::fs::write(&file, vec![b'x'; MIB + 1]).unwrap();
        assert!(read(file.path(), "plan", 1).unwrap_err().to_string().contains("limit of 1 MiB"));
    }

    #[test]
    fn only_close_names_are_suggested() {
        assert_eq!(suggest("Volumes", ["vpc", "volume"]), " Did you mean `volume`?");
        assert_eq!(suggest("zebra", ["vpc", "volume"]), "");
    }
}
