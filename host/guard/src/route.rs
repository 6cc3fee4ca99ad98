//! The names of REST operations: `DELETE /widgets/{id}`, `POST /accounts/{name}:getIamPolicy`.

use crate::tree::distinct;
use crate::{Verdict, quoted};

pub const METHODS: &[&str] = &["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"];

#[derive(Clone, Copy, PartialEq)]
pub enum Segment<'a> {
    Literal(&'a str),
    Placeholder(&'a str),
}

pub struct Route<'a> {
    pub method: &'a str,
    /// Never empty.
    pub segments: Vec<Segment<'a>>,
    /// The custom verb after the last segment's colon.
    pub verb: Option<&'a str>,
    pub trailing_slash: bool,
}

fn is_plain(text: &str) -> bool {
    text.bytes().any(|byte| byte.is_ascii_alphanumeric())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._~".contains(&byte))
}

impl<'a> Route<'a> {
    pub fn parse(name: &'a str) -> Verdict<Self> {
        let route = Self::split(name).ok_or_else(|| {
            format!("{} is not a method and a path without wildcards, such as `GET /widgets/{{id}}`", quoted(name))
        })?;
        distinct(&route.placeholders().map(|(_, name)| name.to_owned()).collect::<Vec<_>>())?;
        Ok(route)
    }

    fn split(name: &'a str) -> Option<Self> {
        let (method, path) = name.split_once(" /").filter(|(method, _)| METHODS.contains(method))?;
        let (path, verb) = path.split_once(':').map_or((path, None), |(path, verb)| (path, Some(verb)));
        let trimmed = path.strip_suffix('/').filter(|_| verb.is_none());
        let segment = |text: &'a str| match text.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')) {
            Some(name) => (is_plain(name) && !name.contains('.')).then_some(Segment::Placeholder(name)),
            None => is_plain(text).then_some(Segment::Literal(text)),
        };
        let segments = trimmed.unwrap_or(path).split('/').map(segment).collect::<Option<_>>()?;
        let route = Self { method, segments, verb, trailing_slash: trimmed.is_some() };
        (verb.is_none_or(is_plain) && route.words().next().is_some()).then_some(route)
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
        let literals = self.segments.iter().filter_map(|segment| match segment {
            Segment::Literal(text) => Some(*text),
            Segment::Placeholder(_) => None,
        });
        literals.chain(self.verb)
    }

    /// The verb or literal that ends it, and so says what a POST does.
    pub fn ending(&self) -> Option<&'a str> {
        match (self.verb, self.segments.last()) {
            (Some(verb), _) => Some(verb),
            (None, Some(Segment::Literal(text))) => Some(text),
            _ => None,
        }
    }

    /// Whether its path is `shape`, in which `*` stands for any one segment.
    pub fn is(&self, shape: &[&str]) -> bool {
        let fits = |(segment, wanted): (&Segment, &&str)| *wanted == "*" || *segment == Segment::Literal(wanted);
        self.verb.is_none() && self.segments.len() == shape.len() && self.segments.iter().zip(shape).all(fits)
    }
}
