//! Headers. The guard writes its own, and passes on only those of a plugin's that the profile names.

use crate::tree::distinct;
use crate::types::Field;
use crate::verdict::{Verdict, quoted};
use crate::words::is_made_of;

const MAX_HEADERS: usize = 32;

/// What SDKs add by habit.
const DROPPED: &[&str] = &[
    "accept",
    "amz-sdk-invocation-id",
    "amz-sdk-request",
    "content-length",
    "content-type",
    "user-agent",
    "x-amz-user-agent",
];

/// Refuses every header that is neither harmless nor `understood` by the request's protocol.
pub fn screen(headers: &[Field], understood: &[&str]) -> Verdict {
    if headers.len() > MAX_HEADERS {
        return Err(format!("the request has more than {MAX_HEADERS} headers"));
    }
    for Field { name, .. } in headers {
        if !DROPPED.iter().chain(understood).any(|known| known.eq_ignore_ascii_case(name)) {
            return Err(format!("the header {} is not allowed", quoted(name)));
        }
    }
    distinct(headers.iter().map(|header| &header.name))
}

/// Those of `names` that the request has, with values that can hold nothing but a word or a version.
pub fn passed(headers: &[Field], names: &[&str]) -> Verdict<Vec<Field>> {
    let given = names.iter().filter_map(|name| Some((*name, find(headers, name)?)));
    let odd = |name| format!("the header `{name}` holds an odd value");
    given.map(|(name, value)| is_made_of(value, " -._").then(|| header(name, value)).ok_or_else(|| odd(name))).collect()
}

pub fn find<'a>(headers: &'a [Field], name: &str) -> Option<&'a str> {
    headers.iter().find(|header| header.name.eq_ignore_ascii_case(name)).map(|header| header.value.as_str())
}

pub fn header(name: &str, value: impl Into<String>) -> Field {
    Field { name: name.into(), value: value.into() }
}
