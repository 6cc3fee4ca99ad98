//! Blanks a token that a server echoes, in whatever escapes it wrote it.

use std::ops::Range;

use memchr::{memchr3, memmem};

/// Shorter "secrets" are placeholders, and would match ordinary names.
const SHORTEST_SECRET: usize = 8;
/// A URL in JSON that is itself a string in JSON, on an HTML page.
const MOST_LAYERS: usize = 4;
/// Room for `&#x0000002f;`.
const LONGEST_ENTITY: usize = 12;

/// `text` with `[redacted]` for each `secret`, plain or under any mix of JSON's, a URL's and XML's escapes.
/// `None` if it holds none.
pub fn redact(text: &[u8], secret: &str) -> Option<Vec<u8>> {
    // A server that reads the secret as a form takes `+` for a space.
    let mut spellings = vec![secret.as_bytes().to_vec(), secret.replace('+', " ").into_bytes()];
    spellings.dedup();
    spellings.retain(|spelling| spelling.len() >= SHORTEST_SECRET);
    let mut found = find(text, spellings, MOST_LAYERS);
    if found.is_empty() {
        return None;
    }
    found.sort_by_key(|range| range.start);
    let (mut blanked, mut done) = (Vec::new(), 0);
    for range in found {
        if range.start >= done {
            blanked.extend_from_slice(&text[done..range.start]);
            blanked.extend_from_slice(b"[redacted]");
        }
        done = done.max(range.end);
    }
    blanked.extend_from_slice(&text[done..]);
    Some(blanked)
}

fn find(text: &[u8], mut spellings: Vec<Vec<u8>>, layers: usize) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    for spelling in &spellings {
        found.extend(memmem::find_iter(text, spelling).map(|start| start..start + spelling.len()));
    }
    let Some(inner) = (layers > 0).then(|| peel(text)).flatten() else { return found };
    // What looks like an escape in the secret itself is peeled with the rest.
    let peeled: Vec<_> = spellings.iter().filter_map(|spelling| peel(spelling)).collect();
    spellings.extend(peeled);
    let deeper = find(&inner, spellings, layers - 1);
    if !deeper.is_empty() {
        // Where each escape ends in `inner`, and by how much `text` is longer up to there.
        let mut ends = vec![(0, 0)];
        for (range, _) in escapes(text) {
            let surplus = ends[ends.len() - 1].1 + range.len() - 1;
            ends.push((range.end - surplus, surplus));
        }
        let outer = |at: usize| at + ends[ends.partition_point(|(end, _)| *end <= at) - 1].1;
        found.extend(deeper.into_iter().map(|range| outer(range.start)..outer(range.end)));
    }
    found
}

/// Undoes one layer of escapes, if there are any.
fn peel(text: &[u8]) -> Option<Vec<u8>> {
    let (mut inner, mut done) = (Vec::new(), 0);
    for (range, byte) in escapes(text) {
        inner.extend_from_slice(&text[done..range.start]);
        inner.push(byte);
        done = range.end;
    }
    (done > 0).then(|| [&inner, &text[done..]].concat())
}

/// Each escape, with the byte that it stands for.
fn escapes(text: &[u8]) -> impl Iterator<Item = (Range<usize>, u8)> {
    let mut at = 0;
    std::iter::from_fn(move || {
        loop {
            let start = at + memchr3(b'%', b'\\', b'&', &text[at..])?;
            let escape = unescape(&text[start..]);
            at = start + escape.map_or(1, |(length, _)| length);
            if let Some((_, byte)) = escape {
                return Some((start..at, byte));
            }
        }
    })
}

/// The length and the meaning of the escape that `text` starts with.
fn unescape(text: &[u8]) -> Option<(usize, u8)> {
    let hex =
        |high: &u8, low: &u8| u8::try_from(char::from(*high).to_digit(16)? * 16 + char::from(*low).to_digit(16)?).ok();
    match text {
        [b'%', high, low, ..] => Some((3, hex(high, low)?)),
        [b'\\', b'x', high, low, ..] => Some((4, hex(high, low)?)),
        [b'\\', b'u', b'0', b'0', high, low, ..] => Some((6, hex(high, low)?)),
        [b'\\', sign, ..] if sign.is_ascii_punctuation() => Some((2, *sign)),
        [b'&', ..] => {
            let length = text.iter().take(LONGEST_ENTITY).position(|byte| *byte == b';')? + 1;
            match html_escape::decode_html_entities(str::from_utf8(&text[..length]).ok()?).as_bytes() {
                [byte] => Some((length, *byte)),
                _ => None,
            }
        }
        _ => None,
    }
}
