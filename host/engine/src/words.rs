//! Turning values into words for people.

use std::time::Duration;

/// More than any cloud's error message, and less than a screen.
const LONGEST_LINE: usize = 2000;
/// From 0 for nothing in common to 1 for the same.
const LEAST_LIKENESS: f64 = 0.6;

/// Control characters, and changes of writing direction.
pub fn is_hidden(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// One printable line, whole. For whatever names a resource.
pub fn printable(text: &str) -> String {
    shown(text).collect()
}

/// One printable line of no great length.
pub fn clean(text: &str) -> String {
    shown(text).take(LONGEST_LINE).collect()
}

fn shown(text: &str) -> impl Iterator<Item = char> {
    text.chars().map(|c| if matches!(c, '\n' | '\t') { ' ' } else { c }).filter(|&c| !is_hidden(c))
}

/// " Did you mean `x`?" if one of `known` is close to `typed`, or else nothing.
pub fn suggest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    did_you_mean(known.into_iter().map(|name| (likeness(typed, name), name)), 1)
}

/// The same for a long name, of which people often give only a part.
pub fn suggest_several<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let has = |whole: &str, part: &str| whole.to_lowercase().contains(&part.to_lowercase());
    let least = |name| if has(name, typed) || has(typed, name) { LEAST_LIKENESS } else { 0.0 };
    did_you_mean(known.into_iter().map(|name| (likeness(typed, name).max(least(name)), name)), 3)
}

fn likeness(one: &str, other: &str) -> f64 {
    strsim::normalized_damerau_levenshtein(&one.to_lowercase(), &other.to_lowercase())
}

fn did_you_mean<'a>(scored: impl Iterator<Item = (f64, &'a str)>, most: usize) -> String {
    let mut near = Vec::from_iter(scored.filter(|(score, _)| *score >= LEAST_LIKENESS));
    near.sort_by(|a, b| b.0.total_cmp(&a.0));
    let names = Vec::from_iter(near.iter().take(most).map(|(_, name)| format!("`{name}`")));
    if names.is_empty() { String::new() } else { format!(" Did you mean {}?", names.join(" or ")) }
}

/// "1 resource", "2 resources".
pub fn count(number: usize, noun: &str) -> String {
    let plural = match noun.strip_suffix('y').filter(|stem| !stem.ends_with(['a', 'e', 'o'])) {
        _ if number == 1 => noun.into(),
        Some(stem) => format!("{stem}ies"),
        None if noun.ends_with("ss") => format!("{noun}es"),
        None if noun.ends_with('s') => noun.into(),
        None => format!("{noun}s"),
    };
    format!("{number} {plural}")
}

/// The two largest units: "3days 4h".
pub fn age(seconds: Option<u64>) -> String {
    let Some(seconds) = seconds else { return "unknown".into() };
    let whole = humantime::format_duration(Duration::from_secs(seconds)).to_string();
    Vec::from_iter(whole.split(' ').take(2)).join(" ")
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
    fn kinds_have_plurals() {
        let counted = ["volume", "iam-policy", "nat-gateway", "Address", "sqs"].map(|kind| count(2, kind));
        assert_eq!(counted, ["2 volumes", "2 iam-policies", "2 nat-gateways", "2 Addresses", "2 sqs"]);
    }

    #[test]
    fn only_close_names_are_suggested() {
        assert_eq!(suggest("Volumes", ["vpc", "volume"]), " Did you mean `volume`?");
        assert_eq!(suggest("zebra", ["vpc", "volume"]), "");
    }
}
