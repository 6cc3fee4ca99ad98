//! A resource as a write names it, and whether two such names may be one resource.

use percent_encoding::percent_decode_str;

pub const RECORD: &str = "dns record";

/// One resource that a write can name.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Subject {
    /// Its id or name, as the write gives it. For a DNS record, its name and type.
    pub value: String,
    /// What tells things of one name apart, such as `role` or `disk`. Empty if the write does not say.
    pub(crate) sort: String,
    /// Its zone or other parent. Empty if the write does not say.
    pub(crate) within: String,
}

impl Subject {
    /// Whatever has this id or name.
    pub fn named(value: &str) -> Self {
        Self { value: value.into(), sort: String::new(), within: String::new() }
    }

    /// Equal for any two subjects that overlap. It is the end of an ARN or URL, since many calls also take that alone.
    pub fn key(&self) -> String {
        if self.sort == RECORD {
            let name = self.value.split(' ').next().unwrap_or_default();
            return without_octal(name).trim_end_matches('.').to_lowercase();
        }
        if let Some(name) = stack_name(&self.value) {
            return name.to_lowercase();
        }
        let end = segments(&self.value).pop().unwrap_or_default();
        // Many servers take `7.json`, `007` and `+7` for `7`.
        let end = end.trim().trim_end_matches('.').trim_end_matches(".json");
        end.parse::<u64>().map_or_else(|_| end.into(), |number| number.to_string())
    }

    /// Whether the two may be one resource.
    pub fn overlaps(&self, other: &Self) -> bool {
        let same_sort = self.sort.is_empty() || other.sort.is_empty() || self.sort == other.sort;
        same_sort && self.may_share_place(other) && self.agrees_in_detail(other) && self.key() == other.key()
    }

    fn may_share_place(&self, other: &Self) -> bool {
        match (self.within.parse::<u64>(), other.within.parse::<u64>()) {
            (Ok(ours), Ok(theirs)) => ours == theirs,
            (Err(_), Err(_)) => self.within.is_empty() || other.within.is_empty() || self.within == other.within,
            // A zone may have both a name and a number.
            _ => true,
        }
    }

    fn agrees_in_detail(&self, other: &Self) -> bool {
        if self.sort == RECORD {
            return self.qualifiers().zip(other.qualifiers()).all(|(a, b)| a.eq_ignore_ascii_case(b));
        }
        if !self.value.contains('/') || !other.value.contains('/') {
            return true;
        }
        // Two paths that only end alike are two things, unless one is the other with more in front.
        let (ours, theirs) = (segments(&self.value), segments(&other.value));
        ours.iter().rev().zip(theirs.iter().rev()).all(|(a, b)| a == b)
    }

    /// A record's type and set identifier.
    pub(crate) fn qualifiers(&self) -> impl Iterator<Item = &str> {
        self.value.splitn(3, ' ').skip(1)
    }
}

/// A stack is deleted by its name or by its ARN, which has an id after the name.
fn stack_name(value: &str) -> Option<&str> {
    value.strip_prefix("arn:")?.split_once(":stack/")?.1.split('/').next()
}

/// Any character of a DNS name may be written in octal, as `\052` for `*`.
fn without_octal(name: &str) -> String {
    let mut pieces = name.split('\\');
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match piece.split_at_checked(3).and_then(|(code, rest)| Some((u8::from_str_radix(code, 8).ok()?, rest))) {
            Some((code, rest)) => plain.extend([char::from(code)].into_iter().chain(rest.chars())),
            None => plain.push_str(piece),
        }
    }
    plain
}

/// The parts of a name, an ARN, a path or a URL's path, as a lenient server would read them.
pub fn segments(value: &str) -> Vec<String> {
    let of_url = value.split_once("://").and_then(|(_, rest)| rest.split(['?', '#']).next()?.split_once('/'));
    let path = percent_decode_str(of_url.map_or(value, |(_, path)| path)).decode_utf8_lossy().to_lowercase();
    let mut parts = Vec::new();
    let separators: &[char] = if value.starts_with("arn:") || value.contains('/') { &['/', ':'] } else { &['/'] };
    for part in path.split(separators).filter(|part| !matches!(*part, "" | ".")) {
        if part == ".." {
            parts.pop();
        } else {
            parts.push(part.to_owned());
        }
    }
    parts
}
