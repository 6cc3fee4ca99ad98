//! The names of REST operations: `DELETE /widgets/{id}`, `POST /accounts/{name}:getIamPolicy`,
//! `GET /{bucket}?tagging`.

use crate::tree::distinct;
use crate::verdict::{Verdict, quoted};
use crate::words::is_made_of;

pub const METHODS: &[&str] = &["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"];

#[derive(Clone, Copy, PartialEq)]
pub enum Segment<'a> {
    Literal(&'a str),
    Placeholder(&'a str),
}

impl<'a> Segment<'a> {
    fn word(&self) -> Option<&'a str> {
        if let Self::Literal(text) = self { Some(text) } else { None }
    }
}

pub struct Route<'a> {
    pub method: &'a str,
    pub segments: Vec<Segment<'a>>,
    /// The custom verb after the last segment's colon.
    pub verb: Option<&'a str>,
    pub trailing_slash: bool,
    /// The query parameter by which an object store tells operations on one path apart.
    pub subresource: Option<&'a str>,
}

fn is_plain(text: &str) -> bool {
    // Some APIs write "all" as a hyphen.
    (text == "-" || text.bytes().any(|byte| byte.is_ascii_alphanumeric())) && is_made_of(text, "-._~")
}

pub fn malformed(name: &str) -> String {
    format!("{} is not a method and a path without wildcards, such as `GET /widgets/{{id}}`", quoted(name))
}

impl<'a> Route<'a> {
    pub fn parse(name: &'a str) -> Verdict<Self> {
        let route = Self::split(name).ok_or_else(|| malformed(name))?;
        distinct(&route.placeholders().map(|(_, name)| name.to_owned()).collect::<Vec<_>>())?;
        Ok(route)
    }

    fn split(name: &'a str) -> Option<Self> {
        let (method, path) = name.split_once(" /").filter(|(method, _)| METHODS.contains(method))?;
        let (path, subresource) = path.split_once('?').map_or((path, None), |(path, name)| (path, Some(name)));
        let last_colon = path.rsplit_once(':').filter(|(_, verb)| !verb.contains('/'));
        let (path, verb) = last_colon.map_or((path, None), |(path, verb)| (path, Some(verb)));
        let trimmed = path.strip_suffix('/').filter(|_| verb.is_none());
        let segment = |text: &'a str| match text.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')) {
            Some(name) => (is_plain(name) && !name.contains('.')).then_some(Segment::Placeholder(name)),
            None => text.split(':').all(is_plain).then_some(Segment::Literal(text)),
        };
        let segments = match path {
            "" => Vec::new(),
            _ => trimmed.unwrap_or(path).split('/').map(segment).collect::<Option<Vec<_>>>()?,
        };
        // In the last segment, a colon starts the verb.
        let second_verb = matches!(segments.last(), Some(Segment::Literal(text)) if text.contains(':'));
        let route = Self { method, segments, verb, trailing_slash: trimmed.is_some(), subresource };
        (!second_verb && verb.into_iter().chain(subresource).all(is_plain)).then_some(route)
    }

    /// Each placeholder with its position.
    pub fn placeholders(&self) -> impl Iterator<Item = (usize, &'a str)> {
        self.segments.iter().enumerate().filter_map(|(position, segment)| match segment {
            Segment::Placeholder(name) => Some((position, *name)),
            Segment::Literal(_) => None,
        })
    }

    /// All that is spelled out: the literal segments and the verb.
    pub fn words(&self) -> impl Iterator<Item = &'a str> {
        self.segments.iter().filter_map(Segment::word).chain(self.verb)
    }

    /// The literal that stands before `position`, and so says what is named there.
    pub fn collection(&self, position: usize) -> Option<&'a str> {
        self.segments.get(position.checked_sub(1)?)?.word()
    }

    /// The verb or literal that ends it, and so says what a POST does.
    pub fn ending(&self) -> Option<&'a str> {
        self.verb.or(self.subresource).or_else(|| self.segments.last()?.word())
    }

    /// If it is the operation that a profile calls `pattern`, the segment that each of the pattern's placeholders
    /// stands for. A pattern whose path starts with a word may be the end of a longer path.
    pub fn labels<'p>(&self, pattern: &'p str) -> Option<Vec<(&'p str, Segment<'a>)>> {
        let pattern = Route::split(pattern)?;
        let start = self.segments.len().checked_sub(pattern.segments.len())?;
        let may_be_end = matches!(pattern.segments.first(), Some(Segment::Literal(_)));
        let same_call = self.method == pattern.method && self.verb == pattern.verb;
        if !same_call || self.subresource != pattern.subresource || start > 0 && !may_be_end {
            return None;
        }
        let mut labels = Vec::new();
        for (wanted, segment) in pattern.segments.iter().zip(&self.segments[start..]) {
            match (wanted, segment) {
                (Segment::Placeholder(label), _) => labels.push((*label, *segment)),
                (Segment::Literal(wanted), Segment::Literal(word)) if wanted == word => {}
                _ => return None,
            }
        }
        Some(labels)
    }
}
