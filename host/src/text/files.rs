//! The files that the user names.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

use anyhow::Result;
use khost_engine::bad_input;

pub const MIB: usize = 1 << 20;

/// `what` says what the file should be.
pub fn read_bytes(path: &Path, what: &str, most_mib: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| {
            let most = (most_mib * MIB) as u64 + 1;
            bytes.try_reserve_exact(file.metadata()?.len().min(most) as usize)?;
            file.take(most).read_to_end(&mut bytes)
        })
        .map_err(|error| bad_input!("cannot read the {what} {}: {error}. Check the path", path.display()))?;
    if bytes.len() > most_mib * MIB {
        return Err(bad_input!("the {what} {} is over the limit of {most_mib} MiB", path.display()));
    }
    Ok(bytes)
}

/// Like [`read_bytes`], for text in UTF-8 or with a byte order mark.
pub fn read(path: &Path, what: &str, most_mib: usize) -> Result<String> {
    let bytes = read_bytes(path, what, most_mib)?;
    let bytes = match String::from_utf8(bytes) {
        Ok(text) if !text.starts_with('\u{feff}') => return Ok(text),
        marked => marked.map_or_else(|error| error.into_bytes(), String::into_bytes),
    };
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.into_owned()),
        _ => Err(bad_input!("the {what} {} is not UTF-8 text. Save it as UTF-8", path.display())),
    }
}

/// Writes the whole file, or leaves what was there.
pub fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    replace(path, contents.as_ref()).map_err(|error| bad_input!("cannot write {}: {error}", path.display()))
}

fn replace(path: &Path, contents: &[u8]) -> io::Result<()> {
    let existing = fs::metadata(path).ok();
    // A device or a pipe has nothing to lose, and /dev/stdout may be a file that a shell has open.
    if existing.as_ref().is_some_and(|it| !it.is_file()) || path.starts_with("/dev") {
        return fs::write(path, contents);
    }
    let target = if existing.is_some() { fs::canonicalize(path)? } else { path.into() };
    let mut draft = tempfile::Builder::new();
    #[cfg(unix)]
    draft.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    let mut draft = match draft.tempfile_in(folder_of(&target)) {
        Err(error) if existing.is_some() && error.kind() == io::ErrorKind::PermissionDenied => {
            return fs::write(path, contents);
        }
        draft => draft?,
    };
    if let Some(existing) = existing {
        draft.as_file().set_permissions(existing.permissions())?;
    }
    draft.as_file_mut().write_all(contents)?;
    draft.as_file().sync_all()?;
    match draft.persist(&target) {
        // A file that is mounted into a container by itself cannot be replaced, only written.
        Err(failure) if failure.error.kind() == io::ErrorKind::ResourceBusy => fs::write(path, contents),
        replaced => replaced.map(drop).map_err(|failure| failure.error),
    }
}

/// Finds out before anything is deleted, and without touching a file that is there.
pub fn check_writable(path: &Path) -> Result<()> {
    let probe =
        if path.exists() { File::options().append(true).open(path) } else { tempfile::tempfile_in(folder_of(path)) };
    probe.map(drop).map_err(|error| bad_input!("cannot write {}: {error}. Check the path", path.display()))
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."))
}

#[cfg(test)]
mod tests {
    use super::*;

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
}
