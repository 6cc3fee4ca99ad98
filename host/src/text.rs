//! Text on its way in from files, and out to a terminal.

mod files;
mod terminal;

pub use files::{MIB, check_writable, read, read_bytes, write};
pub use khost_engine::words::{age, clean, count, is_hidden, printable, suggest, suggest_several};
pub use terminal::{note, print};

/// A variable's value. An empty one counts as not set.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

pub fn join(parts: impl IntoIterator<Item = impl ToString>, between: &str) -> String {
    Vec::from_iter(parts.into_iter().map(|part| part.to_string())).join(between)
}
