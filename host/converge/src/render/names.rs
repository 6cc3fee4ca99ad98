//! Identifiers for names of any text. Each depends on its own name alone, so that adding a resource
//! never renames another, which would make the tool replace it.

use sha2::{Digest, Sha256};

/// Leaves room for a type and an attribute within the 255 bytes of a file name or a logical id.
const MAX_KEPT: usize = 96;

fn digest(parts: &[&str]) -> String {
    hex::encode(&Sha256::digest(parts.join("\0"))[..4])
}

/// The name itself if it is plain, and otherwise what can be kept of it with a hash of all of it.
/// Capitals count as not plain, since files are named after it and some file systems ignore case.
pub(super) fn terraform(name: &str) -> String {
    let clean = |c: char| if c.is_ascii_alphanumeric() || c == '_' { c.to_ascii_lowercase() } else { '-' };
    let mut kept: String = name.chars().take(MAX_KEPT).map(clean).collect();
    if !kept.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') {
        kept.insert(0, '_');
    }
    if kept == name { kept } else { format!("{kept}-{}", digest(&[name])) }
}

/// Letters and digits only, so it always takes a hash to tell `a-b` from `a.b`.
pub(super) fn cloudformation(type_name: &str, name: &str) -> String {
    let sort = type_name.rsplit("::").next().unwrap_or_default();
    let words = [sort, name].into_iter().flat_map(|text| text.split(|c: char| !c.is_ascii_alphanumeric()));
    let capitalised = |word: &str| word.get(..1).map(|first| first.to_ascii_uppercase() + &word[1..]);
    let mut kept: String = words.filter_map(capitalised).collect();
    kept.truncate(MAX_KEPT);
    kept + &digest(&[type_name, name])
}
