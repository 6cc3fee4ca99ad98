//! Headers. None of a plugin's is passed on: the guard reads two, and writes its own.

use crate::tree::distinct;
use crate::{Field, Verdict, quoted};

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

pub fn find<'a>(headers: &'a [Field], name: &str) -> Option<&'a str> {
    headers.iter().find(|header| header.name.eq_ignore_ascii_case(name)).map(|header| header.value.as_str())
}

pub fn header(name: &str, value: impl Into<String>) -> Field {
    Field { name: name.into(), value: value.into() }
}
