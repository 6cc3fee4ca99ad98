//! How a rule says no.

/// A broken rule in plain words, before it is tied to an operation.
pub type Verdict<T = ()> = Result<T, String>;

/// Quotes a plugin's text, short and without control characters.
pub fn quoted(text: &str) -> String {
    const SHOWN: usize = 160;
    let shown: String = text.chars().take(SHOWN).flat_map(char::escape_debug).collect();
    format!("`{shown}{}`", if text.chars().nth(SHOWN).is_some() { "..." } else { "" })
}
