//! YAML or JSON as a tree that remembers its lines.

use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Value;
use serde_saphyr::{Spanned, UserMessageFormatter};

use super::Problem;

/// Far more than any kind needs, and little enough to recurse on.
const MAX_DEPTH: usize = 16;
/// Counts what aliases expand to as well.
const MAX_NODES: usize = 100_000;

#[derive(Debug)]
pub(super) struct Node {
    pub line: u64,
    pub body: Body,
}

#[derive(Debug)]
pub(super) enum Body {
    Scalar(Value),
    List(Vec<Node>),
    Map(Vec<Pair>),
}

#[derive(Debug)]
pub(super) struct Pair {
    pub key: String,
    pub line: u64,
    pub value: Node,
}

pub(super) fn parse(bytes: &[u8]) -> Result<Node, Problem> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    if malformed {
        let line = text.split('\u{fffd}').next().unwrap_or_default().matches('\n').count() as u64 + 1;
        return Err(Problem::new(line, "this is not UTF-8 text; save the file as UTF-8"));
    }
    // `no` is a word and `0443` is text, so that neither silently becomes something else.
    let options = serde_saphyr::options! {
        budget: serde_saphyr::budget! { max_depth: MAX_DEPTH, max_nodes: MAX_NODES },
        strict_booleans: true,
        leading_zero_numbers_as_strings: true,
        reject_unsupported_tags: true,
        with_snippet: false,
    };
    serde_saphyr::from_str_with_options(&text, options).map_err(|error| {
        let line = error.location().map_or(1, |location| location.line().max(1));
        // It looks like a space, and makes the parser stumble up to a line later.
        let before = text.lines().take(line as usize).enumerate().skip(line.saturating_sub(2) as usize);
        if let Some((index, _)) = before.filter(|(_, text)| text.contains('\u{a0}')).last() {
            return Problem::new(index as u64 + 1, "this line has a no-break space; use a plain one");
        }
        match error.budget_breach() {
            Some(_) => {
                Problem::new(line, format!("a spec may nest {MAX_DEPTH} deep and hold {MAX_NODES} values at most"))
            }
            None => Problem::new(line, error.render_with_formatter(&UserMessageFormatter)),
        }
    })
}

impl Node {
    pub fn get(&self, key: &str) -> Option<&Node> {
        match &self.body {
            Body::Map(pairs) => pairs.iter().find(|pair| pair.key == key).map(|pair| &pair.value),
            Body::List(nodes) => nodes.get(key.parse::<usize>().ok()?),
            Body::Scalar(_) => None,
        }
    }

    pub fn text(&self) -> Option<&str> {
        match &self.body {
            Body::Scalar(value) => value.as_str(),
            _ => None,
        }
    }

    /// The line of what `path` leads to, or of as much of it as is there.
    pub fn line_of(&self, path: &[String]) -> u64 {
        path.split_first().and_then(|(key, rest)| Some(self.get(key)?.line_of(rest))).unwrap_or(self.line)
    }
}

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let body = Spanned::<Body>::deserialize(deserializer)?;
        Ok(Self { line: body.defined.line().max(1), body: body.value })
    }
}

impl<'de> Deserialize<'de> for Body {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(BodyVisitor)
    }
}

struct BodyVisitor;

macro_rules! scalars {
    ($($method:ident: $type:ty),*) => {$(
        fn $method<E>(self, value: $type) -> Result<Body, E> {
            Ok(Body::Scalar(value.into()))
        }
    )*};
}

impl<'de> Visitor<'de> for BodyVisitor {
    type Value = Body;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("text, a number, a list or a mapping")
    }

    scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64, visit_str: &str);

    fn visit_unit<E>(self) -> Result<Body, E> {
        Ok(Body::Scalar(Value::Null))
    }

    fn visit_none<E>(self) -> Result<Body, E> {
        Ok(Body::Scalar(Value::Null))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Body, A::Error> {
        let mut nodes = Vec::new();
        while let Some(node) = list.next_element()? {
            nodes.push(node);
        }
        Ok(Body::List(nodes))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Body, A::Error> {
        let mut pairs = Vec::new();
        while let Some((key, value)) = map.next_entry::<Spanned<String>, Node>()? {
            pairs.push(Pair { line: key.defined.line(), key: key.value, value });
        }
        Ok(Body::Map(pairs))
    }
}
