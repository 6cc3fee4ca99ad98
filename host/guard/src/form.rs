//! URL-encoded parameters, flat as in a query string or nested as in AWS's query protocol.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::tree::{Fields, MAX_DEPTH, Node, distinct, names, too_deep};
use crate::verdict::{Verdict, quoted};

/// All but RFC 3986's unreserved characters, as Signature Version 4 wants it.
pub const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

pub type Pairs = Vec<(String, String)>;

pub fn parse(encoded: &[u8]) -> Pairs {
    form_urlencoded::parse(encoded).into_owned().collect()
}

pub fn write(pairs: &Pairs) -> String {
    let pair = |(name, value): &(String, String)| {
        format!("{}={}", utf8_percent_encode(name, RESERVED), utf8_percent_encode(value, RESERVED))
    };
    pairs.iter().map(pair).collect::<Vec<_>>().join("&")
}

/// Reads `Filter.1.Value.2` as a path, whose numbers are list positions.
pub fn nest(pairs: &Pairs) -> Verdict<Fields> {
    let mut leaves = Vec::new();
    for (name, value) in pairs {
        let path: Vec<&str> = name.splitn(MAX_DEPTH + 1, '.').collect();
        if path.len() > MAX_DEPTH {
            return Err(too_deep());
        }
        if path.iter().any(|part| part.is_empty() || !part.bytes().all(|byte| byte.is_ascii_alphanumeric())) {
            return Err(format!("{} is not a parameter name", quoted(name)));
        }
        leaves.push(Leaf { name, path, value });
    }
    leaves.sort_by(|a, b| a.path.cmp(&b.path));
    match branch(&leaves, 0)? {
        Node::Map(fields) => Ok(fields),
        _ => Err("a parameter name must not start with a number".into()),
    }
}

struct Leaf<'a> {
    name: &'a str,
    path: Vec<&'a str>,
    value: &'a str,
}

/// `leaves` are sorted, agree on the first `level` parts of their paths, and all have more.
fn branch(leaves: &[Leaf], level: usize) -> Verdict<Node> {
    let mut fields = Fields::new();
    for group in leaves.chunk_by(|a, b| a.path[level] == b.path[level]) {
        let node = match group {
            [only] if only.path.len() == level + 1 => Node::Text(only.value.into()),
            [first, ..] if first.path.len() == level + 1 => {
                return Err(format!("{} is given twice", quoted(first.name)));
            }
            _ => branch(group, level + 1)?,
        };
        fields.push((group[0].path[level].into(), node));
    }
    if !names(&fields).any(|name| name.starts_with(|first: char| first.is_ascii_digit())) {
        distinct(names(&fields))?;
        return Ok(Node::Map(fields));
    }
    // Servers differ on gaps and on `01`.
    fields.sort_by_key(|(name, _)| name.len());
    if !names(&fields).zip(1_usize..).all(|(name, position)| *name == position.to_string()) {
        return Err(format!("the list that holds {} must be numbered 1, 2, 3 and so on", quoted(leaves[0].name)));
    }
    Ok(Node::list(fields.into_iter().map(|(_, entry)| entry).collect()))
}

/// The reverse of [`nest`].
pub fn flatten(name: String, node: &Node, pairs: &mut Pairs) {
    match node {
        Node::Text(text) => pairs.push((name, text.clone())),
        Node::Literal(value) => pairs.push((name, value.to_string())),
        Node::List { entries, .. } => {
            entries.iter().zip(1_usize..).for_each(|(entry, index)| flatten(format!("{name}.{index}"), entry, pairs));
        }
        Node::Map(fields) => fields.iter().for_each(|(key, node)| flatten(format!("{name}.{key}"), node, pairs)),
    }
}
