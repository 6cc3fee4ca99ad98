//! The fields of a request, whichever protocol carried them.

use std::collections::HashSet;

use crate::verdict::{Verdict, quoted};

/// Several times the deepest request of any supported API.
pub const MAX_DEPTH: usize = 32;

#[derive(Clone, Debug, PartialEq)]
pub enum Node {
    Text(String),
    /// A JSON number, boolean or null.
    Literal(serde_json::Value),
    /// `tag` is the element name of an entry in XML, and empty elsewhere.
    List {
        tag: String,
        entries: Vec<Node>,
    },
    Map(Fields),
}

pub type Fields = Vec<(String, Node)>;

impl Node {
    pub fn list(entries: Vec<Node>) -> Self {
        Self::List { tag: String::new(), entries }
    }

    /// The value that a selector can be compared with.
    pub fn text(&self) -> Option<String> {
        match self {
            Self::Text(text) => Some(text.clone()),
            Self::Literal(value) if value.is_boolean() || value.is_i64() || value.is_u64() => Some(value.to_string()),
            _ => None,
        }
    }

    /// Whether `test` holds of every node that a server might take for the one at `path`, where `*` is each entry of
    /// a list. It gets `None` where there is no such node.
    pub fn all_at(&self, path: &str, test: &impl Fn(Option<&Node>) -> bool) -> bool {
        if path.is_empty() {
            return test(Some(self));
        }
        let (part, rest) = path.split_once('.').unwrap_or((path, ""));
        let is_alike = |name: &str| name == part || likeness(name) == likeness(part);
        let inner: Vec<&Node> = match self {
            Self::List { entries, .. } if part == "*" => entries.iter().collect(),
            Self::Map(fields) => fields.iter().filter(|(name, _)| is_alike(name)).map(|(_, node)| node).collect(),
            _ => Vec::new(),
        };
        if inner.is_empty() { test(None) } else { inner.iter().all(|node| node.all_at(rest, test)) }
    }

    pub fn depth(&self) -> usize {
        match self {
            Self::Text(_) | Self::Literal(_) => 0,
            Self::List { entries, .. } => 1 + entries.iter().map(Self::depth).max().unwrap_or(0),
            Self::Map(fields) => 1 + fields.iter().map(|(_, node)| node.depth()).max().unwrap_or(0),
        }
    }
}

pub fn too_deep() -> String {
    format!("the request nests deeper than {MAX_DEPTH} levels")
}

/// Servers disagree on which of two equal names counts, and some ignore letter case.
pub fn distinct<'a>(names: impl IntoIterator<Item = &'a String>) -> Verdict {
    let mut seen = HashSet::new();
    match names.into_iter().find(|name| !seen.insert(name.to_uppercase().to_lowercase())) {
        Some(name) => Err(format!("{} is given twice", quoted(name))),
        None => Ok(()),
    }
}

pub fn names(fields: &Fields) -> impl Iterator<Item = &String> {
    fields.iter().map(|(name, _)| name)
}

/// What a lenient server might take a name for: `Instance_Id`, `instanceId[]` and `instanceId.0` are alike.
pub fn likeness(name: &str) -> String {
    let stem = name.split(['.', '[']).find(|part| !part.is_empty()).unwrap_or(name);
    stem.to_uppercase().to_lowercase().chars().filter(|letter| letter.is_alphanumeric()).collect()
}
