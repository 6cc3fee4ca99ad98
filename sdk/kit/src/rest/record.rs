//! One JSON record. A path such as `public_net/ipv4/ip` leads into it, and through every entry of a list on the way.

use khost_judge::Tag;
use khost_sdk::{Error, Result, Value};

use crate::resource::seconds;

#[derive(Clone, Default)]
pub struct Record(pub Value);

impl Record {
    pub fn values(&self, path: &str) -> Vec<&Value> {
        values(&self.0, path)
    }

    pub fn texts(&self, path: &str) -> Vec<&str> {
        self.values(path).into_iter().filter_map(Value::as_str).collect()
    }

    /// The first text, or the empty one.
    pub fn text(&self, path: &str) -> &str {
        self.texts(path).first().copied().unwrap_or_default()
    }

    pub fn flag(&self, path: &str) -> bool {
        self.values(path).into_iter().any(|value| *value == true)
    }

    /// A number, or a text that spells one.
    pub fn number(&self, path: &str) -> Option<u64> {
        self.ids(path).first()?.parse().ok()
    }

    /// Numbers or texts, as texts.
    pub fn ids(&self, path: &str) -> Vec<String> {
        self.values(path).into_iter().filter_map(id).collect()
    }

    /// An id without which the record cannot be told from others. Leaving the record out would hide a leak.
    pub fn required(&self, path: &str) -> Result<String> {
        self.ids(path).into_iter().next().ok_or_else(|| damaged(&format!("an entry has no `{path}`")))
    }

    pub fn tags(&self, path: &str) -> Vec<Tag> {
        self.values(path).into_iter().flat_map(tags).collect()
    }

    /// Seconds since 1970, from that number or from RFC 3339.
    pub fn time(&self, path: &str) -> Option<u64> {
        self.number(path).or_else(|| seconds(self.text(path)))
    }
}

pub(super) fn id(value: &Value) -> Option<String> {
    match value {
        Value::String(text) if !text.is_empty() => Some(text.clone()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

/// The one value at a path that passes through no list. The empty path is the root.
pub(super) fn field<'v>(root: &'v Value, path: &str) -> Option<&'v Value> {
    path.split_terminator('/').try_fold(root, |value, name| value.get(name))
}

/// Every value at a path.
pub fn values<'v>(root: &'v Value, path: &str) -> Vec<&'v Value> {
    path.split('/').fold(vec![root], |values, name| {
        let fields = values.into_iter().filter_map(|value| value.get(name));
        fields.flat_map(|field| field.as_array().map_or(std::slice::from_ref(field), Vec::as_slice)).collect()
    })
}

/// The tags in an object of names and values, or the one in a word such as `team=ops` or `team`.
pub fn tags(value: &Value) -> Vec<Tag> {
    match value {
        Value::Object(pairs) => {
            pairs.iter().map(|(name, it)| Tag::new(name, it.as_str().unwrap_or_default())).collect()
        }
        Value::String(word) => {
            let (name, value) = word.rsplit_once('=').unwrap_or((word, ""));
            vec![Tag::new(name, value)]
        }
        _ => Vec::new(),
    }
}

/// A list that the answer must have. Read as empty, a missing one would pass for proof that all is gone.
pub fn take_list(answer: &mut Value, path: &str) -> Result<Vec<Value>> {
    match path.split_terminator('/').try_fold(answer, |value, name| value.get_mut(name)).map(Value::take) {
        Some(Value::Array(entries)) => Ok(entries),
        _ => Err(damaged(&format!("it has no list `{path}`"))),
    }
}

pub fn damaged(how: &str) -> Error {
    Error::Other(format!("the answer is damaged: {how}; check the endpoint and any proxy"))
}
